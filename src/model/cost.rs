//! One row of `cost_log.jsonl`: one call of the agent.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// What a call was for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Purpose {
    Plan,
    DryRun,
    Import,
    Review,
    SecondOpinion,
    #[default]
    #[serde(other)]
    Build,
}

impl Purpose {
    /// Whether the call is a fresh session that only reads, and answers with findings.
    pub fn is_review(self) -> bool {
        matches!(self, Self::Review | Self::SecondOpinion)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_creation_input_tokens: u64,
    pub cache_read_input_tokens: u64,
}

impl Tokens {
    fn counts(self) -> [u64; 4] {
        [
            self.input_tokens,
            self.output_tokens,
            self.cache_creation_input_tokens,
            self.cache_read_input_tokens,
        ]
    }

    fn combine(self, other: Self, with: fn(u64, u64) -> u64) -> Self {
        let [
            input_tokens,
            output_tokens,
            cache_creation_input_tokens,
            cache_read_input_tokens,
        ] = std::array::from_fn(|index| with(self.counts()[index], other.counts()[index]));
        Self {
            input_tokens,
            output_tokens,
            cache_creation_input_tokens,
            cache_read_input_tokens,
        }
    }

    pub fn total(self) -> u64 {
        self.counts().into_iter().fold(0, u64::saturating_add)
    }

    pub fn plus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }

    pub fn minus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }
}

/// The row as hank writes it. The fields up to `model` are bash Hank's.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct CostRow {
    #[serde(serialize_with = "super::record::write_timestamp")]
    pub timestamp: Timestamp,
    #[serde(rename = "loop")]
    pub loop_number: u32,
    /// This call's own cost, subagents included. `None` when it could not be recovered.
    pub cost_usd: Option<f64>,
    /// Always equal to `cost_usd`.
    pub total_cost_usd: Option<f64>,
    pub duration_ms: u64,
    pub num_turns: u64,
    #[serde(flatten)]
    pub tokens: Tokens,
    /// The CLI's session. Never empty, which tells these rows from bash Hank's.
    pub session_id: String,
    /// Empty when the task is no issue.
    pub issue_number: String,
    /// The main agent's model.
    pub model: String,
    pub run_id: String,
    pub call_id: String,
    pub task: String,
    pub purpose: Purpose,
    /// Empty in a run that has only Claude.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub agent: String,
    /// Dollars by model, when the call used more than one.
    #[serde(skip_serializing_if = "std::collections::BTreeMap::is_empty")]
    pub models: std::collections::BTreeMap<String, f64>,
}

/// Rounds away the noise of adding and subtracting binary fractions.
pub fn tidy(dollars: f64) -> f64 {
    (dollars * 1e9).round() / 1e9 + 0.0
}
