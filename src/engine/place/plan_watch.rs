//! Follows what an agent in the checkout does to the plan.

use std::collections::HashMap;

use anyhow::Result;

use super::interface::News;
use crate::engine::record::{TaskRecord, Tick, Ticks};
use crate::engine::tasks::Tasks;
use crate::model::task::{Board, Task};
use crate::policy::plan_change;
use crate::policy::scheduler::title_of;

/// Adds to `record` and `news` what has become of the plan since it was as `before`.
pub fn follow(tasks: &Tasks, before: &Board, record: &mut TaskRecord, news: &mut News) -> Result<()> {
    let after = tasks.sync()?;
    if after.texts == record.plan {
        return Ok(());
    }
    let change = plan_change::compare(before, &after.board);
    keep_checks(tasks, before, &after.board, &change.reworded)?;
    for (former_key, task) in change.reworded.iter().chain(&change.reworded_done) {
        tasks.note_rewording(former_key, task)?;
    }
    let tick = |task: &Task, removed| Tick {
        key: task.key.clone(),
        title: title_of(task),
        removed,
        is_part: before.is_part_of(task, &record.key),
        checks: tasks.checks_of(task),
    };
    let ticked = change.ticked.iter().map(|task| tick(task, false));
    let removed = change.vanished.iter().map(|task| tick(task, true));
    let steps = change.advanced.iter().map(|task| Tick {
        is_part: true,
        ..tick(task, false)
    });
    let is_own = |task: &Task| task.key == record.key || before.is_part_of(task, &record.key);
    news.advanced |= change.ticked.iter().chain(&change.advanced).any(is_own);
    let ticks = Ticks {
        tasks: ticked.chain(removed).chain(steps).collect(),
        before: std::mem::replace(&mut record.plan, after.texts),
    };
    if !ticks.tasks.is_empty() {
        record.ticks.push(ticks);
    }
    news.marked
        .extend(change.turned_optional.into_iter().chain(change.turned_blocked));
    news.reworded.extend(change.reworded);
    Ok(())
}

fn keep_checks(tasks: &Tasks, before: &Board, after: &Board, reworded: &HashMap<String, Task>) -> Result<()> {
    if before
        .tasks
        .iter()
        .chain(&after.tasks)
        .all(|task| task.checks.is_empty())
    {
        return Ok(());
    }
    let by_key: HashMap<_, _> = after.tasks.iter().map(|task| (&task.key, task)).collect();
    for old in &before.tasks {
        if let Some(new) = reworded.get(&old.key).or_else(|| by_key.get(&old.key).copied()) {
            tasks.keep_checks(old, new)?;
        }
    }
    Ok(())
}
