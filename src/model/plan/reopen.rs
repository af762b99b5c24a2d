//! Works out what undoes ticks and removals, going by an earlier version of the plan.

use super::item::{self, Item, Mark};
use super::line::DONE_NOTE;
use super::pairing::partners;
use super::splice::Splice;
use crate::model::task::{Task, TaskState};

#[derive(Default)]
pub struct Undoing<'a> {
    pub unticks: Vec<Splice>,
    pub removed: Vec<&'a Task>,
    pub removed_steps: Vec<&'a Task>,
    /// Where each task that is still there started, and where it starts now.
    pub kept: Vec<(usize, usize)>,
}

/// For the tasks that had these keys `before`, with their children and steps.
pub fn undoing<'a>(before: &str, old: &'a [Item], new: &[Item], keys: &[String]) -> Undoing<'a> {
    let mut undoing = Undoing::default();
    let mut wanted = vec![false; old.len()];
    for (index, (was, partner)) in old.iter().zip(pair(old, new)).enumerate() {
        wanted[index] = keys.contains(&was.task.key) || was.task.parent.is_some_and(|parent| wanted[parent]);
        undoing
            .kept
            .extend(partner.map(|now| (was.task.span.start, now.task.span.start)));
        if !wanted[index] || was.task.state == TaskState::Done {
            continue;
        }
        let Some(now) = partner else {
            undoing.removed.push(&was.task);
            continue;
        };
        undoing.unticks.extend(untick(before, was, now));
        for (step, partner) in was.steps.iter().zip(pair(&was.steps, &now.steps)) {
            match partner {
                _ if step.task.state == TaskState::Done => {}
                Some(now) => undoing.unticks.extend(untick(before, step, now)),
                None => undoing.removed_steps.push(&step.task),
            }
        }
    }
    undoing
}

/// In the file's order, without those that are nested in another.
pub fn outermost(mut tasks: Vec<&Task>) -> Vec<&Task> {
    tasks.sort_by_key(|task| task.span.start);
    tasks.dedup_by(|later, earlier| earlier.span.contains(&later.span.start));
    tasks
}

fn pair<'a>(old: &[Item], new: &'a [Item]) -> Vec<Option<&'a Item>> {
    let partners = partners(&item::tasks(old), &item::tasks(new));
    partners.into_iter().map(|partner| Some(&new[partner?])).collect()
}

/// Each mark says what it said before. One that was added goes.
fn untick(before: &str, was: &Item, now: &Item) -> Vec<Splice> {
    if now.task.state != TaskState::Done && now.steps.is_empty() {
        return Vec::new();
    }
    let is_written = |mark: &&Mark| !mark.range.is_empty();
    let mut old_marks: Vec<_> = was.marks.iter().filter(is_written).collect();
    let was_unmarked = old_marks.is_empty();
    let mut splices = Vec::new();
    for mark in now.marks.iter().filter(is_written) {
        let same = old_marks
            .iter()
            .position(|old| old.spelling.open.trim() == mark.spelling.open.trim());
        splices.push(match (same, &mark.whole) {
            (Some(same), _) => Splice::replace(mark.range.clone(), &before[old_marks.remove(same).range.clone()]),
            (None, Some(whole)) if was_unmarked || mark.spelling == DONE_NOTE => Splice::replace(whole.clone(), ""),
            (None, _) => mark.set(was.task.state),
        });
    }
    splices
}
