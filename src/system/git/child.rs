//! Sees one git process to its end.

use std::io::{self, Read};
use std::process::{ChildStderr, Command, Output, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use process_wrap::std::{CommandWrap, ProcessGroup, ProcessSession};
use rustix::process::Signal;

use crate::system::process::stop::{Stop, Stopped};
use crate::system::process::{Watcher, attend};

/// How much of stderr is kept. A hook may print without end.
const COMPLAINTS_KEPT: usize = 1024 * 1024;

/// Either keeps Ctrl-C from cutting git off halfway through a change.
#[derive(Clone, Copy)]
pub enum Isolation {
    /// It has no terminal, so a prompt for a passphrase fails.
    Session,
    /// Quicker to start, for a command that never prompts.
    Group,
}

#[derive(Clone)]
pub struct Limits {
    pub time: Duration,
    pub stop: Stop,
    /// How long it may go on once the run is stopped. A run that is ending still needs git.
    pub after_stop: Duration,
}

/// The error for a command that was ended at its time limit.
#[derive(Debug)]
pub struct TimedOut(pub Duration);

impl std::fmt::Display for TimedOut {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "no answer after {} s", self.0.as_secs())
    }
}

impl std::error::Error for TimedOut {}

struct Collector<'a> {
    limits: &'a Limits,
    started: Instant,
    stopped: Option<Instant>,
    ended: Option<anyhow::Error>,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    stderr_pipe: Option<ChildStderr>,
}

impl Collector<'_> {
    /// Never waits: a hook's background job may hold the pipe open.
    fn read_stderr(&mut self) {
        if let Some(pipe) = &mut self.stderr_pipe {
            let _ = pipe.take(COMPLAINTS_KEPT as u64).read_to_end(&mut self.stderr);
        }
        self.stderr.drain(..self.stderr.len().saturating_sub(COMPLAINTS_KEPT));
    }
}

impl Watcher for Collector<'_> {
    fn output(&mut self, bytes: &[u8]) {
        self.stdout.extend_from_slice(bytes);
    }

    fn wants_end(&mut self) -> bool {
        self.read_stderr();
        if self.limits.stop.ending().is_some()
            && self.stopped.get_or_insert_with(Instant::now).elapsed() >= self.limits.after_stop
        {
            self.ended = Some(Stopped.into());
        } else if self.started.elapsed() >= self.limits.time {
            self.ended = Some(TimedOut(self.limits.time).into());
        }
        self.ended.is_some()
    }
}

/// If hank is killed, git goes on and finishes its change.
pub fn run(mut command: Command, input: &[u8], isolation: Isolation, limits: &Limits) -> Result<Output> {
    let stdin = if input.is_empty() {
        Stdio::null()
    } else {
        Stdio::piped()
    };
    command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
    let folder = command.get_current_dir().map(ToOwned::to_owned).unwrap_or_default();
    let mut command = CommandWrap::from(command);
    match isolation {
        Isolation::Session => command.wrap(ProcessSession),
        Isolation::Group => command.wrap(ProcessGroup::leader()),
    };
    let mut child = command.spawn().with_context(|| match folder.metadata() {
        Ok(_) => "cannot run `git`. Install it and put it on your PATH".to_owned(),
        Err(_) => format!("cannot run `git` in {}", folder.display()),
    })?;
    let mut collector = Collector {
        limits,
        started: Instant::now(),
        stopped: None,
        ended: None,
        stdout: Vec::new(),
        stderr: Vec::new(),
        stderr_pipe: child.stderr().take(),
    };
    let attended = unblock(collector.stderr_pipe.as_ref()).and_then(|()| attend(child.as_mut(), input, &mut collector));
    collector.read_stderr();
    // The child is not yet reaped, so its id still names its own group. SIGTERM lets git's upkeep remove its locks.
    let cut_short = collector.ended.is_some() || attended.is_err();
    let _ = child.signal(if cut_short { Signal::KILL } else { Signal::TERM }.as_raw());
    let status = child.wait()?;
    attended?;
    match collector.ended {
        Some(cause) if !status.success() => Err(cause),
        _ => Ok(Output {
            status,
            stdout: collector.stdout,
            stderr: collector.stderr,
        }),
    }
}

fn unblock(pipe: Option<&ChildStderr>) -> io::Result<()> {
    if let Some(pipe) = pipe {
        rustix::io::ioctl_fionbio(pipe, true)?;
    }
    Ok(())
}
