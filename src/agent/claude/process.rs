//! Runs the `claude` CLI once and reads its stream.

use std::fs::File;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::stream;
use super::transcript::Transcript;
use super::version::check_version;
use crate::agent::call::Update;
use crate::agent::json_lines::LineSplitter;
use crate::agent::raw_log::RawLog;
use crate::system::process::stop::Stop;
use crate::system::process::{self, TimeLimit, Watcher};
use crate::system::secrets;

/// How long the agent may stay after its last result. A background shell would hold it for ten minutes.
const LINGER: Duration = Duration::from_secs(10);
/// With an API key the CLI retries a 401 for three minutes.
const REFUSALS_BELIEVED: u32 = 2;

pub struct Launch<'a> {
    pub command: Command,
    pub prompt: &'a str,
    pub timeout: Duration,
    pub stop: Option<&'a Stop>,
    pub raw_log: Option<&'a File>,
    pub least_version: &'a str,
}

#[derive(Default)]
pub struct Ended {
    pub transcript: Transcript,
    pub cut: Option<Interruption>,
    pub status: ExitStatus,
    /// Its end, as one line.
    pub stderr: String,
    pub log_error: Option<std::io::Error>,
}

/// Why hank ended a call itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Interruption {
    Stopped,
    Timeout,
    /// It stayed on after its last result, which stands.
    Lingering,
    Unauthorized,
    /// With the words that say so.
    Outdated(String),
}

/// `observe` sees the transcript after each event, with what was new in it.
pub fn run(mut launch: Launch, observe: impl FnMut(&Transcript, Vec<Update>)) -> Result<Ended> {
    let stderr = tempfile::tempfile()?;
    launch.command.stdout(Stdio::piped()).stderr(stderr.try_clone()?);
    let mut reader = Reader {
        limit: TimeLimit::new(launch.timeout, launch.stop),
        log: RawLog::new(launch.raw_log),
        least_version: launch.least_version,
        lines: LineSplitter::new(stream::matters),
        ended: Ended::default(),
        idle_since: None,
        observe,
    };
    let status =
        process::supervise(launch.command, launch.prompt.as_bytes(), &mut reader).context("cannot run the agent")?;
    // The last line may lack its newline.
    reader.read(b"\n");
    Ok(Ended {
        status,
        stderr: secrets::hide(&process::last_words(&stderr)).into_owned(),
        log_error: reader.log.error,
        ..reader.ended
    })
}

struct Reader<'a, F> {
    limit: TimeLimit<'a>,
    log: RawLog<'a>,
    least_version: &'a str,
    lines: LineSplitter,
    ended: Ended,
    /// Since when it has had a result and nothing at work.
    idle_since: Option<Instant>,
    observe: F,
}

impl<F: FnMut(&Transcript, Vec<Update>)> Reader<'_, F> {
    fn read(&mut self, bytes: &[u8]) {
        let transcript = &mut self.ended.transcript;
        self.lines.split(bytes, |line| {
            let Some(event) = stream::decode(line) else { return };
            let updates = transcript.read(&event);
            (self.observe)(transcript, updates);
            if transcript.settled && transcript.subagents_at_work == 0 {
                self.idle_since.get_or_insert_with(Instant::now);
            } else {
                self.idle_since = None;
            }
        });
    }

    fn interruption(&mut self) -> Option<Interruption> {
        if let Err(error) = check_version(&self.ended.transcript.version, self.least_version) {
            return Some(Interruption::Outdated(error.to_string()));
        }
        let out_of_time = self.limit.wants_end();
        match self.idle_since {
            Some(since) if out_of_time || since.elapsed() >= LINGER => Some(Interruption::Lingering),
            _ if out_of_time && self.limit.expired => Some(Interruption::Timeout),
            _ if out_of_time || self.log.error.is_some() => Some(Interruption::Stopped),
            _ if self.ended.transcript.unauthorized >= REFUSALS_BELIEVED => Some(Interruption::Unauthorized),
            _ => None,
        }
    }
}

impl<F: FnMut(&Transcript, Vec<Update>)> Watcher for Reader<'_, F> {
    fn output(&mut self, bytes: &[u8]) {
        let bytes = self.log.pass(bytes);
        self.read(&bytes);
    }

    fn wants_end(&mut self) -> bool {
        self.ended.cut = self.interruption();
        self.ended.cut.is_some()
    }
}
