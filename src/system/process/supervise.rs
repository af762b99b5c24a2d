//! Sees a process to its end.

use std::io::{self, ErrorKind, PipeReader};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::process::{Signal, WaitId, WaitIdOptions, waitid};

use super::ids::pid;
use super::mark::Mark;
use super::pipes::Pipes;
use super::stop::in_a_hurry;
use super::tracker;
use super::watcher::Watcher;

/// Each signal, and how long it is given. SIGINT comes first because the agent then still reports its cost.
const ESCALATION: [(Signal, Duration); 3] = [
    (Signal::INT, Duration::from_secs(4)),
    (Signal::TERM, Duration::from_secs(3)),
    (Signal::KILL, Duration::MAX),
];
/// Covers a full pipe. More than this after the exit comes from something that the process left behind.
const LAST_READS: usize = 32;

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
    let mark = Mark::of_command(&command);
    let mut command = CommandWrap::from(command);
    command.wrap(ProcessSession);
    // Tied to this thread, which waits for the child. Elsewhere the watchdog alone does this job.
    #[cfg(target_os = "linux")]
    command.wrap(process_wrap::std::PropagateThreadDeath::default());
    let mut child = command.spawn()?;
    if let Some(mark) = mark {
        #[cfg(target_os = "linux")]
        super::rlimit_marker::apply(child.id(), &mark);
        tracker::follow(child.id(), mark);
    }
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
        tracker::look_if_due();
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
