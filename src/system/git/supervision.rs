//! Ties the git commands in a project's folders to the run that is going on there.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use crate::system::process::stop::Stop;

static RUNS: Mutex<Vec<Weak<Supervision>>> = Mutex::new(Vec::new());

/// In force until it is dropped.
pub struct Supervision {
    /// The checkout, and the folder of its worktrees.
    pub folders: Vec<PathBuf>,
    pub stop: Stop,
    /// How long a command that runs the user's hooks may take.
    pub hook_limit: Duration,
    /// A folder of hooks that stand in for the user's, as under `--sandbox`.
    pub hook_stand_ins: Option<PathBuf>,
}

impl Supervision {
    pub fn begin(self) -> Arc<Self> {
        let supervision = Arc::new(self);
        let mut runs = RUNS.lock();
        runs.retain(|run| run.strong_count() > 0);
        runs.push(Arc::downgrade(&supervision));
        supervision
    }

    /// One that is never requested, outside a run.
    pub fn stop_for(dir: &Path) -> Stop {
        Self::of(dir).map(|run| run.stop.clone()).unwrap_or_default()
    }

    /// Of a repository inside another, the inner one's.
    pub fn of(dir: &Path) -> Option<Arc<Self>> {
        let runs = RUNS.lock();
        let depth = |run: &Self| {
            let above = run.folders.iter().filter(|folder| dir.starts_with(folder));
            above.map(|folder| folder.components().count()).max()
        };
        let watching = runs.iter().filter_map(Weak::upgrade).filter(|run| depth(run).is_some());
        watching.max_by_key(|run| depth(run))
    }
}
