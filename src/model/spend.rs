//! Dollars and tokens, as the CLI reports them.

use std::collections::BTreeMap;

use serde_json::Value;

use super::cost::{Tokens, tidy};
use super::session::Session;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spend {
    pub cost_usd: f64,
    pub tokens: Tokens,
    pub by_model: BTreeMap<String, f64>,
}

impl Spend {
    /// Adds an object shaped like a result's `modelUsage`.
    pub fn add(&mut self, model_usage: &Value) {
        for (model, usage) in model_usage.as_object().into_iter().flatten() {
            let count = |name: &str| usage[name].as_u64().unwrap_or_default();
            let cost = usage["costUSD"].as_f64().unwrap_or_default().max(0.0);
            self.cost_usd = tidy(self.cost_usd + cost);
            self.by_model
                .entry(model.clone())
                .and_modify(|sum| *sum = tidy(*sum + cost))
                .or_insert(tidy(cost));
            self.tokens = self.tokens.plus(Tokens {
                input_tokens: count("inputTokens"),
                output_tokens: count("outputTokens"),
                cache_creation_input_tokens: count("cacheCreationInputTokens"),
                cache_read_input_tokens: count("cacheReadInputTokens"),
            });
        }
    }

    /// A result's totals, which run on over every call of its session.
    pub fn running_total(result: &Value) -> Option<Self> {
        let mut total = Self::default();
        total.add(&result["modelUsage"]);
        total.cost_usd = tidy(result["total_cost_usd"].as_f64().filter(|cost| *cost >= 0.0)?);
        Some(total)
    }

    /// What this running total has gained since the session's last one. A total that fell has started again.
    pub fn since(&self, before: &Session) -> Self {
        if self.cost_usd < before.total_cost_usd || before.total_cost_usd == 0.0 {
            return self.clone();
        }
        let cost_usd = tidy(self.cost_usd - before.total_cost_usd);
        Self {
            cost_usd,
            tokens: self.tokens.minus(before.total_tokens),
            by_model: BTreeMap::new(),
        }
    }
}
