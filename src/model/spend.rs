//! Dollars and tokens, as an agent reports them.

use std::collections::BTreeMap;

use super::cost::{Tokens, tidy};
use super::session::Session;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spend {
    pub cost_usd: f64,
    pub tokens: Tokens,
    pub by_model: BTreeMap<String, f64>,
}

impl Spend {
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
