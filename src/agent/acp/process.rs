//! Runs the agent's program for one conversation, and sees it to its end.

use std::fs::File;
use std::io::{self, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use agent_client_protocol::Lines;
use anyhow::{Context, Result, anyhow};
use futures::channel::{mpsc, oneshot};
use parking_lot::Mutex;

use super::conversation::{self, Conversation, Script};
use super::turn::Turn;
use crate::agent::call::Update;
use crate::agent::json_lines::{self, LineSplitter};
use crate::agent::raw_log::RawLog;
use crate::policy::retry::Fault;
use crate::system::process::stop::Stop;
use crate::system::process::{self, TimeLimit, Watcher};
use crate::system::secrets;

/// How long an agent has to open a session.
const START_LIMIT: Duration = Duration::from_secs(90);
/// How long it has to answer a cancellation, and then to exit. A signal would leave its commands running.
const GRACE: Duration = Duration::from_secs(3);

pub struct Launch<'a> {
    pub command: Command,
    pub script: Script<'a>,
    pub timeout: Duration,
    pub stop: &'a Stop,
    pub raw_log: Option<&'a File>,
}

#[derive(Default)]
pub struct Ended {
    pub conversation: Conversation,
    pub turn: Turn,
    /// Why hank cut the call short.
    pub cut: Option<Fault>,
    pub status: ExitStatus,
    /// Its end, as one line.
    pub stderr: String,
    pub log_error: Option<io::Error>,
}

pub fn run(mut launch: Launch, observe: &mut dyn FnMut(Update)) -> Result<Ended> {
    let stderr = tempfile::tempfile()?;
    launch.command.stdout(Stdio::piped()).stderr(stderr.try_clone()?);
    // Unlike a pipe, a socket can be closed while another thread is stuck writing to it.
    let (input, agents_end) = UnixStream::pair()?;
    let outgoing = futures::sink::unfold(input.try_clone()?, async |mut input, line: String| {
        writeln!(input, "{line}")?;
        Ok::<_, io::Error>(input)
    });
    let (to_conversation, incoming) = mpsc::unbounded();
    let (cancel, cancelled) = oneshot::channel();
    let turn = Mutex::default();

    let mut ended = std::thread::scope(|scope| {
        let talking = std::thread::Builder::new().spawn_scoped(scope, || {
            let conversation = conversation::hold(Lines::new(outgoing, incoming), &launch.script, &turn, cancelled);
            let _ = input.shutdown(Shutdown::Write);
            conversation
        })?;
        let mut reader = Reader {
            limit: TimeLimit::new(launch.timeout, Some(launch.stop)),
            log: RawLog::new(launch.raw_log),
            lines: LineSplitter::new(|_| true),
            turn: &turn,
            to_conversation,
            is_over: &|| talking.is_finished(),
            cancel: Some(cancel),
            input: &input,
            phase: Phase::Talking,
            since: Instant::now(),
            cut: None,
            observe,
        };
        let status = process::supervise_with_stdin(launch.command, OwnedFd::from(agents_end).into(), &mut reader);
        let ended = reader.finish();
        let conversation = talking
            .join()
            .map_err(|_| anyhow!("the conversation with the agent broke down"))?;
        anyhow::Ok(Ended {
            conversation,
            status: status.context("cannot run the agent")?,
            ..ended
        })
    })?;
    ended.turn = turn.into_inner();
    ended.stderr = secrets::hide(&process::last_words(&stderr)).into_owned();
    Ok(ended)
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Talking,
    Cancelled,
    InputClosed,
}

struct Reader<'a> {
    limit: TimeLimit<'a>,
    log: RawLog<'a>,
    lines: LineSplitter,
    turn: &'a Mutex<Turn>,
    to_conversation: mpsc::UnboundedSender<io::Result<String>>,
    is_over: &'a dyn Fn() -> bool,
    cancel: Option<oneshot::Sender<()>>,
    input: &'a UnixStream,
    phase: Phase,
    since: Instant,
    cut: Option<Fault>,
    observe: &'a mut dyn FnMut(Update),
}

impl Reader<'_> {
    /// Updates are nearly all of the stream. They are folded here, since the connection would queue them without limit.
    fn read(&mut self, bytes: &[u8]) {
        self.lines.split(bytes, |line| {
            let Some(message) = json_lines::parse(&String::from_utf8_lossy(line)) else {
                return;
            };
            if message.get("id").is_some() && message.get("jsonrpc").is_some() {
                let _ = self.to_conversation.unbounded_send(Ok(message.to_string()));
            } else {
                self.turn.lock().read_notification(&message);
            }
        });
        self.show();
    }

    fn show(&mut self) {
        let acts = std::mem::take(&mut self.turn.lock().acts);
        for act in acts {
            (self.observe)(Update::Act(act));
        }
    }

    fn reason_to_cut(&mut self) -> Option<Fault> {
        let out_of_time = self.limit.wants_end();
        let prompted = self.turn.lock().prompted;
        if out_of_time && !self.limit.expired || self.log.error.is_some() {
            Some(Fault::Stopped)
        } else if !prompted && (out_of_time || self.since.elapsed() >= START_LIMIT) {
            Some(Fault::NoStart)
        } else {
            out_of_time.then_some(Fault::Timeout)
        }
    }

    fn enter(&mut self, phase: Phase) {
        self.phase = phase;
        self.since = Instant::now();
        if phase == Phase::InputClosed {
            let _ = self.input.shutdown(Shutdown::Write);
        } else if let Some(cancel) = self.cancel.take() {
            self.turn.lock().cancelled = true;
            let _ = cancel.send(());
        }
    }

    /// Dropping the channel tells the conversation that no answer will come.
    fn finish(mut self) -> Ended {
        // The last line may lack its newline.
        self.read(b"\n");
        self.turn.lock().end_message();
        self.show();
        self.enter(Phase::InputClosed);
        Ended {
            cut: self.cut,
            log_error: self.log.error,
            ..Ended::default()
        }
    }
}

impl Watcher for Reader<'_> {
    fn output(&mut self, bytes: &[u8]) {
        let bytes = self.log.pass(bytes);
        self.read(&bytes);
    }

    fn wants_end(&mut self) -> bool {
        let is_overdue = self.since.elapsed() >= GRACE || process::in_a_hurry();
        match self.phase {
            Phase::InputClosed => return is_overdue,
            _ if (self.is_over)() => self.enter(Phase::InputClosed),
            Phase::Cancelled if is_overdue => self.enter(Phase::InputClosed),
            Phase::Cancelled => {}
            Phase::Talking => {
                self.cut = self.reason_to_cut();
                if self.cut.is_some() {
                    let prompted = self.turn.lock().prompted;
                    self.enter(if prompted { Phase::Cancelled } else { Phase::InputClosed });
                }
            }
        }
        false
    }
}
