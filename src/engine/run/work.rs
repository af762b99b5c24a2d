//! Sets up the parts that work on tasks, runs them, and clears up after them.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::Timestamp;
use parking_lot::Mutex;

use super::resources::Resources;
use super::{edited_tests, recover, repository, uncounted};
use crate::config::Settings;
use crate::engine::check::Verifier;
use crate::engine::context::{Context, Marks};
use crate::engine::dispatcher::Dispatcher;
use crate::engine::failure::ending_of;
use crate::engine::land::{self, MergeQueue, Target};
use crate::engine::place::{Checkout, WorktreePlace, open_checkout};
use crate::engine::record::{Branches, TaskRecords};
use crate::engine::request::Mission;
use crate::engine::retry::Retries;
use crate::engine::services::Services;
use crate::engine::tasks::Tasks;
use crate::engine::user_work::UserWork;
use crate::engine::worker::{Caller, Messages, review_base_file};
use crate::engine::workspace::Workspace;
use crate::model::breaker::{Breaker, Circuit};
use crate::model::cost::Purpose;
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::{RunEnded, Topic};
use crate::model::session::Session;
use crate::model::state::RunState;
use crate::model::text::{digest, listing};
use crate::policy::circuit_breaker;
use crate::policy::ownership::Actor;
use crate::policy::scheduler::{Scheduler, Setup, how_to_add_work};
use crate::sources::{Closing, Source};
use crate::system::git::{Git, kept_folders};

/// How many files or tests of each kind the run's last event names.
const NAMES_KEPT: usize = 50;

/// How the checkout was before the first loop.
struct Before {
    head: Option<String>,
    branch: Option<String>,
    dirty: BTreeSet<String>,
}

pub fn work(
    resources: &Resources,
    source: Box<dyn Source>,
    previous: &RunState,
    upstream_news: &str,
) -> Result<RunEnded> {
    let context = &resources.context;
    let breaker = breaker_at_start(resources, previous)?;
    if context.mission.builds() && breaker.state == Circuit::Open {
        return Ok(circuit_breaker::ending(&breaker, &context.settings.breaker).into());
    }
    let services = Services {
        context,
        tasks: &Tasks::new(context, &resources.backup, source),
        verifier: &Verifier::new(context, previous),
        records: &TaskRecords::open(&context.project),
        branches: &Branches::open(&context.project)?,
    };
    let first = match context.mission {
        Mission::Build => recover::task_in_checkout(services, previous)?.map(|task| (Purpose::Build, task)),
        Mission::Goal(_) => {
            recover::task_in_checkout(services, previous)?;
            Some((Purpose::Plan, None))
        }
        Mission::Plan => Some((Purpose::Plan, None)),
        Mission::DryRun => Some((Purpose::DryRun, None)),
        Mission::Import(_) => Some((Purpose::Import, None)),
    };
    let workspace = open_checkout(context, Actor::User)?;
    if first.is_none() && is_already_complete(resources, services, &workspace, previous)? {
        let message = "Nothing has changed since the work was last found complete.";
        return Ok(Ending::new(ExitReason::NothingToDo, message, how_to_add_work(Closing::Checkbox)).into());
    }
    repository::check(context)?;
    uncounted::say_at_start(services)?;
    let before = prepare(context, &workspace)?;
    let user_work = UserWork::save(context, &workspace, previous)?;
    let setup = Setup {
        settings: context.settings.clone(),
        closing: services.tasks.closing,
        review: context.switches.review,
        watch: context.switches.watch,
        budget: resources.budget.clone(),
        deadline: resources.deadline,
        breaker,
        session: first_session(resources, previous),
        first,
    };
    let target = Target::new(workspace.git.clone(), before.branch.clone());
    let workers = 1..=context.settings.workers;
    let dispatcher = Dispatcher {
        services,
        caller: Caller {
            context,
            agents: &resources.agents,
            budget: &resources.budget,
            display: &resources.display,
            messages: Messages::new(context, &resources.controls),
            upstream_news,
        },
        controls: &resources.controls,
        backup: &resources.backup,
        checkout: Mutex::new(Checkout::new(services, workspace, user_work, &resources.backup)),
        worktrees: workers
            .map(|number| Mutex::new(WorktreePlace::new(services, &target, number)))
            .collect(),
        queue: Mutex::new(MergeQueue::new(services, &target)),
        retries: Retries::default(),
    };
    let mut outcome = dispatcher.run(Scheduler::new(setup));
    let mut checkout = dispatcher.checkout.into_inner();
    if let Err(error) =
        clear_up(resources, services).and_then(|()| describe(services, &mut checkout, &before, &mut outcome))
    {
        outcome.ending = ending_of(&error.context(format!("{}\nBut hank could not clear up", outcome.ending.message)));
        outcome.accepted = None;
    }
    uncounted::say_at_end(services, &mut outcome.ending);
    close_source(services, &mut outcome)?;
    outcome.context = context.mission.builds().then(|| breaker_context(resources));
    Ok(outcome)
}

fn breaker_at_start(resources: &Resources, previous: &RunState) -> Result<Breaker> {
    let context = &resources.context;
    let before = &previous.carry.breaker;
    if !context.mission.builds() {
        return Ok(before.clone());
    }
    let changed = previous.carry.context != Some(breaker_context(resources)) || has_retries(resources);
    let breaker = circuit_breaker::at_start(before, changed, &context.settings.breaker, Timestamp::now());
    for event in circuit_breaker::events(before, &breaker, 0) {
        context.recorder.emit(event)?;
    }
    Ok(breaker)
}

fn has_retries(resources: &Resources) -> bool {
    !resources.controls[0].retries().is_empty()
}

/// A digest of the plan, the settings and `HEAD`. When it changes, an open breaker allows a trial.
fn breaker_context(resources: &Resources) -> String {
    let context = &resources.context;
    let mut backup = resources.backup.lock();
    let _ = backup.refresh();
    let settings = Settings {
        verbose: false,
        ..context.settings.clone()
    };
    let head = Git::new(&context.project.root).resolve("HEAD");
    digest(format!("{} {settings:?} {head:?}", backup.fingerprint()))
}

/// Whether the gate has already passed for this very plan, prompt, specs, checks and tree.
fn is_already_complete(
    resources: &Resources,
    services: Services,
    workspace: &Workspace,
    previous: &RunState,
) -> Result<bool> {
    let Some(accepted) = previous
        .carry
        .accepted
        .as_ref()
        .filter(|_| services.tasks.closing == Closing::Checkbox)
    else {
        return Ok(false);
    };
    let counts = services.tasks.sync()?.board.counts().unwrap_or_default();
    let has_messages = resources.controls.iter().any(|control| !control.messages().is_empty());
    if has_messages
        || has_retries(resources)
        || counts.open + counts.blocked > 0
        || !workspace.ownership.left.is_empty()
    {
        return Ok(false);
    }
    let acceptance = |reviewed| land::acceptance(services, workspace, &resources.backup, reviewed);
    Ok(*accepted == acceptance(true)? || *accepted == acceptance(services.context.switches.review)?)
}

fn prepare(context: &Context, workspace: &Workspace) -> Result<Before> {
    if context.switches.review {
        let file = review_base_file(&context.project);
        let earlier = std::fs::read_to_string(&file)
            .ok()
            .filter(|base| workspace.git.is_ancestor(base, "HEAD"));
        fs_err::write(file, earlier.or(workspace.now.head.clone()).unwrap_or_default())?;
    }
    Ok(Before {
        head: workspace.now.head.clone(),
        branch: workspace.now.branch.clone(),
        dirty: workspace.ownership.users.clone(),
    })
}

fn first_session(resources: &Resources, previous: &RunState) -> Option<Session> {
    let context = &resources.context;
    let carried = previous.carry.session.clone();
    let Some(id) = &context.switches.resume else {
        return carried.filter(|_| context.mission == Mission::Build && context.settings.session_continuity);
    };
    // Its totals so far are not this run's to pay. Asking for it by name overrides its age and size.
    let env = context.child_env(Marks::default());
    let total = resources
        .agents
        .main
        .saved_total(&context.project.root, &env, id)
        .unwrap_or_default();
    Some(Session {
        id: id.clone(),
        total_cost_usd: total.cost_usd,
        total_tokens: total.tokens,
        last_used: Timestamp::now(),
        told: carried.filter(|session| session.id == *id).unwrap_or_default().told,
        ..Session::default()
    })
}

/// Removes the worktrees. Work that has not landed stays on its branch.
fn clear_up(resources: &Resources, services: Services) -> Result<()> {
    let context = services.context;
    services.verifier.store()?;
    if !context.mission.builds() {
        return Ok(());
    }
    context.end_all_leftovers();
    let cleared = recover::clear_worktrees(resources);
    let mut kept = services.branches.delete_empty()?;
    for record in services.records.all() {
        // The branch of an issue's pull request is its source's, and not among these.
        let has_branch = || {
            let name = format!("refs/heads/{}", record.branch);
            kept.contains(&record.branch) || Git::new(&context.project.root).resolve(&name).is_some()
        };
        if !record.in_checkout && record.landed.is_none() && !has_branch() {
            services.records.forget(&record.key);
        }
    }
    kept.retain(|branch| !context.recorder.state(|state| state.leftovers.names_branch(branch)));
    if !kept.is_empty() {
        let message = format!("Earlier work that has not landed is kept on {}.", listing(&kept, 10));
        context.recorder.notice(Topic::Warning, message)?;
    }
    let folders = kept_folders::all(&context.project);
    if !folders.is_empty() {
        let names = listing(folders.iter().map(|folder| folder.to_string_lossy()), 10);
        let message = format!("Work that no branch can hold, such as a nested repository, is kept in {names}");
        context.recorder.notice(Topic::Warning, message)?;
    }
    cleared
}

/// A run that leaves its source untold of something has not finished, and one that ends otherwise says so too.
fn close_source(services: Services, outcome: &mut RunEnded) -> Result<()> {
    let Err(error) = services.tasks.source().close() else {
        return Ok(());
    };
    let message = format!("{error:#}");
    if outcome.ending.exit_code == 0 {
        outcome.ending = ending_of(&error);
    } else if !outcome.ending.message.contains(&message) {
        services.context.recorder.notice(Topic::Warning, message)?;
    }
    Ok(())
}

/// Says how the run leaves the checkout.
fn describe(services: Services, checkout: &mut Checkout, before: &Before, outcome: &mut RunEnded) -> Result<()> {
    let Services { context, verifier, .. } = services;
    let Checkout {
        workspace, user_work, ..
    } = checkout;
    if context
        .recorder
        .state(|state| state.loop_count == 0 && state.tasks_closed == 0)
    {
        return user_work.report(workspace);
    }
    workspace.look(Actor::User)?;
    if workspace.now.branch != before.branch {
        let name = |branch: &Option<String>| branch.clone().unwrap_or_else(|| "a detached HEAD".to_owned());
        let message = format!(
            "The checkout went from {} to {} during the run.",
            name(&before.branch),
            name(&workspace.now.branch)
        );
        context.recorder.notice(Topic::Warning, message)?;
    }
    let appeared: Vec<_> = workspace.ownership.users.difference(&before.dirty).collect();
    if !appeared.is_empty() && (context.settings.workers > 1 || context.switches.pull_requests) {
        let names = listing(appeared, 10);
        let message = format!(
            "These changed in your checkout during the run, by your hand or a worker's, and are uncommitted: {names}"
        );
        context.recorder.notice(Topic::UserChanges, message)?;
    }
    outcome.uncommitted = workspace.uncommitted().into_iter().take(NAMES_KEPT).collect();
    if context.mission.builds() {
        describe_verdict(verifier, workspace, outcome);
    }
    let reported = user_work.report(workspace);
    if let Err(error) = reported.and_then(|()| edited_tests::report(services, workspace, before.head.as_deref())) {
        let message = format!("Cannot tell what became of your changes and tests: {error:#}");
        context.recorder.notice(Topic::Warning, message)?;
    }
    Ok(())
}

/// From what is known already. With workers, that may be only the merge queue's verdict on the same commit.
fn describe_verdict(verifier: &Verifier, workspace: &Workspace, outcome: &mut RunEnded) {
    let is_clean = workspace.ownership.users.is_empty() && workspace.ownership.left.is_empty();
    let of_commit = workspace.now.head.as_ref().and_then(|head| verifier.baseline_of(head));
    let tests = match (verifier.known(workspace, &verifier.start()), of_commit) {
        (Some(assessment), _) => {
            outcome.passes = assessment.verified();
            assessment.result.tests
        }
        (None, Some(landed)) if is_clean && landed.command.is_some() && !landed.result.failed => {
            outcome.passes = Some(true);
            landed.result.tests
        }
        (None, _) => return,
    };
    if outcome.passes == Some(true) {
        let failing = tests.iter().flat_map(|tests| tests.failed());
        outcome.known_failures = failing.take(NAMES_KEPT).collect();
    }
}
