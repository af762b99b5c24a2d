//! Carries `hank check` from an agent to its run, and the outcome back, through files in the project: a sandbox may
//! allow no socket and no other folder.
//!
//! A request is an empty file, and the run never reads an answer. So the agent can ask, and can mislead only itself.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::outcome::CheckOutcome;
use crate::system::files::read_state;
use crate::system::process::leftovers::LOOP_VARIABLE;
use crate::system::verify::VERIFYING;

/// git is told to ignore this name.
const FOLDER: &str = ".hank/.hank-tmp-check";
const REQUEST: &str = "request";
const ANSWER: &str = "answer";
/// How often the run looks for a request, all through a call.
pub const LOOK_EVERY: Duration = Duration::from_millis(20);
/// How often the agent looks for the answer.
const ANSWER_POLL: Duration = Duration::from_millis(5);

type Answer = Result<CheckOutcome, String>;

/// The run's side, for one call.
pub struct Mailbox {
    folder: PathBuf,
    /// A lock on the project's root shows that someone will answer. No `git clean` can remove it.
    open: Option<File>,
}

impl Mailbox {
    pub fn open(root: &Path) -> Self {
        Self {
            folder: root.join(FOLDER),
            open: File::open(root).ok().filter(|root| root.try_lock().is_ok()),
        }
    }

    pub fn next_request(&self) -> Option<PathBuf> {
        let mut files = std::fs::read_dir(&self.folder)
            .ok()?
            .flatten()
            .map(|entry| entry.path());
        files.find(|path| path.extension().is_some_and(|kind| kind == REQUEST) && path.is_file())
    }

    /// If this fails the request is gone all the same, and the agent's command does the work itself.
    pub fn answer(&self, request: &Path, outcome: Result<CheckOutcome>) {
        let answer: Answer = outcome.map_err(|error| format!("{error:#}"));
        // Renaming follows no link, by which the agent could have the run write outside the sandbox.
        if let Ok(file) = tempfile::NamedTempFile::new_in(&self.folder)
            && serde_json::to_writer(&file, &answer).is_ok()
        {
            let _ = file.persist(request.with_extension(ANSWER));
        }
        let _ = std::fs::remove_file(request);
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.folder);
        // Closing is not enough while another thread is starting a process, which shares the lock for a moment.
        if let Some(root) = &self.open {
            let _ = root.unlock();
        }
    }
}

/// The agent's side. `None` outside a loop, or if no run answers for the project that `here` is in.
pub fn ask(here: &Path) -> Option<Result<CheckOutcome>> {
    // A command that the run is waiting for must not wait for the run.
    if std::env::var_os(LOOP_VARIABLE).is_none() || std::env::var_os(VERIFYING).is_some() {
        return None;
    }
    let top = here.ancestors().find(|folder| folder.join(".git").exists())?;
    let root = here
        .ancestors()
        .take_while(|folder| folder.starts_with(top))
        .find(|folder| is_open(folder))?;
    let request = root.join(FOLDER).join(format!("{}.{REQUEST}", uuid::Uuid::new_v4()));
    std::fs::create_dir_all(request.parent()?).ok()?;
    File::create(&request).ok()?;
    while request.exists() && is_open(root) {
        std::thread::sleep(ANSWER_POLL);
    }
    let answer: Answer = read_state(&request.with_extension(ANSWER))?;
    Some(answer.map_err(|message| anyhow!(message)))
}

fn is_open(root: &Path) -> bool {
    File::open(root).is_ok_and(|root| matches!(root.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
