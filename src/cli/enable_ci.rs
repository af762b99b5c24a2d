//! `hank-enable-ci`: sets up this repository without asking, with bash Hank's JSON and exit codes.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde_json::json;

use super::enable::{self, Answers};
use crate::config::BadFlag;
use crate::setup::enable::{Guess, Refusal, Site};
use crate::setup::interrupts::Interrupts;
use crate::system::console;
use crate::system::project::Project;

const FAILED: u8 = 1;
const BAD_ARGUMENTS: u8 = 3;
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Exit codes: 0 enabled, 1 error, 2 already enabled, 3 bad arguments, 4 the document is missing."
)]
pub struct EnableCiArgs {
    #[command(flatten)]
    answers: Answers,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Print only errors
    #[arg(long)]
    quiet: bool,
}

pub fn run(EnableCiArgs { answers, json, quiet }: EnableCiArgs) -> Result<ExitCode> {
    let outcome = match (answers.version, json) {
        (true, true) => console::print_json(&json!({"version": VERSION})),
        (true, false) => {
            console::print(format_args!("hank {VERSION}"));
            Ok(())
        }
        (false, _) => set_up(answers, json, quiet),
    };
    let Err(error) = outcome else {
        return Ok(ExitCode::SUCCESS);
    };
    let otherwise = if error.is::<BadFlag>() { BAD_ARGUMENTS } else { FAILED };
    fail(
        &format!("{error:#}"),
        error.downcast_ref().map_or(otherwise, enable::exit_code),
        json,
    )
}

/// Exit code 2 is taken here, so wrong usage has another.
pub fn refuse_usage(usage: clap::Error, args: &[OsString]) -> Result<ExitCode> {
    if !usage.use_stderr() {
        return Err(usage.into());
    }
    let message = usage.to_string();
    fail(
        message.trim_start_matches("error: ").trim_end(),
        BAD_ARGUMENTS,
        args.iter().any(|arg| arg == "--json"),
    )
}

fn set_up(answers: Answers, json: bool, quiet: bool) -> Result<()> {
    let request = answers.into_request()?;
    let site = Site::inspect(Project::at(&std::env::current_dir()?)?, request.force)?;
    if site.is_enabled && !request.force && request.runners.is_none() {
        bail!(Refusal::AlreadyEnabled);
    }
    let name = request
        .choices
        .get("PROJECT_NAME")
        .unwrap_or(&site.detected.name)
        .to_owned();
    let kind = request
        .choices
        .get("PROJECT_TYPE")
        .unwrap_or(site.detected.kind)
        .to_owned();
    let outcome = site.enable(request, Guess::FirstWithTasks, &Interrupts::watch()?)?;
    if json {
        console::print_json(&json!({
            "success": true,
            "project_name": name,
            "project_type": kind,
            "files_created": outcome.applied.files().collect::<Vec<_>>(),
            "tasks_imported": outcome.tasks_imported,
            "message": "Hank enabled successfully",
            "warnings": outcome.warnings,
            "backup": outcome.applied.backup,
        }))?;
    } else if !quiet {
        enable::tell(&site.project, &outcome);
    }
    Ok(())
}

fn fail(message: &str, code: u8, json: bool) -> Result<ExitCode> {
    if json {
        console::print_json(&json!({"success": false, "code": code, "message": message}))?;
        console::say(json!({"error": message, "code": code}));
    } else {
        console::error(message);
    }
    Ok(code.into())
}
