//! Starts the agent and users' commands, and sees each one to its end.

pub mod child_env;
pub mod leftovers;
pub mod network_command;
#[cfg(target_os = "linux")]
mod rlimit_marker;
pub mod signals;
pub mod stop;
pub mod table;
pub mod watchdog;

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, Read, Seek, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use process_wrap::std::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, waitid};

use crate::model::text::one_line;
use crate::system::process::stop::{POLL, Stop};

/// Each signal, and how long it is given. SIGINT comes first because the agent then still reports its cost.
const ESCALATION: [(Signal, Duration); 3] = [
    (Signal::INT, Duration::from_secs(4)),
    (Signal::TERM, Duration::from_secs(3)),
    (Signal::KILL, Duration::MAX),
];
const READ_SIZE: usize = 64 * 1024;
/// Covers a full pipe. More than this after the exit comes from something that the process left behind.
const LAST_READS: usize = 32;

static HURRY: AtomicBool = AtomicBool::new(false);

/// From now on, a process that is to end is killed outright: the user has pressed Ctrl-C twice.
pub fn hurry() {
    HURRY.store(true, Ordering::Relaxed);
}

pub fn in_a_hurry() -> bool {
    HURRY.load(Ordering::Relaxed)
}

pub trait Watcher {
    /// The next bytes of stdout, if the command has it piped.
    fn output(&mut self, _bytes: &[u8]) {}

    /// Asked several times a second, until it says yes.
    fn wants_end(&mut self) -> bool;
}

/// Ends a process when its time is up or its run is stopped.
pub struct TimeLimit<'a> {
    started: Instant,
    limit: Duration,
    stop: Option<&'a Stop>,
    pub expired: bool,
}

impl<'a> TimeLimit<'a> {
    pub fn new(limit: Duration, stop: Option<&'a Stop>) -> Self {
        Self {
            started: Instant::now(),
            limit,
            stop,
            expired: false,
        }
    }
}

impl Watcher for TimeLimit<'_> {
    fn wants_end(&mut self) -> bool {
        self.expired = self.started.elapsed() >= self.limit;
        self.expired || self.stop.is_some_and(|stop| stop.ending().is_some())
    }
}

/// Runs the command in a session of its own, feeding it `input` while reading its output. Nothing in its process group
/// outlives it; [`leftovers`](crate::system::process::leftovers) finds what left the group.
pub fn supervise(mut command: Command, input: &[u8], watcher: &mut impl Watcher) -> io::Result<ExitStatus> {
    command.stdin(if input.is_empty() {
        Stdio::null()
    } else {
        Stdio::piped()
    });
    start_and_attend(command, input, watcher)
}

/// The same for a command that the caller writes to while it runs.
pub fn supervise_with_stdin(mut command: Command, stdin: Stdio, watcher: &mut impl Watcher) -> io::Result<ExitStatus> {
    command.stdin(stdin);
    start_and_attend(command, &[], watcher)
}

fn start_and_attend(command: Command, input: &[u8], watcher: &mut impl Watcher) -> io::Result<ExitStatus> {
    tracing::debug!(
        "starting {:?} {:?}",
        command.get_program(),
        command.get_args().collect::<Vec<_>>()
    );
    #[cfg(target_os = "linux")]
    let marker = crate::system::process::rlimit_marker::RlimitMarker::for_command(&command);
    let mut command = CommandWrap::from(command);
    command.wrap(ProcessSession);
    // Tied to this thread, which waits for the child. Elsewhere the watchdog alone does this job.
    #[cfg(target_os = "linux")]
    command.wrap(process_wrap::std::PropagateThreadDeath::default());
    let mut child = command.spawn()?;
    #[cfg(target_os = "linux")]
    marker.inspect(|marker| marker.apply(child.id()));
    let attended = attend(child.as_mut(), input, watcher);
    // The child is not yet reaped, so its id still names its own group and no other.
    let _ = child.start_kill();
    let status = child.wait();
    attended.and(status)
}

/// Feeds and reads a child that has been started, until it exits. It is left unreaped.
pub fn attend(child: &mut dyn ChildWrapper, input: &[u8], watcher: &mut impl Watcher) -> io::Result<()> {
    let exited = exit_notice(child.id())?;
    let mut pipes = Pipes::of(child, input)?;
    let mut escalation = ESCALATION.into_iter();
    let mut last_signal: Option<(Instant, Duration)> = None;
    while !pipes.wait(&exited)? {
        pipes.feed();
        pipes.drain(1, watcher);
        let due = match last_signal {
            None => watcher.wants_end(),
            Some((sent, wait)) => sent.elapsed() >= wait || in_a_hurry(),
        };
        if due && let Some((signal, wait)) = escalation.next() {
            let _ = child.signal(signal.as_raw());
            last_signal = Some((Instant::now(), wait));
        }
    }
    pipes.drain(LAST_READS, watcher);
    Ok(())
}

/// The path of this program, as it was when first asked for. Linux reports another once an update replaces the file.
pub fn own_program() -> io::Result<&'static Path> {
    static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
    if let Some(program) = PROGRAM.get() {
        return Ok(program);
    }
    let program = std::env::current_exe()?;
    Ok(PROGRAM.get_or_init(|| program))
}

/// `None` for a number that can name no process.
pub fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}

/// A pipe that closes when the process exits, so that one `poll` waits for output and exit alike.
fn exit_notice(id: u32) -> io::Result<PipeReader> {
    let pid = pid(id).ok_or(ErrorKind::InvalidInput)?;
    let (reader, writer) = io::pipe()?;
    std::thread::Builder::new().spawn(move || {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(pid), options));
        drop(writer);
    })?;
    Ok(reader)
}

struct Pipes<'a> {
    stdin: Option<ChildStdin>,
    stdout: Option<ChildStdout>,
    unsent: &'a [u8],
    buffer: Vec<u8>,
}

impl<'a> Pipes<'a> {
    fn of(child: &mut dyn ChildWrapper, input: &'a [u8]) -> io::Result<Self> {
        let (stdin, stdout) = (child.stdin().take(), child.stdout().take());
        for pipe in stdin.iter().map(AsFd::as_fd).chain(stdout.iter().map(AsFd::as_fd)) {
            rustix::io::ioctl_fionbio(pipe, true)?;
        }
        Ok(Self {
            stdin,
            stdout,
            unsent: input,
            buffer: vec![0; READ_SIZE],
        })
    }

    /// Waits a moment for something to do, and says whether the process has exited.
    fn wait(&self, exited: &PipeReader) -> io::Result<bool> {
        let mut watched = vec![PollFd::new(exited, PollFlags::IN)];
        watched.extend(self.stdin.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT)));
        watched.extend(self.stdout.iter().map(|pipe| PollFd::new(pipe, PollFlags::IN)));
        let moment = Timespec::try_from(POLL).map_err(io::Error::other)?;
        rustix::io::retry_on_intr(|| poll(&mut watched, Some(&moment)))?;
        Ok(!watched[0].revents().is_empty())
    }

    fn feed(&mut self) {
        let Some(stdin) = &mut self.stdin else { return };
        match stdin.write(self.unsent) {
            Ok(written) if written < self.unsent.len() => self.unsent = &self.unsent[written..],
            Err(error) if is_transient(&error) => {}
            _ => self.stdin = None,
        }
    }

    fn drain(&mut self, reads: usize, watcher: &mut impl Watcher) {
        for _ in 0..reads {
            let Some(stdout) = &mut self.stdout else { return };
            match stdout.read(&mut self.buffer) {
                Ok(length @ 1..) => watcher.output(&self.buffer[..length]),
                Err(error) if is_transient(&error) => return,
                _ => self.stdout = None,
            }
        }
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// A user's command line, with both streams going to `output`: a daemon would hold a pipe open.
pub fn shell(command_line: &str, dir: &Path, output: &File) -> io::Result<Command> {
    let mut command = Command::new("sh");
    command
        .args(["-c", command_line])
        .current_dir(dir)
        .stdout(output.try_clone()?)
        .stderr(output.try_clone()?);
    Ok(command)
}

/// Runs a short command line. A failure is an error that holds the end of its output.
pub fn shell_with_input(command_line: &str, dir: &Path, input: &[u8], limit: Duration) -> Result<()> {
    let (output, mut limit) = (tempfile::tempfile()?, TimeLimit::new(limit, None));
    match supervise(shell(command_line, dir, &output)?, input, &mut limit)? {
        _ if limit.expired => bail!("it was still running after {} s", limit.limit.as_secs()),
        status if status.success() => Ok(()),
        status => bail!("{status}. {}", last_words(&output)),
    }
}

/// The end of what a process wrote to a file, as one line.
pub fn last_words(mut output: &File) -> String {
    let mut bytes = Vec::new();
    let length = output.metadata().map_or(0, |metadata| metadata.len());
    let _ = output
        .seek(io::SeekFrom::Start(length.saturating_sub(600)))
        .and_then(|_| output.take(600).read_to_end(&mut bytes));
    one_line(&String::from_utf8_lossy(&bytes), 600)
}
