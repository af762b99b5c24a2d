//! `hank check`: verifies the working tree and lists the doubts, with no model.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

use super::args::{CheckArgs, SettingArgs};
use crate::proof::{mailbox, standalone};
use crate::system::process::signals::stop_on_signals;
use crate::system::project::Project;
use crate::system::{console, secrets};

pub fn run(args: CheckArgs) -> Result<ExitCode> {
    let here = std::env::current_dir()?;
    let from_run = if args.since.is_none() {
        mailbox::ask(&here)
    } else {
        None
    };
    let outcome = match from_run {
        Some(outcome) => outcome?,
        None => {
            let project = project(&here)?;
            let config = super::settings::load(&project, &SettingArgs::default())?;
            let stop = stop_on_signals()?;
            let outcome = standalone::check(&project, &config.settings, args.since.as_deref(), &stop);
            if let Some(ending) = stop.ending() {
                return Ok(ending.exit_code.into());
            }
            outcome?
        }
    };
    let text = if args.json {
        serde_json::to_string_pretty(&outcome)?
    } else {
        outcome.to_string()
    };
    console::print(secrets::hide(&text));
    Ok(if outcome.is_clean() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// The hank project that the working directory is in, or else its whole repository.
fn project(here: &Path) -> Result<Project> {
    match Project::find_optional(here)? {
        Some(project) => Ok(project),
        None => Project::at(&Project::at(here)?.work_tree),
    }
}
