//! Clears up after a run that was killed: its processes, the cost of its last calls, its unfinished work and its worktrees.

use anyhow::Result;

use super::call::{completion, cost_row};
use super::context::{Marks, Run};
use super::lane::{open_checkout, open_workspace};
use crate::model::event::{CallCompleted, CallStarted};
use crate::model::state::{RunState, Session};
use crate::policy::ownership::Actor;
use crate::system::files::lines::Backwards;
use crate::system::git::worktree::Worktree;
use crate::system::process::leftovers;
use crate::system::process::table::ProcessTable;
use crate::system::project::Project;
use crate::system::sandbox::placeholders;

/// More rows than there can be calls in flight.
const ROWS_CHECKED: usize = 100;

/// Returns the last run's state, with its spend recorded under its own id.
pub fn recover(run: &Run) -> Result<RunState> {
    let last = run.recorder.state(RunState::clone);
    if last.ending.is_none() && !last.run_id.is_empty() {
        // This also waits for the agent, which saves its cost as it goes.
        leftovers::end(&ProcessTable::default(), &last.run_id, None);
        placeholders::sweep(&run.project.root);
        placeholders::sweep_git_dir(&run.project);
        recover_ownership(run, &last)?;
        for worker in last.workers.values() {
            worker
                .call
                .iter()
                .try_for_each(|call| recover_cost(run, &last, worker.loop_number, call))?;
        }
    }
    clear_worktrees(&run.project, &run.plan_paths)?;
    Ok(run.recorder.state(RunState::clone))
}

/// What was left uncommitted when a loop was killed is its agent's, but not what has been edited since.
fn recover_ownership(run: &Run, last: &RunState) -> Result<()> {
    let in_checkout =
        !last.workers.is_empty() && last.start.workers == 1 && Worktree::existing(&run.project).is_empty();
    let Some(gone_at) = run.last_run_gone_at.filter(|_| in_checkout) else {
        return Ok(());
    };
    let mut workspace = open_checkout(run, Actor::Agent)?;
    let modified = |name: &String| {
        run.project
            .work_tree
            .join(name)
            .symlink_metadata()
            .and_then(|file| file.modified())
    };
    let mut edited_since = workspace.uncommitted();
    edited_since.retain(|name| modified(name).is_ok_and(|at| at > gone_at));
    workspace.disown(&edited_since).map(drop)
}

fn recover_cost(run: &Run, last: &RunState, loop_number: u32, call: &CallStarted) -> Result<()> {
    let env = run.child_env(Marks::default());
    // A total that has not moved may be one that was never saved, so the cost is then unknown.
    let total = run
        .agent
        .saved_total(&run.project.root, &env, &call.session.id)
        .filter(|total| total.cost_usd > call.session.total_cost_usd);
    let mut row = cost_row(
        &last.run_id,
        loop_number,
        call,
        total.as_ref().map(|total| total.since(&call.session)),
    );
    // The kill may have come between the row and its event.
    let mut rows = Backwards::open(&run.project.cost_log())?.take(ROWS_CHECKED).flatten();
    let logged = rows.find_map(|(_, line)| {
        serde_json::from_slice::<serde_json::Value>(&line)
            .ok()
            .filter(|logged| logged["call_id"] == call.call_id.as_str())
    });
    match logged {
        Some(logged) => row.cost_usd = logged["cost_usd"].as_f64(),
        None => run.recorder.log_cost(&row)?,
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
    run.recorder.emit_in(
        loop_number,
        CallCompleted {
            session,
            ..completion(&row, call.worker)
        },
    )
}

/// Removes every worktree of the project's, first leaving any work in it on its task's branch.
pub fn clear_worktrees(project: &Project, plan_paths: &[String]) -> Result<()> {
    for worktree in Worktree::existing(project) {
        placeholders::sweep(&worktree.root);
        placeholders::sweep_git_dir(project);
        if worktree.holds_work() {
            worktree.park(&open_workspace(&worktree, plan_paths, Actor::Agent)?.uncommitted())?;
        }
        worktree.remove(project)?;
    }
    Ok(())
}
