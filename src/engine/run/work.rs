//! Sets up the parts that work on tasks, and runs them.

use anyhow::Result;
use parking_lot::Mutex;

use super::carried_over::{breaker_at_start, breaker_context, first_session, is_already_complete};
use super::clear_up::{clear_up, close_source};
use super::describe::{Before, describe};
use super::resources::Resources;
use super::{recover, repository, uncounted};
use crate::engine::check::Verifier;
use crate::engine::context::Context;
use crate::engine::dispatcher::Dispatcher;
use crate::engine::failure::ending_of;
use crate::engine::land::{MergeQueue, Target};
use crate::engine::place::{Checkout, WorktreePlace, open_checkout};
use crate::engine::record::{Branches, TaskRecords};
use crate::engine::request::Mission;
use crate::engine::retry::Retries;
use crate::engine::services::Services;
use crate::engine::tasks::Tasks;
use crate::engine::user_work::UserWork;
use crate::engine::worker::{Caller, Messages, review_base_file};
use crate::engine::workspace::Workspace;
use crate::model::breaker::Circuit;
use crate::model::cost::Purpose;
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::RunEnded;
use crate::model::state::RunState;
use crate::model::task::Task;
use crate::policy::circuit_breaker;
use crate::policy::ownership::Actor;
use crate::policy::scheduler::{Scheduler, Setup, how_to_add_work};
use crate::sources::{Closing, Source};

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
    let first = first_work(services, previous)?;
    let workspace = open_checkout(context, Actor::User)?;
    if first.is_none() && is_already_complete(resources, services, &workspace, previous)? {
        let message = "Nothing has changed since the work was last found complete.";
        return Ok(Ending::new(ExitReason::NothingToDo, message, how_to_add_work(Closing::Checkbox)).into());
    }
    repository::check(context)?;
    uncounted::say_at_start(services)?;
    if context.switches.review {
        note_review_base(context, &workspace)?;
    }
    let before = Before::of(&workspace);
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
    let target = Target::new(workspace.git.clone(), workspace.now.branch.clone());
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

/// What to do in the checkout before any task is handed out.
fn first_work(services: Services, previous: &RunState) -> Result<Option<(Purpose, Option<Task>)>> {
    Ok(match services.context.mission {
        Mission::Build => recover::task_in_checkout(services, previous)?.map(|task| (Purpose::Build, task)),
        Mission::Goal(_) => {
            recover::task_in_checkout(services, previous)?;
            Some((Purpose::Plan, None))
        }
        Mission::Plan => Some((Purpose::Plan, None)),
        Mission::DryRun => Some((Purpose::DryRun, None)),
        Mission::Import(_) => Some((Purpose::Import, None)),
    })
}

/// Work that an earlier run left unreviewed is reviewed with this run's.
fn note_review_base(context: &Context, workspace: &Workspace) -> Result<()> {
    let file = review_base_file(&context.project);
    let earlier = std::fs::read_to_string(&file)
        .ok()
        .filter(|base| workspace.git.is_ancestor(base, "HEAD"));
    Ok(fs_err::write(
        file,
        earlier.or(workspace.now.head.clone()).unwrap_or_default(),
    )?)
}
