//! `--tasks` and `--diff`.

use std::process::ExitCode;

use anyhow::Result;

use super::args::Cli;
use super::here::project_for;
use super::show::show;
use crate::report::tasks::TaskList;
use crate::report::tasks::diff::TaskDiff;
use crate::system::console;

pub fn list(cli: &Cli) -> Result<ExitCode> {
    let tasks = TaskList::load(&project_for(cli)?, cli.run.plan.as_deref())?;
    show(cli, &tasks, tasks.damage, || tasks.text())
}

pub fn diff(cli: &Cli) -> Result<ExitCode> {
    let project = project_for(cli)?;
    let tasks = TaskList::load(&project, cli.run.plan.as_deref())?;
    let task = tasks.find(cli.report.diff.as_deref().unwrap_or_default())?;
    let diff = TaskDiff::load(&project, &tasks.plan, task)?;
    if diff.files.is_empty() && !cli.report.json {
        let part_of = task
            .parent
            .as_ref()
            .map(|whole| format!(" It is a part of task {whole}."));
        console::say(format_args!(
            "Task {} ({}) has no changes to show.{}",
            task.id,
            task.state,
            part_of.unwrap_or_default()
        ));
        return Ok(ExitCode::SUCCESS);
    }
    show(cli, &diff, tasks.damage, || diff.text())
}
