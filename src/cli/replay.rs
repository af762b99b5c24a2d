//! `--replay`, and `--replay --list`.

use std::io::BufWriter;
use std::process::ExitCode;

use anyhow::Result;

use super::args::Cli;
use super::here::current_project;
use super::show::show;
use super::usage::usage_error;
use crate::report::replay::Replay;
use crate::report::runs::Runs;

pub fn run(cli: &Cli) -> Result<ExitCode> {
    let id = cli.report.replay.as_ref().and_then(Option::as_deref);
    let issue = cli.report.issue;
    if cli.report.list && id.is_some() {
        return Err(usage_error("--replay takes a run's id or --list, not both"));
    }
    let project = current_project()?;
    if cli.report.list {
        let runs = Runs::on_issue(&project, issue)?;
        return show(cli, &runs, runs.damage, || match issue {
            Some(issue) if runs.runs.is_empty() => format!("No run has worked on issue #{issue}."),
            _ => runs.text(),
        });
    }
    let mut replay = Replay::open(&project, id)?;
    if let Some(issue) = issue {
        replay.narrow_to(issue)?;
    }
    let damage = if cli.report.json {
        replay.write_json(BufWriter::new(std::io::stdout()))?
    } else {
        replay.write_text(BufWriter::new(anstream::stdout()))?
    };
    damage.warn();
    Ok(ExitCode::SUCCESS)
}
