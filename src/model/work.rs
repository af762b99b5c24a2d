//! The work on one task, and the ways in which a task closes.

use serde::{Deserialize, Serialize};

use super::event::Commit;
use super::proof::{Doubt, Proof};
use super::test_results::TestCounts;

/// How a task of a source comes to be closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closing {
    /// It is a checkbox. In the user's checkout the agent may tick it, and the exit gate ends the run.
    Checkbox,
    /// hank closes it once the agent says it is done and the work is accepted.
    ByHank,
    /// As `ByHank`, but the work stays on the task's own branch, which the source publishes.
    PullRequest,
}

/// The work on one task so far, in this run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    /// The run's latest loop on the task.
    pub loop_number: u32,
    pub loops: u32,
    pub cost_usd: f64,
    /// The agent's latest recommendation, in its own words.
    pub summary: String,
    pub commits: Vec<Commit>,
    /// Whether the latest verification passed, if there is a verify command.
    pub verified: Option<bool>,
    /// These three are known once the task closes.
    pub proof: Option<Proof>,
    pub doubts: Vec<Doubt>,
    pub tests: Option<TestCounts>,
}
