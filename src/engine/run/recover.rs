//! Clears up after a run that was killed: its processes, the cost of its last calls, its tasks and its worktrees.

use anyhow::{Context as _, Result};

use super::resources::Resources;
use crate::engine::context::Marks;
use crate::engine::land;
use crate::engine::place::{self, open_checkout, open_workspace};
use crate::engine::record::{TaskRecord, TaskRecords};
use crate::engine::services::Services;
use crate::engine::worker::{completion, cost_row};
use crate::model::cost::Purpose;
use crate::model::event::{CallCompleted, CallStarted, Event, Topic};
use crate::model::record::Record;
use crate::model::session::Session;
use crate::model::state::RunState;
use crate::model::task::{Task, TaskState};
use crate::policy::ownership::Actor;
use crate::sources::Closing;
use crate::system::files::lines::Backwards;
use crate::system::git::worktree::Worktree;
use crate::system::git::{Git, running};
use crate::system::process::leftovers;
use crate::system::process::table::ProcessTable;

/// More rows than there can be calls in flight.
const ROWS_CHECKED: usize = 100;
/// More events than there can be between a task's closing and a kill that leaves its record.
const EVENTS_CHECKED: usize = 1000;

/// Returns the last run's state, with its spend recorded under its own id.
pub fn recover(resources: &Resources) -> Result<RunState> {
    let context = &resources.context;
    let last = context.recorder.state(RunState::clone);
    if last.ending.is_none() && !last.run_id.is_empty() {
        // This also waits for the agent, which saves its cost as it goes.
        leftovers::end(&ProcessTable::default(), &last.run_id, None);
        let folders = [context.project.work_tree.clone(), Worktree::home(&context.project)];
        running::wait_for_bookkeeping(&folders, &context.stop);
        resources.agents.main.clean_up(&context.project.root);
        recover_ownership(resources, &last)?;
        for worker in last.workers.values() {
            if let Some(call) = &worker.call {
                recover_cost(resources, &last, worker.loop_number, call)?;
            }
        }
    }
    Ok(context.recorder.state(RunState::clone))
}

/// What a killed loop left uncommitted in the checkout is its agent's, but not what has been edited since.
fn recover_ownership(resources: &Resources, last: &RunState) -> Result<()> {
    let project = &resources.context.project;
    let was_building = TaskRecords::open(project)
        .in_checkout()
        .is_some_and(|record| record.calling);
    let was_planning = last
        .workers
        .values()
        .any(|worker| matches!(worker.purpose, Purpose::Plan | Purpose::Import));
    let Some(gone_at) = resources.last_run_gone_at.filter(|_| was_building || was_planning) else {
        return Ok(());
    };
    let mut workspace = open_checkout(&resources.context, Actor::Agent)?;
    let modified = |name: &String| {
        project
            .work_tree
            .join(name)
            .symlink_metadata()
            .and_then(|file| file.modified())
    };
    let mut edited_since = workspace.uncommitted();
    edited_since.retain(|name| modified(name).is_ok_and(|at| at > gone_at));
    workspace.disown(&edited_since).map(drop)
}

fn recover_cost(resources: &Resources, last: &RunState, loop_number: u32, call: &CallStarted) -> Result<()> {
    let env = resources.context.child_env(Marks::default());
    // A total that has not moved may be one that was never saved, so the cost is then unknown.
    let total = resources
        .agents
        .main
        .saved_total(&resources.context.project.root, &env, &call.session.id)
        .filter(|_| call.session.other_agent.is_none())
        .filter(|total| total.cost_usd > call.session.total_cost_usd);
    let mut row = cost_row(
        &last.run_id,
        loop_number,
        call,
        total.as_ref().map(|total| total.since(&call.session)),
    );
    // The kill may have come between the row and its event.
    let mut rows = Backwards::open(&resources.context.project.cost_log())?
        .take(ROWS_CHECKED)
        .flatten();
    let logged = rows.find_map(|(_, line)| {
        serde_json::from_slice::<serde_json::Value>(&line)
            .ok()
            .filter(|logged| logged["call_id"] == call.call_id.as_str())
    });
    match logged {
        Some(logged) => row.cost_usd = logged["cost_usd"].as_f64(),
        None => resources.context.recorder.log_cost(&row)?,
    }
    let carried = last
        .carry
        .session
        .as_ref()
        .filter(|session| session.id == call.session.id);
    let session = carried.zip(total).map(|(session, total)| Session {
        total_cost_usd: total.cost_usd,
        total_tokens: total.tokens,
        ..session.clone()
    });
    resources.context.recorder.emit_in(
        loop_number,
        CallCompleted {
            session,
            ..completion(&row, call.worker)
        },
    )
}

/// Removes every worktree of the project's, first leaving any work in it on its task's branch. One that cannot be
/// removed does not keep the others from going.
pub fn clear_worktrees(resources: &Resources) -> Result<()> {
    let context = &resources.context;
    let mut result = Ok(());
    for worktree in Worktree::existing(&context.project) {
        let folder = worktree.git.dir.display().to_string();
        resources.agents.main.clean_up(&worktree.root);
        let park = || {
            let workspace = open_workspace(&worktree, &context.plan_paths, Actor::Agent)?;
            place::park(context, &worktree, &workspace)
        };
        let parked = if worktree.holds_work() { park() } else { Ok(()) };
        let cleared = parked.and(worktree.remove(&context.project));
        result = result.and(cleared.with_context(|| format!("cannot clear away the worktree {folder}")));
    }
    result
}

/// Finishes the closings that an earlier run was cut off in. Returns the work that is still in hand in the checkout,
/// if there is any, with its task if it has one.
pub fn task_in_checkout(services: Services, previous: &RunState) -> Result<Option<Option<Task>>> {
    let Services {
        context,
        tasks,
        records,
        branches,
        ..
    } = services;
    for record in records.all() {
        let git = Git::new(&context.project.work_tree);
        if previous.ending.is_none() && has_closed(services, &record)? {
            branches.retire(&record.branch)?;
            records.forget(&record.key);
        } else if let Some(landed) = record
            .landed
            .as_ref()
            .filter(|landed| git.is_ancestor(&landed.top, "HEAD"))
        {
            land::close_after_kill(services, &record, landed)?;
        }
    }
    let Some(record) = records.in_checkout() else {
        tasks.settle(false)?;
        return Ok(None);
    };
    let listed = tasks.sync()?.board.find(&record.key).cloned();
    let is_open = listed.as_ref().is_some_and(|task| task.state == TaskState::Open);
    let may_be_agents_tick = tasks.closing == Closing::Checkbox && (record.calling || record.own_tick().is_some());
    let is_here = Git::new(&context.project.work_tree).branch() == record.users_branch;
    if is_here && tasks.closing != Closing::PullRequest && (record.key.is_empty() || is_open || may_be_agents_tick) {
        return Ok(Some(listed.or_else(|| record.task())));
    }
    // Since that run the user has finished the task, withdrawn it or gone to another branch, and its work is theirs.
    records.forget(&record.key);
    context
        .recorder
        .notice(Topic::Info, format!("No longer in hand: {}", record.name()))?;
    Ok(None)
}

/// Whether the journal has the task closed since its record was made.
fn has_closed(services: Services, record: &TaskRecord) -> Result<bool> {
    let lines = Backwards::open(&services.context.project.journal())?
        .take(EVENTS_CHECKED)
        .flatten();
    let mut events = lines.filter_map(|(_, line)| Record::parse(&line));
    Ok(events.any(|found| {
        // The journal counts in whole seconds.
        let is_later = found.run_id == record.run_id && found.timestamp.as_second() >= record.since.as_second();
        is_later && matches!(&found.event, Event::TaskClosed(closed) if closed.key == record.key)
    }))
}
