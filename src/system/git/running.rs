//! The git commands that are at work in a folder. Only Linux tells.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::NO_HOOKS;
use crate::system::process::command_line;
use crate::system::process::stop::{POLL, Stop};

/// A command that is stuck must not hold up every later run.
const LONGEST_WAIT: Duration = Duration::from_secs(5 * 60);
const LOCKING: [&str; 9] = [
    "add", "am", "checkout", "commit", "merge", "pull", "rebase", "stash", "switch",
];

struct Running {
    pid: u32,
    folder: PathBuf,
    command_line: String,
}

impl Running {
    fn has_word(&self, wanted: &[&str]) -> bool {
        self.command_line.split(' ').any(|word| wanted.contains(&word))
    }
}

/// Whether a git command that takes locks runs there.
pub fn may_hold_a_lock(work_tree: &Path) -> bool {
    all().any(|git| git.folder == work_tree && git.has_word(&LOCKING))
}

/// The bookkeeping of a run that was killed goes on to its end, and the next run must not come between.
pub fn wait_for_bookkeeping(folders: &[PathBuf], stop: &Stop) {
    let is_here = |git: &Running| folders.iter().any(|folder| git.folder.starts_with(folder));
    let earlier: Vec<_> = all().filter(|git| is_here(git) && git.has_word(&[NO_HOOKS])).collect();
    let started = Instant::now();
    let is_running = |git: &Running| command_line(git.pid) == git.command_line;
    while earlier.iter().any(is_running) && started.elapsed() < LONGEST_WAIT && stop.ending().is_none() {
        std::thread::sleep(POLL);
    }
}

fn all() -> impl Iterator<Item = Running> {
    let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    processes.filter_map(|process| {
        if std::fs::read(process.path().join("comm")).ok()? != b"git\n" {
            return None;
        }
        let pid = process.file_name().to_str()?.parse().ok()?;
        Some(Running {
            pid,
            folder: process.path().join("cwd").read_link().ok()?,
            command_line: command_line(pid),
        })
    })
}
