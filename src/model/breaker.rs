//! The circuit breaker, as the journal records it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Circuit {
    #[default]
    Closed,
    HalfOpen,
    Open,
}

/// The circuit breaker. Each counter is of loops in a row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Breaker {
    pub state: Circuit,
    pub reason: String,
    pub opened_at: Option<Timestamp>,
    pub no_progress: u32,
    pub same_error: u32,
    pub error_signature: String,
    pub no_task: u32,
    pub declining: u32,
    pub denied: u32,
}
