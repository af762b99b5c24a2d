//! Starts this very invocation again in the background, for `--detach` and `--monitor`.

use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;
use process_wrap::std::{CommandWrap, ProcessSession};

use super::args::Cli;
use super::settings::ask_about_changes;
use crate::model::text::plain;
use crate::system::console;
use crate::system::project::Project;
use crate::system::records::journal;

/// How long after its first event a run may take to get to work, or to find that it has nothing to do.
const SETTLING: Duration = Duration::from_secs(2);

pub enum Started {
    Running(u32),
    /// It could not start, or had nothing to do. What it said has been shown.
    Ended(ExitCode),
}

pub fn start(cli: &Cli, project: &Project) -> Result<Started> {
    let accepted = ask_about_changes(cli, project)?.then_some("--accept-settings");
    // The journal has all that the run says from then on, so this file need not outlive it.
    let output = tempfile::NamedTempFile::new()?;
    let mut command = Command::new(std::env::current_exe()?);
    command
        .arg("--detached")
        .args(accepted)
        .args(std::env::args_os().skip(1));
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(output.as_file().try_clone()?);
    let mut child = CommandWrap::from(command).wrap(ProcessSession).spawn()?;
    let mut recorded_at = None;
    loop {
        if let Some(status) = child.try_wait()? {
            console::say(plain(String::from_utf8_lossy(&fs_err::read(&output)?).trim_end()));
            return Ok(Started::Ended(ExitCode::from(
                status.code().map_or(1, |code| code as u8),
            )));
        }
        let state = journal::latest_state(&project.journal())?;
        if state.start.pid == child.id() {
            let at_work = state.loop_count > 0 || !state.waits.is_empty() || !state.active_repos.is_empty();
            if at_work || recorded_at.get_or_insert_with(Instant::now).elapsed() >= SETTLING {
                return Ok(Started::Running(child.id()));
            }
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}
