//! Adds calls up, without ever passing off an unknown cost as zero.

use indexmap::IndexMap;
use serde::{Serialize, Serializer};

use super::logs::call::Call;
use crate::model::cost::{Tokens, tidy};
use crate::model::text::{count, dollars};

/// A sum of money, with what is not certain about it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Cost {
    #[serde(serialize_with = "write_dollars")]
    pub cost_usd: f64,
    /// Calls that `cost_usd` leaves out.
    pub unknown_cost_calls: u32,
    /// Some of it comes from bash Hank's rows.
    pub estimated: bool,
}

impl Cost {
    pub fn exactly(cost_usd: f64) -> Self {
        Self {
            cost_usd,
            ..Self::default()
        }
    }

    pub fn of(call: &Call) -> Self {
        let unknown_cost_calls = call.cost_usd.is_none().into();
        Self {
            cost_usd: call.cost_usd.unwrap_or_default(),
            unknown_cost_calls,
            estimated: call.estimated,
        }
    }

    pub fn add(&mut self, other: Self) {
        self.cost_usd += other.cost_usd;
        self.unknown_cost_calls = self.unknown_cost_calls.saturating_add(other.unknown_cost_calls);
        self.estimated |= other.estimated;
    }

    /// Short, and with the decimals of the rest of its column: "$1.20", "~$0.0120", "$1.20 + unknown".
    pub fn in_column(self, dearest: f64) -> String {
        if self.unknown_cost_calls > 0 && self.cost_usd == 0.0 {
            return "unknown".to_owned();
        }
        let about = if self.estimated { "~" } else { "" };
        let unknown = if self.unknown_cost_calls > 0 { " + unknown" } else { "" };
        match self.cost_usd + 0.0 {
            amount if dearest < 1.0 || amount > 0.0 && amount < 0.005 => format!("{about}${amount:.4}{unknown}"),
            amount => format!("{about}${amount:.2}{unknown}"),
        }
    }

    /// In words: "$1.20, plus 1 call of unknown cost".
    pub fn in_full(self) -> String {
        let known = format!(
            "{}{}",
            dollars(self.cost_usd),
            if self.estimated { " (an estimate)" } else { "" }
        );
        match count(self.unknown_cost_calls, "call") {
            _ if self.unknown_cost_calls == 0 => known,
            calls if self.cost_usd == 0.0 => format!("unknown ({calls} of unknown cost)"),
            calls => format!("{known}, plus {calls} of unknown cost"),
        }
    }
}

pub fn dearest(costs: impl IntoIterator<Item = Cost>) -> f64 {
    costs.into_iter().map(|cost| cost.cost_usd).fold(0.0, f64::max)
}

pub fn write_dollars<S: Serializer>(amount: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(tidy(*amount))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Spend {
    #[serde(flatten)]
    pub cost: Cost,
    pub loops: u64,
    pub calls: u64,
    pub duration_ms: u64,
    pub tokens: Tokens,
}

impl Spend {
    /// `new_loop` is false for a retry.
    pub fn of(call: &Call, new_loop: bool) -> Self {
        let duration_ms = call.duration_ms;
        let tokens = call.tokens;
        Self {
            cost: Cost::of(call),
            loops: new_loop.into(),
            calls: 1,
            duration_ms,
            tokens,
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.cost.add(other.cost);
        self.loops += other.loops;
        self.calls += other.calls;
        self.duration_ms = self.duration_ms.saturating_add(other.duration_ms);
        self.tokens = self.tokens.plus(other.tokens);
    }
}

/// The share of all input tokens that was read from the cache, from 0 to 1.
pub fn cache_hit_rate(tokens: Tokens) -> Option<f64> {
    let input = Tokens {
        output_tokens: 0,
        ..tokens
    }
    .total();
    (input > 0).then(|| tokens.cache_read_input_tokens as f64 / input as f64)
}

/// Spend by name, in order of first appearance.
#[derive(Default)]
pub struct Groups {
    pub spends: IndexMap<Box<str>, Spend>,
    /// Rows in a row mostly share their name, which saves hashing it.
    latest: usize,
}

impl Groups {
    pub fn add(&mut self, name: &str, spend: &Spend) {
        if self
            .spends
            .get_index(self.latest)
            .is_none_or(|(latest, _)| **latest != *name)
        {
            let known = self.spends.get_index_of(name);
            self.latest = known.unwrap_or_else(|| self.spends.insert_full(name.into(), Spend::default()).0);
        }
        self.spends[self.latest].add(spend);
    }
}
