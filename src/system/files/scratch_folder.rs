//! A private temporary folder that does not outlive its process for long, even if that is killed.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::sync::Once;

use tempfile::TempDir;

use super::tree;

const PREFIX: &str = "hank-";
/// Locked for as long as the folder is in use.
const LOCK: &str = "hank-scratch.lock";

pub struct ScratchFolder {
    folder: TempDir,
    _lock: File,
}

impl ScratchFolder {
    /// The first of a process also removes those that a killed process of this user left.
    pub fn new(purpose: &str) -> io::Result<Self> {
        static CLEARED: Once = Once::new();
        let parent = fs_err::canonicalize(std::env::temp_dir())?;
        CLEARED.call_once(|| remove_abandoned(&parent));
        let prefix = format!("{PREFIX}{purpose}-");
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new()
            .prefix(&prefix)
            .permissions(private)
            .tempdir_in(parent)?;
        // It gets its name only once it is locked.
        let lock = tempfile::NamedTempFile::new_in(&folder)?;
        lock.as_file().lock()?;
        let lock = lock.persist(folder.path().join(LOCK))?;
        Ok(Self { folder, _lock: lock })
    }

    /// It has no links in it.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for ScratchFolder {
    /// It may hold a copy of all the project's dependencies.
    fn drop(&mut self) {
        let _ = tree::remove(self.path());
    }
}

fn remove_abandoned(parent: &Path) {
    for entry in std::fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX) && is_abandoned(&entry.path()) {
            let _ = tree::remove(&entry.path());
        }
    }
}

fn is_abandoned(folder: &Path) -> bool {
    let user = rustix::process::getuid().as_raw();
    let is_own = folder
        .symlink_metadata()
        .is_ok_and(|found| found.is_dir() && found.uid() == user);
    is_own && File::open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
}
