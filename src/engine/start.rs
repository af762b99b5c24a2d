//! What a run that works on tasks needs before its first loop, and after its last.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use super::context::Run;
use super::dispatcher::{self, breaker_context, open_breaker, record_breaker};
use super::lane::{Lane, Seat, open_checkout};
use super::lifecycle::Conclusion;
use super::prompt::read_main_prompt;
use super::user_changes::{self, UserChanges};
use super::verification::Red;
use super::workspace::Workspace;
use super::{Mission, Request, test_changes};
use crate::config::TaskSource;
use crate::model::cost::Purpose;
use crate::model::event::Topic;
use crate::model::state::{Circuit, RunState, Session};
use crate::model::text::listing;
use crate::policy::ownership::Actor;
use crate::policy::{circuit_breaker, schedule};
use crate::sources::Source;
use crate::sources::github::{Issues, Options};
use crate::sources::hplan::Hplan;
use crate::sources::plan_file::PlanFile;
use crate::system::git::{Git, exclude};
use crate::system::project::Project;

/// Refuses bad input before anything is changed. Returns the source that is in files: for GitHub, the plan that holds
/// the synced list.
pub fn check(project: &Project, request: &Request) -> Result<Box<dyn Source>> {
    let Request {
        mission,
        settings,
        switches,
    } = request;
    let from_github = settings.source == TaskSource::Github;
    ensure!(
        from_github || !switches.pull_requests && !switches.watch,
        "--pr and --watch go with `--source github`."
    );
    ensure!(
        settings.source != TaskSource::Hplan || switches.plan.is_none(),
        "--plan does not go with `--source hplan`."
    );
    let plans = matches!(mission, Mission::Plan | Mission::Goal(_) | Mission::Import(_));
    for planning in [plans, settings.plan_mode] {
        read_main_prompt(&project.hank_dir(), settings.prompt_file.as_deref(), planning, mission)?;
    }
    let mut source: Box<dyn Source> = match settings.source {
        TaskSource::Hplan => Box::new(Hplan::open(project, plans || settings.plan_mode)?),
        _ => Box::new(PlanFile::open(project, switches.plan.as_deref(), plans || from_github)?),
    };
    if mission.builds() {
        Git::new(&project.root).require_identity()?;
        if !from_github {
            let name = source
                .files()
                .first()
                .map(|file| project.relative(file).display().to_string());
            schedule::check(&source.sync()?).with_context(|| name.unwrap_or_default())?;
        }
    }
    Ok(source)
}

pub fn source(run: &Run, files: Box<dyn Source>) -> Result<Box<dyn Source>> {
    if run.settings.source != TaskSource::Github || matches!(run.mission, Mission::Import(_)) {
        return Ok(files);
    }
    let options = Options {
        plan: files.files().into_iter().next().unwrap_or_default(),
        read_only: !run.mission.builds(),
        pull_requests: run.switches.pull_requests,
        watch: run.switches.watch,
    };
    Ok(Box::new(Issues::open(
        &run.project,
        &run.settings,
        options,
        run.recorder.clone(),
        run.stop.clone(),
    )?))
}

pub fn work(run: &Run, source: Box<dyn Source>, previous: &RunState) -> Result<Conclusion> {
    let project = &run.project;
    let mut seat = Seat {
        purpose: first_purpose(&run.mission),
        ..Seat::default()
    };
    if run.mission.builds() {
        let changed = previous.carry.context != Some(breaker_context(run));
        seat.breaker = circuit_breaker::at_start(
            &previous.carry.breaker,
            changed,
            &run.settings.breaker,
            Timestamp::now(),
        );
        record_breaker(run, &seat.breaker, 0)?;
        if seat.breaker.state == Circuit::Open {
            return Ok(open_breaker(&seat.breaker, &run.settings.breaker).into());
        }
    }
    let workspace = open_checkout(run, Actor::User)?;
    warn_of_tracked_records(run)?;
    user_changes::recall(run, &workspace, previous)?;
    let user_changes = UserChanges::save(run, &workspace)?;
    let (start_head, start_branch) = (workspace.now.head.clone(), workspace.now.branch.clone());
    seat.session = first_session(run, previous);
    seat.base = if run.switches.review {
        review_base(project, &workspace)?
    } else {
        None
    };
    let green = previous.last_verification.as_ref().is_none_or(|last| last.passed);
    if seat.purpose == Purpose::Build {
        let failed = previous
            .carry
            .failed_verification
            .as_ref()
            .and_then(|failed| Red::recall(run, failed));
        seat.notes
            .extend(failed.map(|red| format!("This is how an earlier run ended.\n\n{}", red.note())));
        let left = Some(listing(&workspace.ownership.left, 10)).filter(|left| !left.is_empty());
        seat.notes.extend(
            left.map(|left| format!("An earlier loop left these uncommitted. Finish and commit them: {left}.")),
        );
    }

    let (conclusion, lane) = dispatcher::dispatch(run, source, Lane::in_checkout(workspace, seat), green);
    if let Some(mut workspace) = lane
        .and_then(|lane| lane.workspace)
        .filter(|_| run.recorder.state(|state| state.loop_count > 0))
    {
        if workspace.now.branch != start_branch {
            let name = |branch: &Option<String>| branch.clone().unwrap_or_else(|| "a detached HEAD".to_owned());
            let (from, to) = (name(&start_branch), name(&workspace.now.branch));
            let _ = run.recorder.notice(
                Topic::Warning,
                format!("The checkout went from {from} to {to} during the run."),
            );
        }
        let reported = user_changes
            .report(run, &mut workspace)
            .and_then(|()| test_changes::report(run, &workspace, start_head));
        if let Err(error) = reported {
            let _ = run.recorder.notice(
                Topic::Warning,
                format!("Cannot tell what became of your changes and tests: {error:#}"),
            );
        }
    }
    Ok(conclusion)
}

fn first_purpose(mission: &Mission) -> Purpose {
    match mission {
        Mission::Build => Purpose::Build,
        Mission::Plan | Mission::Goal(_) => Purpose::Plan,
        Mission::DryRun => Purpose::DryRun,
        Mission::Import(_) => Purpose::Import,
    }
}

fn first_session(run: &Run, previous: &RunState) -> Option<Session> {
    let carried = previous.carry.session.clone();
    let Some(id) = &run.switches.resume else {
        return carried.filter(|_| run.mission == Mission::Build && run.settings.session_continuity);
    };
    // Its totals so far are not this run's to pay. Asking for it by name overrides its age and size.
    let total = run
        .agent
        .saved_total(&run.project.root, &run.child_env(Default::default()), id)
        .unwrap_or_default();
    let told = carried
        .filter(|session| session.id == *id)
        .map(|session| session.told)
        .unwrap_or_default();
    let (total_cost_usd, total_tokens) = (total.cost_usd, total.tokens);
    Some(Session {
        id: id.clone(),
        total_cost_usd,
        total_tokens,
        last_used: Timestamp::now(),
        told,
        ..Session::default()
    })
}

/// Holds the commit after which nothing has passed a review, so that work from a run that ended early is not missed.
pub fn review_base_file(project: &Project) -> PathBuf {
    project.private_dir.join("review-base")
}

fn review_base(project: &Project, workspace: &Workspace) -> Result<Option<String>> {
    let earlier = std::fs::read_to_string(review_base_file(project)).ok();
    let base = earlier
        .filter(|base| workspace.git.is_ancestor(base, "HEAD"))
        .or(workspace.now.head.clone());
    fs_err::write(review_base_file(project), base.as_deref().unwrap_or_default())?;
    Ok(base)
}

fn warn_of_tracked_records(run: &Run) -> Result<()> {
    let tracked = exclude::tracked_records(&run.project)?.join(" ");
    if tracked.is_empty() {
        return Ok(());
    }
    run.recorder.notice(
        Topic::Warning,
        format!("git tracks hank's records. Untrack them with `git rm -r --cached {tracked}`."),
    )
}
