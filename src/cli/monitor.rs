//! `--monitor`: starts the run detached unless one is going on, and attaches to it.

use std::process::ExitCode;

use anyhow::Result;

use super::args::Cli;
use super::detach::{self, Started};
use crate::monitor;
use crate::system::console;
use crate::system::project::lock;

const FLAGS_UNUSED: &str = "A run was already going on, so your other flags were not used.";

pub fn run(cli: &Cli) -> Result<ExitCode> {
    let project = super::here::project_for(cli)?;
    // Asked first: a run must not be started, and paid for, behind an error.
    monitor::terminal::require()?;
    let already_running = lock::holder(&project).is_some();
    if !already_running && let Started::Ended(code) = detach::start(cli, &project)? {
        return Ok(code);
    }
    let flags_unused = already_running
        && std::env::args_os()
            .skip(1)
            .any(|word| word != "--monitor" && word != "-m");
    if flags_unused {
        console::warn(FLAGS_UNUSED);
    }
    monitor::attach(&project, if flags_unused { FLAGS_UNUSED } else { "" })
}
