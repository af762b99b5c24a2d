//! Arguments, and one file per command that wires the parts together.

pub mod args;
mod audit;
mod branch;
mod check;
mod circuit_status;
mod clean;
mod control;
mod cost_summary;
mod dash;
mod demo;
mod detach;
mod doctor;
mod enable;
mod enable_ci;
mod error_catalog;
mod here;
mod import;
mod monitor;
mod plan;
mod replay;
mod report;
mod repos;
mod run;
mod run_flags;
mod settings;
mod setup;
mod show;
mod show_config;
mod status;
mod tasks;
mod undo;
mod usage;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use self::args::{Cli, Command};
use self::usage::{WrongUsage, usage_error};
use crate::system::console;
use crate::system::process::open_files;
use crate::system::sandbox::git_hooks;

/// The subcommands that are also installed as `hank-NAME`.
const LINKED_COMMANDS: [&str; 5] = ["enable", "enable-ci", "setup", "import", "dash"];

pub fn run(mut args: Vec<OsString>) -> ExitCode {
    let program = args
        .first()
        .and_then(|path| Path::new(path).file_name()?.to_str()?.strip_prefix("hank-"));
    if let Some(command) = LINKED_COMMANDS.into_iter().find(|&command| program == Some(command)) {
        args.splice(..1, ["hank".into(), command.into()]);
    }
    let outcome = match args.get(1).and_then(|word| word.to_str()) {
        // Before anything else is set up: a hook must be quick, and clap's exit code 2 would block the user's prompt.
        Some("hook") => return crate::hooks::run(&args[2..]),
        Some(crate::demo::script::COMMAND) => crate::demo::agent::run(&args[2..]),
        Some(crate::system::process::watchdog::COMMAND) => crate::system::process::watchdog::run(&args[2..]),
        Some(git_hooks::COMMAND) => git_hooks::run(&args[2..]),
        Some("enable-ci") => {
            Cli::try_parse_from(&args).map_or_else(|usage| enable_ci::refuse_usage(usage, &args), dispatch)
        }
        _ => dispatch(Cli::parse_from(args)),
    };
    outcome.unwrap_or_else(|error| {
        if let Some(usage) = error.downcast_ref::<clap::Error>() {
            usage.exit();
        }
        if let Some(usage) = error.downcast_ref::<WrongUsage>() {
            Cli::command().error(ErrorKind::ValueValidation, usage).exit();
        }
        console::error(format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}

fn dispatch(cli: Cli) -> Result<ExitCode> {
    open_files::raise_limit();
    match cli.command {
        Some(Command::Enable(args)) => enable::run(args),
        Some(Command::EnableCi(args)) => enable_ci::run(args),
        Some(Command::Setup(args)) => setup::run(args),
        Some(Command::Import(args)) => import::run(args),
        Some(Command::Check(args)) => check::run(args),
        Some(Command::Dash(args)) => dash::run(args),
        Some(Command::Plan(args)) => plan::run(args),
        Some(Command::Hook { event }) => Ok(crate::hooks::run(&[event.into()])),
        Some(Command::Demo(args)) => demo::run(args),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "hank", &mut script);
            console::print(String::from_utf8_lossy(&script).trim_end());
            Ok(ExitCode::SUCCESS)
        }
        None => dispatch_flags(&cli),
    }
}

fn dispatch_flags(cli: &Cli) -> Result<ExitCode> {
    let (asked, control) = (&cli.report, &cli.control);
    if asked.since.is_some() && !asked.audit && !asked.cost_summary {
        return Err(usage_error("--since goes with --audit or --cost-summary"));
    }
    type Report = fn(&Cli) -> Result<ExitCode>;
    let reports: [(bool, Report); 12] = [
        (asked.status, status::run),
        (asked.report.is_some(), report::run),
        (asked.tasks, tasks::list),
        (asked.diff.is_some(), tasks::diff),
        (asked.cost_summary, cost_summary::run),
        (asked.circuit_status, circuit_status::run),
        (asked.audit, audit::run),
        (asked.replay.is_some(), replay::run),
        (asked.error_catalog.is_some(), error_catalog::run),
        (asked.repos, repos::run),
        (asked.show_config, show_config::run),
        (asked.doctor, doctor::run),
    ];
    match reports.into_iter().find(|(wanted, _)| *wanted) {
        Some(_) if control.clean_logs => Err(usage_error("--clean-logs goes alone or with --clean")),
        Some((_, report)) => report(cli),
        None if asked.json => Err(usage_error(
            "--json goes with a report, such as --status or --cost-summary",
        )),
        None if control.clean || control.clean_logs => clean::run(cli),
        None if let Some(task) = &control.undo => undo::run(cli, task),
        None => control::run(cli).unwrap_or_else(|| {
            if cli.run.monitor && !cli.run.detached {
                monitor::run(cli)
            } else {
                run::run(cli)
            }
        }),
    }
}
