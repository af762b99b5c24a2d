//! A second, idle process that ends a run's agent and all that it started if hank itself is killed.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::process::{ChildStdin, Command, ExitCode, Stdio};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use process_wrap::std::{ChildWrapper, CommandWrap, ProcessSession};

use super::ids::own_program;
use super::table::ProcessTable;
use super::{leftovers, tracker};
use crate::system::project::{Project, backup};

/// The first argument that makes `hank` a watchdog. The run's id and its guard marker follow.
pub const COMMAND: &str = "watchdog";

/// Longer than an agent can outlive its run.
const AFTERLIFE: Duration = Duration::from_secs(15);

/// Holds the watchdog's stdin open. However hank dies, the kernel closes it.
pub struct Watchdog {
    child: Box<dyn ChildWrapper>,
    _stdin: Arc<Mutex<ChildStdin>>,
}

impl Watchdog {
    pub fn start(project: &Project, run_id: &str) -> Result<Self> {
        heartbeat(project);
        Self::spawn(run_id, Some(&project.guard_marker()))
    }

    /// For processes that carry a mark and belong to no run.
    pub fn without_project(mark: &str) -> Result<Self> {
        Self::spawn(mark, None)
    }

    fn spawn(run_id: &str, guard_marker: Option<&Path>) -> Result<Self> {
        let mut command = Command::new(own_program()?);
        command.args([COMMAND, run_id]).args(guard_marker);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let started = CommandWrap::from(command).wrap(ProcessSession).spawn();
        let mut child = started.context("cannot start hank's watchdog")?;
        let stdin = child.stdin().take().context("hank's watchdog has no stdin")?;
        let stdin = Arc::new(Mutex::new(stdin));
        tracker::report_to(&stdin);
        Ok(Self { child, _stdin: stdin })
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let _ = self.child.kill();
        }
    }
}

pub fn run(args: &[OsString]) -> Result<ExitCode> {
    let run_id = args
        .first()
        .and_then(|id| id.to_str())
        .context("the watchdog needs a run's id")?;
    for report in std::io::stdin().lines() {
        tracker::inherit(&report?);
    }
    leftovers::end(&ProcessTable::default(), run_id, None);
    if let Some(marker) = args.get(1).map(Path::new) {
        mark_gone_at(marker, SystemTime::now());
        backup::keep_only_losses(marker)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Keeps [`gone_at`] true even if the watchdog is lost with the run, as in a power cut.
pub fn heartbeat(project: &Project) {
    mark_gone_at(&project.guard_marker(), SystemTime::now() + AFTERLIFE);
}

/// If the last run was killed, the time after which a change to a file cannot be its agent's.
pub fn gone_at(project: &Project) -> Option<SystemTime> {
    project
        .guard_marker()
        .metadata()
        .and_then(|marker| marker.modified())
        .ok()
}

fn mark_gone_at(marker: &Path, time: SystemTime) {
    let _ = File::open(marker).and_then(|marker| marker.set_modified(time));
}
