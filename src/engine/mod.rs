//! Runs loops. The dispatcher hands work to lanes and judges what comes back.
//!
//! A serial run is one lane in the user's checkout; a parallel run is several, in worktrees, with a merge queue. Plan
//! mode, a dry run, an import and a review are each one loop with another prompt.

mod allowance;
mod attempt;
mod bookends;
mod branches;
mod call;
mod context;
mod dispatcher;
mod display;
mod housekeeping;
mod keepsakes;
mod landing;
mod lane;
mod lifecycle;
mod orchestrator;
mod printer;
mod prompt;
mod recovery;
mod start;
mod summary;
mod test_changes;
mod user_changes;
mod verification;
mod workspace;

use std::path::PathBuf;

pub use self::lifecycle::{Locked, run};
pub use self::orchestrator::orchestrate;
use crate::config::Settings;

/// What a run is for.
#[derive(Clone, Debug, PartialEq)]
pub enum Mission {
    Build,
    Plan,
    DryRun,
    /// Plan for the goal in this file, then build.
    Goal(PathBuf),
    /// Turn this document into specs and a plan.
    Import(PathBuf),
}

/// All that the user asked of one run.
#[derive(Clone, Debug)]
pub struct Request {
    pub mission: Mission,
    pub settings: Settings,
    pub switches: Switches,
}

/// The flags that are not settings.
#[derive(Clone, Debug, Default)]
pub struct Switches {
    pub plan: Option<PathBuf>,
    pub resume: Option<String>,
    pub review: bool,
    pub pull_requests: bool,
    pub watch: bool,
    pub sandbox: bool,
    pub live: bool,
    pub accept_settings: bool,
}

impl Mission {
    fn builds(&self) -> bool {
        matches!(self, Self::Build | Self::Goal(_))
    }
}
