//! Holds back some room on the disk, so that a call which fills it still gets its cost recorded.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::Result;

use super::guarded_log::GuardedLog;
use crate::system::project::Project;

const SIZE: usize = 64 * 1024;

pub struct SpareRoom(PathBuf);

impl SpareRoom {
    /// If there is none to take, the run's first record fails too.
    pub fn take(project: &Project) -> Self {
        let file = project.private_dir.join("spare-room");
        if !file.metadata().is_ok_and(|found| found.len() == SIZE as u64) {
            let _ = std::fs::write(&file, vec![0; SIZE]);
        }
        Self(file)
    }

    /// On a full disk the row takes the spare room. That is still an error, so that nothing more is spent.
    pub fn append(&self, log: &mut GuardedLog, row: &impl serde::Serialize) -> Result<()> {
        let Err(error) = log.append(row) else { return Ok(()) };
        let is_full =
            |cause: &std::io::Error| matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded);
        if error.downcast_ref().is_some_and(is_full) && std::fs::remove_file(&self.0).is_ok() {
            log.append(row)?;
        }
        Err(error)
    }
}
