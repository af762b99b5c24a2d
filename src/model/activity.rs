//! One row of `logs/live.jsonl`: something the agent just said or did. Too frequent and too fleeting for the journal.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    pub timestamp: Timestamp,
    pub worker: u32,
    /// The tool that was called; `None` for the agent's own text.
    pub tool: Option<String>,
    /// The text, or the tool's main argument: one short line without escape codes.
    pub text: String,
}
