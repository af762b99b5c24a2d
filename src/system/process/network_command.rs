//! Runs a helper program that may reach the network: it has no terminal to prompt on, and a time limit.

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, bail};

use super::shell::last_words;
use super::stop::Stop;
use super::supervise::supervise;
use super::watcher::{TimeLimit, Watcher};
use crate::system::secrets;

struct Collector<'a> {
    limit: TimeLimit<'a>,
    output: Vec<u8>,
}

impl Watcher for Collector<'_> {
    fn output(&mut self, bytes: &[u8]) {
        self.output.extend_from_slice(bytes);
    }

    fn wants_end(&mut self) -> bool {
        self.limit.wants_end()
    }
}

/// The command's output, trimmed. A failure is an error that holds the end of what it said on stderr.
pub fn run(command: Command, limit: Duration, stop: &Stop) -> Result<String> {
    ask(command, limit, stop, |succeeded, _| succeeded)
}

/// As [`run`], for a command that also answers when it exits with a failure.
pub fn answer(command: Command, limit: Duration, stop: &Stop) -> Result<String> {
    ask(command, limit, stop, |succeeded, output| {
        succeeded || !output.is_empty()
    })
}

fn ask(mut command: Command, limit: Duration, stop: &Stop, answered: fn(bool, &[u8]) -> bool) -> Result<String> {
    let complaints = tempfile::tempfile()?;
    command.stdout(Stdio::piped()).stderr(complaints.try_clone()?);
    let mut collector = Collector {
        limit: TimeLimit::new(limit, Some(stop)),
        output: Vec::new(),
    };
    if answered(supervise(command, &[], &mut collector)?.success(), &collector.output) {
        return Ok(String::from_utf8_lossy(&collector.output).trim().to_owned());
    }
    stop.check()?;
    if collector.limit.expired {
        bail!("no answer after {} s", limit.as_secs());
    }
    bail!("{}", secrets::hide(&last_words(&complaints)))
}
