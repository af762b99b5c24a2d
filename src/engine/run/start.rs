//! A run's first event, and the chores that go with it.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::resources::Resources;
use super::summary;
use crate::engine::request::Mission;
use crate::model::event::{PayerLearned, RunStarted, Topic};
use crate::model::record::FORMAT_VERSION;
use crate::model::session::Payer;
use crate::model::state::RunState;
use crate::model::text::listing;
use crate::system::git::{Git, ignored};
use crate::system::records::logs;

pub fn start(resources: &Resources, previous: &RunState, plan: Option<&PathBuf>, restored: &[PathBuf]) -> Result<()> {
    let context = &resources.context;
    let project = &context.project;
    let settings = &context.settings;
    let git = Git::new(&project.root);
    resources.controls[0].unpause();
    logs::prune(project, settings.log_max_age, settings.log_max_bytes);
    fs_err::create_dir_all(project.logs_dir())?;
    let _ = std::fs::remove_file(project.live_log());
    let mode = match context.mission {
        _ if settings.orchestrate => "orchestrate",
        Mission::Import(_) => "import",
        _ if settings.plan_mode => "plan",
        _ => "build",
    };
    let payer = resources.agents.main.payer();
    let budget_usd = resources.budget.own().budget_usd();
    let flags = &context.switches.flags;
    let start = RunStarted {
        format: FORMAT_VERSION,
        mode: mode.to_owned(),
        source: settings.source.to_string(),
        dry_run: context.mission == Mission::DryRun,
        use_teams: settings.teams,
        max_calls_per_hour: settings.calls_per_hour,
        pid: std::process::id(),
        workers: settings.workers,
        budget_usd,
        max_loops: settings.max_loops,
        command: flags.after_planning().command(),
        planning_command: if flags.planning.is_empty() {
            String::new()
        } else {
            flags.command()
        },
        max_time_ms: settings.max_time.map(|time| time.as_millis() as u64),
        plan: plan
            .map(|plan| project.relative(plan).display().to_string())
            .unwrap_or_default(),
        verify_command: context.verify_command().unwrap_or_default(),
        branch: git.branch().unwrap_or_default(),
        head: git.resolve("HEAD").unwrap_or_default(),
        carry: Box::new(previous.carry.clone()),
    };
    summary::opening(resources, &start);
    context
        .recorder
        .begin(&context.id, start)
        .context("cannot start the run")?;
    if payer != Payer::Unknown {
        context.recorder.emit(PayerLearned { payer, budget_usd })?;
    }
    let mut names: Vec<_> = restored
        .iter()
        .map(|path| project.relative(path).display().to_string())
        .collect();
    names.extend(context.recorder.restore_logs()?.then(|| "the logs".to_owned()));
    if !names.is_empty() {
        let message = format!(
            "Put back what went missing before the last run was killed: {}",
            listing(&names, 10)
        );
        context.recorder.notice(Topic::Restored, message)?;
    }
    if context.mission.builds() && !settings.orchestrate {
        name_ignored_repositories(resources)?;
    }
    Ok(())
}

fn name_ignored_repositories(resources: &Resources) -> Result<()> {
    let context = &resources.context;
    let found = ignored::repositories_in(&context.project.root).unwrap_or_default();
    if found.is_empty() {
        return Ok(());
    }
    let message = format!(
        "git ignores these repositories inside the project, so work in them is neither verified nor saved: {}",
        listing(found.iter().map(|folder| folder.display().to_string()), 10)
    );
    context.recorder.notice(Topic::Warning, message)
}
