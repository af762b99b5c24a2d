//! The evidence on which a task closes, and the doubts that stand in its way.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Proof {
    /// Its own check failed at its base, and passes now.
    Checked,
    /// Verification passed, and there was no doubt.
    Tested,
    /// A second opinion cleared its doubts.
    Reviewed,
    #[default]
    #[serde(other)]
    Unverified,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DoubtKind {
    NoChange,
    OtherTasks,
    LostTests,
    BaseTests,
    IgnoredFile,
}

/// A reason, found without a model, why a pass may not mean that the task is done.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Doubt {
    pub kind: DoubtKind,
    /// The evidence, in a few lines at most.
    pub detail: String,
}
