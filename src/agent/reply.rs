//! What one call amounted to.

use std::io;
use std::path::PathBuf;

use serde_json::Value;

use crate::model::cost::Tokens;
use crate::model::spend::Spend;
use crate::model::status_block::StatusBlock;
use crate::model::text::clip;
use crate::policy::retry::Fault;

const PROSE_LIMIT: usize = 100_000;

#[derive(Debug, Default)]
pub struct Reply {
    pub fault: Option<Fault>,
    /// Words on the fault.
    pub message: String,
    /// The model answered at least once.
    pub replied: bool,
    pub status: Option<StatusBlock>,
    /// The prose around the status block; without one, the main agent's last text.
    pub closing_prose: String,
    /// A review's answer. `None` unless it is readable.
    pub findings: Option<Vec<String>>,
    pub denials: Vec<Denial>,
    /// The absolute paths that its edit tools wrote.
    pub written: Vec<PathBuf>,
    /// This call's own. `None` if it is not known.
    pub spend: Option<Spend>,
    /// The session's running total.
    pub total: Option<Spend>,
    /// Input tokens over all replies, to estimate from where `spend` is not known.
    pub tokens_seen: Tokens,
    /// Empty if no session was opened. It may differ from the id that was asked for.
    pub session_id: String,
    /// A later call can carry the session on.
    pub resumable: bool,
    pub model: String,
    pub turns: u64,
    pub context_tokens: u64,
    pub compacted: bool,
    /// The raw log could not be written. The call was cut short, since the disk is probably full.
    pub log_error: Option<io::Error>,
}

/// A tool call that was refused.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Denial {
    pub tool: String,
    pub input: String,
    /// What `EXTRA_TOOLS` lacks for it. Empty where no rule would help.
    pub rule: String,
}

impl Reply {
    /// The provider refused the call before the model said anything, so there is no cost to guess at.
    pub fn was_turned_away(&self) -> bool {
        !self.replied && self.fault.is_some_and(Fault::is_providers_refusal)
    }

    /// The agent's program could not be run, so nothing was spent.
    pub(super) fn unavailable(error: &anyhow::Error) -> Self {
        Self {
            fault: Some(Fault::Unavailable),
            message: format!("{error:#}"),
            spend: Some(Spend::default()),
            ..Self::default()
        }
    }
}

/// The main agent's last status block, and the words that go with it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Closing {
    pub status: Option<StatusBlock>,
    pub prose: String,
}

impl Closing {
    pub fn read(&mut self, message: &str) {
        if let Some((status, prose)) = StatusBlock::find(message) {
            // A block that comes by itself closes the text before it.
            if self.status.replace(status).is_some() || prose.chars().any(char::is_alphabetic) {
                self.prose = clip(&prose, PROSE_LIMIT);
            }
        } else if self.status.is_none() {
            self.prose = clip(message, PROSE_LIMIT);
        }
    }
}

/// The findings in a review's answer, `{"findings": ["…"]}`. `None` for any other shape.
pub(super) fn findings(answer: &Value) -> Option<Vec<String>> {
    let findings: Vec<String> = serde_json::from_value(answer["findings"].clone()).ok()?;
    findings
        .iter()
        .all(|finding| !finding.trim().is_empty())
        .then_some(findings)
}
