//! `--status`, and `--status --all`.

use std::process::ExitCode;

use anyhow::Result;
use jiff::Timestamp;

use super::args::Cli;
use super::here::project_for;
use super::show::show;
use crate::model::ending::RunStatus;
use crate::report::logs::Damage;
use crate::report::status::{Status, text};
use crate::sources::task_files;
use crate::system::console;
use crate::system::project::lock;

pub fn run(cli: &Cli) -> Result<ExitCode> {
    if cli.report.all {
        let statuses = every_run();
        return show(cli, &statuses, Damage::default(), || text::table(&statuses));
    }
    let project = project_for(cli)?;
    let mut status = Status::load(&project, cli.run.plan.as_deref())?;
    let lacks_tasks = status.source == "plan" && status.tasks.is_none() && cli.run.plan.is_none();
    if lacks_tasks
        && status.pid.is_none()
        && let Some(advice) = task_files::advice(&project)
    {
        status.next = advice;
    }
    if let Some(plan) = cli.run.plan.as_ref().filter(|_| status.status == RunStatus::Idle) {
        status.next = format!(
            "Run `hank --plan {}` to start.",
            shlex::try_quote(&plan.to_string_lossy())?
        );
    }
    if let Some(problem) = &status.unreadable_plan {
        console::warn(problem);
    }
    show(cli, &status, status.damage, || status.text(Timestamp::now()))
}

/// This user's runs that are going on, or that crashed and have not been taken up again.
fn every_run() -> Vec<Status> {
    let projects = lock::listed_projects();
    let statuses = projects.iter().filter_map(|project| {
        Status::load(project, None)
            .inspect_err(|error| console::warn(format_args!("{error:#}")))
            .ok()
    });
    statuses
        .filter(|status| status.pid.is_some() || status.status == RunStatus::Crashed)
        .collect()
}
