//! `--clean` and `--clean-logs`.

use std::process::ExitCode;

use anyhow::Result;

use super::args::Cli;
use super::here::current_project;
use crate::model::text::{count, listing};
use crate::report::layout::short_number;
use crate::system::console;
use crate::system::project::lock::RunLock;
use crate::system::records::clean::clean;

pub fn run(cli: &Cli) -> Result<ExitCode> {
    let project = current_project()?;
    let _lock = RunLock::acquire(&project)?;
    let cleaned = clean(&project, cli.control.clean, cli.control.clean_logs)?;
    match cleaned.files {
        0 => console::say("Nothing to remove."),
        files => console::say(format_args!(
            "Removed {} ({} bytes).",
            count(files, "file"),
            short_number(cleaned.bytes)
        )),
    }
    if !cleaned.tracked.is_empty() {
        console::say(format_args!(
            "Kept {} that git tracks: {}. Untrack them with `git rm --cached`, then clean again.",
            count(cleaned.tracked.len(), "file"),
            listing(cleaned.tracked.iter().map(|path| path.to_string_lossy()), 30)
        ));
    }
    Ok(ExitCode::SUCCESS)
}
