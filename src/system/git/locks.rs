//! Waits for git's lock files, and names one that nobody holds.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::head::{checked_out, has_ref_tables};
use super::running;
use super::supervision::Supervision;
use crate::system::process::stop::POLL;
use crate::system::project::Project;

/// A lock of this age is stale, unless a git process is at work in the repository, as when an editor is open.
const STALE_AFTER: Duration = Duration::from_secs(60);
/// How long a git process may hold one.
const LONGEST_WAIT: Duration = Duration::from_secs(30 * 60);
/// A run that is ending still needs git.
const AFTER_STOP: Duration = Duration::from_secs(3);
/// Longer than git's upkeep holds the lock of one ref.
const PASSING: Duration = Duration::from_secs(1);
/// Where refs are kept in tables, this one stands for all of them.
const REFTABLE_LOCK: &str = "reftable/tables.list.lock";

/// The error for a lock that did not go away. It is never a task's fault.
#[derive(Debug)]
pub struct Locked(PathBuf);

impl std::fmt::Display for Locked {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let lock = self.0.display();
        write!(
            formatter,
            "git cannot work while {lock} is there. If no git command is running, one that was killed left it: delete it."
        )
    }
}

impl std::error::Error for Locked {}

/// The locks that would fail a commit in the checkout now.
pub fn held(project: &Project) -> Vec<PathBuf> {
    let mut locks = of_work_tree(project.git_dir());
    if has_ref_tables(project.git_dir()) {
        locks.push(project.common_git_dir().join(REFTABLE_LOCK));
    } else {
        locks.push(of_ref(project, &checked_out(project)));
    }
    locks.retain(|lock| lock.exists());
    locks.dedup();
    locks
}

/// Those that guard one work tree's index and `HEAD`.
pub fn of_work_tree(git_dir: &Path) -> Vec<PathBuf> {
    let names = ["index.lock", "HEAD.lock", REFTABLE_LOCK];
    names.iter().map(|name| git_dir.join(name)).collect()
}

pub fn of_ref(project: &Project, reference: &str) -> PathBuf {
    project.common_git_dir().join(format!("{reference}.lock"))
}

/// For a lock on something of hank's own. git's upkeep, started from any work tree, may be holding it for a moment.
pub fn remove_unless_passing(lock: &Path) {
    let started = Instant::now();
    while lock.exists() {
        if started.elapsed() >= PASSING {
            let _ = std::fs::remove_file(lock);
            return;
        }
        std::thread::sleep(POLL);
    }
}

/// The lock, if any, that made a command in `dir` fail with this complaint. It may have gone since.
pub fn in_the_way(complaint: &[u8], dir: &Path) -> Option<PathBuf> {
    // git neither translates this nor names the file.
    if memchr::memmem::find(complaint, b"cannot lock references").is_none() {
        return named_in(complaint);
    }
    let project = Project::at(dir).ok()?;
    let own = project.git_dir().join(REFTABLE_LOCK);
    if own.exists() {
        return Some(own);
    }
    Some(project.common_git_dir().join(REFTABLE_LOCK))
}

/// In any language.
fn named_in(complaint: &[u8]) -> Option<PathBuf> {
    complaint.split(|&byte| byte == b'\n').find_map(|line| {
        let end = memchr::memmem::rfind(line, b".lock")? + ".lock".len();
        let opens_path = |&index: &usize| index == 0 || !line[index - 1].is_ascii_alphanumeric();
        let start = memchr::memchr_iter(b'/', &line[..end]).find(opens_path)?;
        let lock = Path::new(OsStr::from_bytes(&line[start..end]));
        let is_git_dir = |folder: &Path| folder.join("HEAD").is_file();
        lock.ancestors().any(is_git_dir).then(|| lock.to_owned())
    })
}

/// Returns when the lock has gone. One that is stale is an error that names it. `work_tree` is where its holder would be.
pub fn wait_for(lock: &Path, work_tree: &Path) -> Result<()> {
    let started = Instant::now();
    while lock.exists() {
        let waited = started.elapsed();
        if waited >= AFTER_STOP {
            Supervision::stop_for(work_tree).check()?;
        }
        if waited >= LONGEST_WAIT || is_stale(lock, work_tree, waited) {
            return Err(Locked(lock.to_owned()).into());
        }
        std::thread::sleep(POLL);
    }
    Ok(())
}

/// For work that does not need the checkout yet, and so need not wait for a lock that is in use.
pub fn require_none_stale(project: &Project) -> Result<(), Locked> {
    let mut locks = held(project).into_iter();
    match locks.find(|lock| is_stale(lock, &project.work_tree, Duration::ZERO)) {
        Some(lock) => Err(Locked(lock)),
        None => Ok(()),
    }
}

fn is_stale(lock: &Path, work_tree: &Path, waited: Duration) -> bool {
    let written = lock.metadata().and_then(|found| found.modified());
    let age = written.ok().and_then(|time| time.elapsed().ok()).unwrap_or_default();
    age.max(waited) >= STALE_AFTER && !running::may_hold_a_lock(work_tree) && lock.exists()
}
