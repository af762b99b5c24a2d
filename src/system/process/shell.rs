//! Users' command lines.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};

use super::supervise::supervise;
use super::watcher::TimeLimit;
use crate::model::text::one_line;

/// A user's command line, with both streams going to `output`.
pub fn shell(command_line: &str, dir: &Path, output: &File) -> io::Result<Command> {
    let mut command = Command::new("sh");
    command.args(["-c", command_line]).current_dir(dir);
    send_output(&mut command, output)?;
    Ok(command)
}

/// To a file, since a daemon would hold a pipe open.
pub fn send_output(command: &mut Command, output: &File) -> io::Result<()> {
    command.stdout(output.try_clone()?).stderr(output.try_clone()?);
    Ok(())
}

/// Runs a short command line. A failure is an error that holds the end of its output.
pub fn shell_with_input(command_line: &str, dir: &Path, input: &[u8], time: Duration) -> Result<()> {
    let output = tempfile::tempfile()?;
    let mut limit = TimeLimit::new(time, None);
    let status = supervise(shell(command_line, dir, &output)?, input, &mut limit)?;
    if limit.expired {
        bail!("it was still running after {} s", time.as_secs());
    }
    if !status.success() {
        bail!("{status}. {}", last_words(&output));
    }
    Ok(())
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
