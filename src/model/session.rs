//! A conversation with the agent, and who pays for it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::cost::Tokens;

/// A conversation of the CLI.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub id: String,
    /// Whose it is, unless it is Claude's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_agent: Option<String>,
    /// Where another agent opened it. Unlike Claude's, it cannot go on anywhere else.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// The running totals that the CLI last reported for it.
    pub total_cost_usd: f64,
    pub total_tokens: Tokens,
    pub context_tokens: u64,
    pub last_used: Timestamp,
    /// The model that was last asked for by name. The CLI keeps to it when a resumed call names none.
    pub named_model: Option<String>,
    /// Digests of the standing texts (prompt, notes, specs) that it already holds.
    pub told: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Payer {
    ApiKey,
    Subscription,
    #[default]
    #[serde(other)]
    Unknown,
}

/// Which of a run's agents makes a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Main,
    /// It works while Claude is at its usage limit.
    Fallback,
}
