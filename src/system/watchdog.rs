//! A second, idle process that ends a run's agent and all that it started if hank itself is killed.

use std::ffi::OsString;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result};
use process_wrap::std::{ChildWrapper, CommandWrap, ProcessSession};

use super::leftovers;
use super::process_table::ProcessTable;

/// The first argument that makes `hank` a watchdog. The second is the run's id.
pub const COMMAND: &str = "watchdog";

/// Holds the watchdog's stdin open. However hank dies, the kernel closes it.
pub struct Watchdog(Box<dyn ChildWrapper>);

impl Watchdog {
    pub fn start(run_id: &str) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args([COMMAND, run_id]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self(CommandWrap::from(command).wrap(ProcessSession).spawn().context("cannot start hank's watchdog")?))
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let _ = self.0.kill();
        }
    }
}

pub fn run(args: &[OsString]) -> Result<ExitCode> {
    let run_id = args.first().and_then(|id| id.to_str()).context("the watchdog needs a run's id")?;
    std::io::copy(&mut std::io::stdin(), &mut std::io::sink())?;
    leftovers::end(&ProcessTable::default(), run_id, None);
    Ok(ExitCode::SUCCESS)
}
