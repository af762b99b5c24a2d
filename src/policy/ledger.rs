//! Decides whether a call may start, and with how much money: the budget, the hourly limit and usage-limit waits.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::config::{Budget, DEFAULT_BUDGET_USD};
use crate::model::cost::{Tokens, tidy};
use crate::model::session::Role;
use crate::model::state::{CALL_WINDOW, Carry, Payer};

/// The least that a call of unknown cost is charged.
const UNKNOWN_CALL_USD: f64 = 1.0;
/// Dearer than any model's input, to leave room for the output that the stream does not count.
const USD_PER_TOKEN_SEEN: f64 = 20e-6;
/// Less than this is rounding, not money.
const DUST_USD: f64 = 1e-6;

#[derive(Clone, Debug)]
pub struct Ledger {
    budget: Budget,
    pub payer: Payer,
    calls_per_hour: u32,
    window: Carry,
    charged_usd: f64,
    /// Promised to calls in flight.
    reserved_usd: f64,
    in_flight: u32,
    dearest_call_usd: f64,
    pub usage_resets_at: Option<Timestamp>,
    /// There is a fallback, and it has not failed.
    pub has_fallback: bool,
    fallback_charged_usd: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Admission {
    /// With at most this much to spend.
    Go(Option<f64>),
    Wait {
        reason: String,
        until: Timestamp,
    },
    /// What is left is promised to calls in flight, which may not use it all.
    Reserved,
    Spent {
        budget_usd: f64,
    },
}

pub const USAGE_LIMIT_WAIT: &str = "the usage limit";

impl Ledger {
    pub fn new(budget: Budget, payer: Payer, calls_per_hour: u32, calls: BTreeMap<i64, u32>) -> Self {
        Self {
            budget,
            payer,
            calls_per_hour,
            window: Carry {
                calls,
                ..Carry::default()
            },
            charged_usd: 0.0,
            reserved_usd: 0.0,
            in_flight: 0,
            dearest_call_usd: 0.0,
            usage_resets_at: None,
            has_fallback: false,
            fallback_charged_usd: 0.0,
        }
    }

    pub fn budget_usd(&self) -> Option<f64> {
        match self.budget {
            Budget::Usd(dollars) => Some(dollars),
            Budget::Default if self.payer != Payer::Subscription => Some(DEFAULT_BUDGET_USD),
            Budget::Default | Budget::Unlimited => None,
        }
    }

    /// `workers` calls may run at once. Each gets a share, since each could spend all that it is given.
    pub fn ask(&self, role: Role, workers: u32, now: Timestamp) -> Admission {
        // A subscription pays for Claude alone, so it does not lift the default budget for the fallback.
        if role == Role::Fallback
            && self.budget == Budget::Default
            && DEFAULT_BUDGET_USD - self.fallback_charged_usd < DUST_USD
        {
            return Admission::Spent {
                budget_usd: DEFAULT_BUDGET_USD,
            };
        }
        let mut share = None;
        if let Some(budget_usd) = self.budget_usd() {
            let left = budget_usd - self.charged_usd;
            match left - self.reserved_usd {
                _ if left < DUST_USD => return Admission::Spent { budget_usd },
                ..DUST_USD => return Admission::Reserved,
                free => share = Some(tidy(free / f64::from(workers.saturating_sub(self.in_flight).max(1)))),
            }
        }
        if let Some(until) = self.usage_limit_ends(now).filter(|_| role == Role::Main) {
            return Admission::Wait {
                reason: USAGE_LIMIT_WAIT.to_owned(),
                until,
            };
        }
        match self.window_frees_at(now) {
            Some(until) => Admission::Wait {
                reason: format!("the hourly limit of {} calls", self.calls_per_hour),
                until,
            },
            None => Admission::Go(share),
        }
    }

    pub fn usage_limit_ends(&self, now: Timestamp) -> Option<Timestamp> {
        self.usage_resets_at.filter(|&until| until > now)
    }

    pub fn count_earlier_calls(&mut self, calls: &BTreeMap<i64, u32>) {
        calls
            .iter()
            .for_each(|(second, calls)| *self.window.calls.entry(*second).or_default() += calls);
    }

    pub fn begin_call(&mut self, share: Option<f64>, now: Timestamp) {
        self.window.count_call(now);
        self.reserved_usd += share.unwrap_or_default();
        self.in_flight += 1;
    }

    pub fn end_call(&mut self, role: Role, share: Option<f64>, charge_usd: f64) {
        if role == Role::Fallback {
            self.fallback_charged_usd = tidy(self.fallback_charged_usd + charge_usd);
        }
        self.reserved_usd = tidy(self.reserved_usd - share.unwrap_or_default());
        self.in_flight -= 1;
        self.charged_usd = tidy(self.charged_usd + charge_usd);
        self.dearest_call_usd = self.dearest_call_usd.max(charge_usd);
    }

    /// Unknown spend never counts as free: it is charged a high guess.
    pub fn estimate(&self, seen: Tokens) -> f64 {
        let weighted = seen.total() - seen.cache_read_input_tokens + seen.cache_read_input_tokens / 10;
        tidy(
            (weighted as f64 * USD_PER_TOKEN_SEEN)
                .max(self.dearest_call_usd)
                .max(UNKNOWN_CALL_USD),
        )
    }

    fn window_frees_at(&self, now: Timestamp) -> Option<Timestamp> {
        let mut newer = 0;
        let (second, _) = self.window.calls.iter().rev().find(|(_, calls)| {
            newer += **calls;
            self.calls_per_hour > 0 && newer >= self.calls_per_hour
        })?;
        // A call from the future, after the clock was set back, holds nobody up for more than the window.
        let frees = (second + 1).min(now.as_second() + 1) + CALL_WINDOW.as_secs();
        Timestamp::from_second(frees).ok().filter(|&frees| frees > now)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    #[test]
    fn the_hourly_window_rolls() {
        let ledger = Ledger::new(Budget::Unlimited, Payer::ApiKey, 2, [(0, 1), (100, 1), (200, 1)].into());
        assert!(matches!(ledger.ask(Role::Main, 1, at(3700)), Admission::Wait { until, .. } if until == at(3701)));
        assert_eq!(ledger.ask(Role::Main, 1, at(3701)), Admission::Go(None));
    }

    #[test]
    fn a_subscription_has_no_budget_unless_one_is_set() {
        let budget = |budget, payer| Ledger::new(budget, payer, 0, BTreeMap::new()).budget_usd();
        assert_eq!(budget(Budget::Default, Payer::Subscription), None);
        assert_eq!(budget(Budget::Default, Payer::Unknown), Some(100.0));
        assert_eq!(budget(Budget::Usd(5.0), Payer::Subscription), Some(5.0));
    }

    #[test]
    fn the_fallback_passes_the_usage_limit_but_not_the_default_budget() {
        let mut ledger = Ledger::new(Budget::Default, Payer::Subscription, 0, BTreeMap::new());
        ledger.usage_resets_at = Some(at(100));
        for (role, charge_usd) in [(Role::Main, 500.0), (Role::Fallback, 99.0), (Role::Fallback, 1.0)] {
            assert_eq!(ledger.ask(Role::Fallback, 1, at(0)), Admission::Go(None));
            ledger.begin_call(None, at(0));
            ledger.end_call(role, None, charge_usd);
        }
        assert_eq!(
            ledger.ask(Role::Fallback, 1, at(0)),
            Admission::Spent { budget_usd: 100.0 }
        );
        assert_eq!(ledger.ask(Role::Main, 1, at(100)), Admission::Go(None));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(3), ..Default::default() })]

        #[test]
        fn calls_that_keep_to_their_shares_keep_to_the_budget(
            workers in 1..6u32,
            uses in prop::collection::vec(0.0..=1.0f64, 1..60),
        ) {
            let mut ledger = Ledger::new(Budget::Usd(10.0), Payer::ApiKey, 0, BTreeMap::new());
            let mut running = std::collections::VecDeque::new();
            for used in uses {
                while running.len() < workers as usize && let Admission::Go(share) = ledger.ask(Role::Main, workers, at(0)) {
                    ledger.begin_call(share, at(0));
                    running.push_back(share);
                }
                let Some(share) = running.pop_front() else { break };
                ledger.end_call(Role::Main, share, share.unwrap() * used);
                prop_assert!(ledger.charged_usd + ledger.reserved_usd <= 10.0 + DUST_USD);
            }
        }
    }
}
