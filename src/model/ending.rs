//! Why a run ended. The reason alone decides the status and the exit code.

use serde::{Deserialize, Serialize};

/// Starts the message of a run that has no task left to start. A line for each task follows.
pub const ONLY_BLOCKED_TASKS: &str = "Only blocked tasks are left";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ExitReason {
    ProjectComplete,
    NothingToDo,
    PlanWritten,
    DryRun,
    CircuitOpen,
    PermissionDenied,
    Authentication,
    Billing,
    Blocked,
    SettingsChanged,
    AgentError,
    Budget,
    MaxLoops,
    MaxTime,
    UsageLimit,
    Interrupted,
    /// hank itself could not go on: it could not record, or git or GitHub failed.
    #[default]
    #[serde(other)]
    Error,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RunStatus {
    #[default]
    Idle,
    Running,
    Waiting,
    Paused,
    Completed,
    Halted,
    Stopped,
    Crashed,
}

impl ExitReason {
    pub fn exit_code(self) -> u8 {
        use ExitReason::*;
        match self {
            ProjectComplete | NothingToDo | PlanWritten | DryRun => 0,
            Error => 1,
            CircuitOpen | PermissionDenied | Authentication | Billing | Blocked | SettingsChanged | AgentError => 3,
            Budget | MaxLoops | MaxTime | UsageLimit => 4,
            Interrupted => 130,
        }
    }

    /// Of two endings of one run, the one with the higher rank is reported.
    pub fn rank(self) -> u8 {
        match self.exit_code() {
            0 => 0,
            4 => 1,
            3 => 2,
            130 => 3,
            _ => 4,
        }
    }

    pub fn status(self) -> RunStatus {
        match self.exit_code() {
            0 => RunStatus::Completed,
            130 => RunStatus::Stopped,
            _ => RunStatus::Halted,
        }
    }
}

/// Every ending says why, and what to type next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ending {
    pub exit_reason: ExitReason,
    /// The reason's own code, except that an interrupted run gives 128 plus its signal.
    pub exit_code: u8,
    pub message: String,
    pub next: String,
}

impl Ending {
    pub fn new(exit_reason: ExitReason, message: impl Into<String>, next: impl Into<String>) -> Self {
        Self {
            exit_reason,
            exit_code: exit_reason.exit_code(),
            message: message.into(),
            next: next.into(),
        }
    }
}
