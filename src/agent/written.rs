//! The files that an agent's edit tools wrote.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const MOST_KEPT: usize = 10_000;
/// Some file systems keep times in whole seconds.
const CLOCK_SLACK: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Written(BTreeSet<PathBuf>);

impl Written {
    pub fn attempted(&mut self, path: &Path) {
        if self.0.len() < MOST_KEPT {
            self.0.insert(path.to_owned());
        }
    }

    /// An edit that was refused or failed has left its file as it was before the call `began`.
    pub fn confirmed(&self, dir: &Path, began: SystemTime) -> Vec<PathBuf> {
        let is_changed = |path: &PathBuf| {
            let modified = path.metadata().and_then(|file| file.modified());
            modified.is_ok_and(|at| at + CLOCK_SLACK >= began)
        };
        self.0.iter().map(|path| dir.join(path)).filter(is_changed).collect()
    }
}
