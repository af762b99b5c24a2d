//! What the user asks of a run.

use std::path::PathBuf;

use crate::config::Settings;
use crate::model::rerun::RunFlags;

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
    pub live: bool,
    pub accept_settings: bool,
    /// As the user typed them, for advice to repeat.
    pub flags: RunFlags,
}

impl Mission {
    pub(super) fn builds(&self) -> bool {
        matches!(self, Self::Build | Self::Goal(_))
    }
}
