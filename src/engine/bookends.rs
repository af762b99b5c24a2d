//! A run's first and last events, and the chores that go with them.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::context::Run;
use super::dispatcher::{self};
use super::{Mission, housekeeping, summary};
use crate::model::ending::ExitReason;
use crate::model::event::{PayerLearned, RunEnded, RunStarted, SessionReset, Topic};
use crate::model::record::FORMAT_VERSION;
use crate::model::state::{Payer, RunState};
use crate::model::text::listing;
use crate::system::git::Git;
use crate::system::process::leftovers;
use crate::system::project::backup::{self};
use crate::system::project::settings_guard;
use crate::system::records::logs;

use super::lifecycle::{Conclusion, Outcome};

pub fn begin(run: &Run, previous: &RunState, plan: Option<&PathBuf>, restored: &[PathBuf]) -> Result<()> {
    let (project, settings, git) = (&run.project, &run.settings, Git::new(&run.project.root));
    run.controls[0].unpause();
    logs::prune(project, settings.log_max_age, settings.log_max_bytes);
    fs_err::create_dir_all(project.logs_dir())?;
    let _ = std::fs::remove_file(project.live_log());
    let mode = match run.mission {
        _ if settings.orchestrate => "orchestrate",
        Mission::Import(_) => "import",
        _ if settings.plan_mode => "plan",
        _ => "build",
    };
    let (payer, budget_usd) = (run.agent.payer(), run.allowance.own().budget_usd());
    let start = RunStarted {
        format: FORMAT_VERSION,
        mode: mode.to_owned(),
        source: settings.source.to_string(),
        dry_run: run.mission == Mission::DryRun,
        use_teams: settings.teams,
        max_calls_per_hour: settings.calls_per_hour,
        pid: std::process::id(),
        workers: settings.workers,
        budget_usd,
        max_loops: settings.max_loops,
        command: String::new(),
        max_time_ms: settings.max_time.map(|time| time.as_millis() as u64),
        plan: plan
            .map(|plan| project.relative(plan).display().to_string())
            .unwrap_or_default(),
        verify_command: run.verify_command().unwrap_or_default(),
        branch: git.branch().unwrap_or_default(),
        head: git.resolve("HEAD").unwrap_or_default(),
        carry: Box::new(previous.carry.clone()),
    };
    summary::opening(run, &start, payer);
    run.recorder.begin(&run.id, start).context("cannot start the run")?;
    if payer != Payer::Unknown {
        run.recorder.emit(PayerLearned { payer, budget_usd })?;
    }
    let mut names: Vec<_> = restored
        .iter()
        .map(|path| project.relative(path).display().to_string())
        .collect();
    names.extend(run.recorder.restore_logs()?.then(|| "the logs".to_owned()));
    if !names.is_empty() {
        let message = format!(
            "Put back what went missing before the last run was killed: {}",
            listing(&names, 10)
        );
        run.recorder.notice(Topic::Restored, message)?;
    }
    Ok(())
}

/// Nothing here may fail: a run that cannot record its end must still say how it ended.
pub fn end(run: &Run, conclusion: Conclusion, held: bool) -> Outcome {
    let Conclusion {
        mut ending,
        open,
        optional,
        blocked,
        context,
        accepted,
    } = conclusion;
    leftovers::end(&run.processes, &run.id, None);
    let stalled = ending.exit_reason == ExitReason::CircuitOpen;
    if (stalled || ending.exit_reason == ExitReason::Interrupted)
        && run.recorder.state(|state| state.carry.session.is_some())
    {
        let reason = if stalled {
            "the circuit breaker opened"
        } else {
            "the run was interrupted"
        };
        let _ = run.recorder.emit(SessionReset {
            reason: reason.to_owned(),
        });
    }
    match settings_guard::changes(&run.project) {
        _ if held => {}
        Ok(changes) if changes.is_empty() => settings_guard::disarm(&run.project),
        _ => drop(run.recorder.notice(
            Topic::Warning,
            ".hankrc changed during the run. The next run will ask about it.",
        )),
    }
    if !run.controls[0].messages().is_empty() {
        let _ = run.recorder.notice(
            Topic::Warning,
            "What you sent with --say has not been delivered. The next run will tell the agent.",
        );
    }
    let state = run.recorder.state(RunState::clone);
    let ended = RunEnded {
        ending: ending.clone(),
        loops: state.loop_count,
        cost_usd: state.cost_usd,
        idle_cost_usd: state.idle_cost_usd,
        tasks_closed: state.tasks_closed,
        head: Git::new(&run.project.root).resolve("HEAD").unwrap_or_default(),
        open,
        optional,
        blocked,
        context,
        accepted,
        ..Default::default()
    };
    match run.recorder.emit(ended.clone()).and_then(|()| run.recorder.flush()) {
        Ok(()) => backup::close(&run.project),
        Err(error) => ending = dispatcher::failure(&error),
    }
    housekeeping::write_status(run);
    run.controls[0].unpause();
    logs::prune(&run.project, run.settings.log_max_age, run.settings.log_max_bytes);
    summary::closing(
        run,
        &RunEnded {
            ending: ending.clone(),
            ..ended
        },
    );
    Outcome {
        ending,
        loops: state.loop_count,
        cost_usd: state.cost_usd,
    }
}
