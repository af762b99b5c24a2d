//! A tick in the plan is only a claim. These are the claims that do not stand, and those made for other tasks.

use anyhow::Result;

use crate::engine::check::Rerun;
use crate::engine::context::Marks;
use crate::engine::record::{Opinion, TaskRecord, Tick};
use crate::engine::services::Services;
use crate::engine::tasks::Edited;
use crate::engine::workspace::Workspace;
use crate::model::event::{TaskClosed, Topic};
use crate::model::proof::Proof;
use crate::model::text::listing;
use crate::policy::ownership::Actor;
use crate::policy::scheduler::Job;

pub fn undo_all(services: Services, workspace: &mut Workspace, record: &mut TaskRecord) -> Result<()> {
    undo(services, workspace, record, |_| true)
}

/// For work that stays unfinished in the checkout. The ticks of its parts stay with it, if there is any.
pub fn undo_claims(services: Services, workspace: &mut Workspace, record: &mut TaskRecord) -> Result<()> {
    let has_work = record.changed;
    undo(services, workspace, record, |tick| !(tick.is_part && has_work))
}

pub fn undo_others(services: Services, workspace: &mut Workspace, record: &mut TaskRecord) -> Result<()> {
    let others: Vec<_> = record.other_ticks().into_iter().map(|tick| tick.key.clone()).collect();
    undo(services, workspace, record, |tick| others.contains(&tick.key))
}

/// Other tasks close with the one in hand if a second opinion has cleared them and their own checks pass. The rest are
/// opened again. Returns the keys of those that close.
pub fn close_others(
    services: Services,
    job: &Job,
    workspace: &mut Workspace,
    record: &mut TaskRecord,
) -> Result<Vec<String>> {
    let is_cleared = job.task.is_some() && record.opinion == Opinion::Cleared;
    let mut closed = Vec::new();
    for tick in record.other_ticks().into_iter().filter(|_| is_cleared) {
        let failing = services
            .verifier
            .failing_check(workspace, &tick.checks, Rerun::Once, Marks::of(job))?;
        if failing.is_some() || closed.contains(&tick.key) {
            continue;
        }
        let event = TaskClosed {
            task: tick.title.clone(),
            key: tick.key.clone(),
            removed: tick.removed,
            proof: Some(Proof::Reviewed),
            doubts: record.doubts.clone(),
            ..TaskClosed::default()
        };
        services.context.recorder.emit_in(job.work.loop_number, event)?;
        closed.push(tick.key.clone());
    }
    for ticks in &mut record.ticks {
        ticks.tasks.retain(|tick| !closed.contains(&tick.key));
    }
    undo_others(services, workspace, record)?;
    Ok(closed)
}

fn undo(
    services: Services,
    workspace: &mut Workspace,
    record: &mut TaskRecord,
    which: impl Fn(&Tick) -> bool,
) -> Result<()> {
    let mut titles = Vec::new();
    let mut rounds = Vec::new();
    for ticks in record.ticks.iter_mut().rev() {
        let undone: Vec<_> = ticks.tasks.extract_if(.., |tick| which(tick)).collect();
        if !undone.is_empty() {
            titles.extend(
                undone
                    .iter()
                    .filter(|tick| !tick.is_part)
                    .map(|tick| tick.title.clone()),
            );
            let keys: Vec<_> = undone.into_iter().map(|tick| tick.key).collect();
            rounds.push((keys, ticks.before.clone()));
        }
    }
    record.ticks.retain(|ticks| !ticks.tasks.is_empty());
    let edited = services.tasks.edit("chore: reopen tasks that are not done", |source| {
        let mut edits = Vec::new();
        for (keys, before) in &rounds {
            edits.extend(source.reopen(keys, before)?);
        }
        Ok(edits)
    })?;
    if edited == Edited::No {
        return Ok(());
    }
    let head = workspace.now.head.clone();
    workspace.look(Actor::User)?;
    if workspace.now.head != head {
        record.hanks_commits.extend(workspace.now.head.clone());
    }
    record.plan = services.tasks.sync()?.texts;
    if titles.is_empty() {
        return Ok(());
    }
    let message = format!(
        "Opened again in the plan, as the work was not accepted: {}",
        listing(&titles, 10)
    );
    // The summary says what became of the task in hand.
    let topic = if titles.iter().all(|title| *title == record.title) {
        Topic::Info
    } else {
        Topic::Warning
    };
    services.context.recorder.notice(topic, message)
}
