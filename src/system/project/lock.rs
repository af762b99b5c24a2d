//! One run per project, and the list of this user's runs. The kernel drops the lock however its holder dies.

use std::fs::{File, TryLockError};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::model::text::digest;
use crate::system::files::user_state_dir;
use crate::system::project::Project;

/// Held for as long as a run, or a command that changes a run's files, lasts.
pub struct RunLock {
    file: File,
    listing: PathBuf,
}

impl RunLock {
    pub fn acquire(project: &Project) -> Result<Self> {
        fs_err::create_dir_all(&project.private_dir)?;
        let file: File = fs_err::OpenOptions::new()
            .create(true)
            .write(true)
            .open(lock_path(project))?
            .into();
        // Whoever asks if a run is alive holds the lock for an instant.
        for _ in 0..40 {
            match file.try_lock() {
                Ok(()) => return Self::announce(file, project),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
                Err(TryLockError::Error(error)) => bail!("cannot lock {}: {error}", lock_path(project).display()),
            }
        }
        bail!(
            "hank is already running in {} (pid {}). Watch it with `hank --monitor`, or end it with `hank --stop .`",
            project.root.display(),
            holder(project).unwrap_or_default()
        )
    }

    fn announce(file: File, project: &Project) -> Result<Self> {
        file.write_all_at(format!("{:<10}\n", std::process::id()).as_bytes(), 0)?;
        let listing = runs_dir().join(digest(project.root.as_os_str().as_encoded_bytes()));
        let _ = std::fs::remove_file(&listing);
        // A home that cannot be written costs the run only its place in `--status --all`.
        let _ = std::fs::create_dir_all(runs_dir()).and_then(|()| std::os::unix::fs::symlink(&project.root, &listing));
        Ok(Self { file, listing })
    }
}

impl Drop for RunLock {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.listing);
        let _ = self.file.unlock();
    }
}

/// The pid of the run that holds the project's lock, if one does.
pub fn holder(project: &Project) -> Option<u32> {
    let file = File::open(lock_path(project)).ok()?;
    let held = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
    held.then(|| {
        std::io::read_to_string(file)
            .ok()
            .and_then(|text| text.trim().parse().ok())
            .unwrap_or_default()
    })
}

/// The projects in which this user has a run going on, or one that crashed.
pub fn listed_projects() -> Vec<Project> {
    let entries = std::fs::read_dir(runs_dir()).into_iter().flatten().flatten();
    let mut projects: Vec<_> = entries.filter_map(|entry| Project::at(&entry.path()).ok()).collect();
    projects.sort_by(|a, b| a.root.cmp(&b.root));
    projects
}

fn lock_path(project: &Project) -> PathBuf {
    project.private_dir.join("lock")
}

fn runs_dir() -> PathBuf {
    user_state_dir().join("runs")
}
