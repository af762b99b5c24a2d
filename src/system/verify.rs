//! Runs the verify command, and digests its output if it fails.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::model::error_category::ErrorCategory;
use crate::model::text::elapsed;
use crate::policy::failure::{Digest, Failure, signature};
use crate::system::process::stop::Stop;
use crate::system::process::{TimeLimit, supervise};

/// A longer line is digested in pieces.
const LONGEST_LINE: u64 = 16 * 1024;

/// `command` comes from [`shell`](crate::system::process::shell), writing to `log`. `None` is a pass.
pub fn run(mut command: Command, log: &File, timeout: Duration, stop: &Stop) -> Result<Option<Failure>> {
    if std::env::var_os("CI").is_none() && command.get_envs().all(|(name, _)| name != "CI") {
        command.env("CI", "true");
    }
    let mut limit = TimeLimit::new(timeout, Some(stop));
    let status = supervise(command, &[], &mut limit).context("cannot run the verify command")?;
    stop.check()?;
    if status.success() && !limit.expired {
        return Ok(None);
    }
    let mut failure = digest(log)?;
    if limit.expired {
        let limit = elapsed(timeout.as_millis() as u64);
        failure.headline = format!("the verify command was still running after {limit} (VERIFY_TIMEOUT_MINUTES)");
        (failure.category, failure.signature) = (ErrorCategory::TestFailure, signature(&failure.headline));
    } else if failure.excerpt.trim().is_empty() {
        failure.headline = format!("the verify command printed nothing and ended with {status}");
    }
    Ok(Some(failure))
}

pub fn digest(mut log: &File) -> io::Result<Failure> {
    // Something that the command left behind may still be writing.
    let length = log.metadata()?.len();
    log.rewind()?;
    let (mut reader, mut digest, mut line) = (BufReader::new(log.take(length)), Digest::default(), Vec::new());
    while reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 {
        digest.feed(String::from_utf8_lossy(&line).trim_end());
        line.clear();
    }
    Ok(digest.finish())
}
