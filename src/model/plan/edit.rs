//! Reads and edits a plan in either of its syntaxes. An edit is made for the text as it is now.

use anyhow::{Context, Result};

use super::item::{self, Dialect, Item, Reading};
use super::json::{self, Titled};
use super::outline::body;
use super::put_back::put_back;
use super::reopen::{outermost, undoing};
use super::splice::{Splice, apply_to_text};
use super::{append, reader};
use crate::model::task::{Task, TaskState};

#[derive(Clone, Debug, PartialEq)]
pub enum Syntax {
    Markdown(Dialect),
    /// With the tag that Task Master is switched to.
    Json(Option<String>),
}

impl Syntax {
    pub const MARKDOWN: Self = Self::Markdown(Dialect::Any);
    pub const PLAN_MODE: Self = Self::Markdown(Dialect::PlanMode);

    pub fn is_json(&self) -> bool {
        matches!(self, Self::Json(_))
    }

    /// `earlier` holds tasks that were read from an earlier version of the text.
    pub fn read(&self, text: &str, earlier: &[Task]) -> Result<Reading> {
        match self {
            Self::Markdown(dialect) => Ok(reader::read(text, earlier, *dialect)),
            Self::Json(_) if body(text).trim().is_empty() => Ok(Reading::default()),
            Self::Json(tag) => json::read(text, tag.as_deref(), Titled::Refused)?.context(
                "hank does not know this JSON. It reads `userStories`, a list of objects with `passes`, and Task \
                 Master's tasks.json. Use one of those, or write the tasks in Markdown as `- [ ] ...`.",
            ),
        }
    }

    /// Marks a task. Its open parts are done with it, and a task that is done no longer has its parts to do again.
    pub fn set_state(&self, text: &str, task: &Task, state: TaskState) -> Result<Vec<Splice>> {
        let items = self.read(text, std::slice::from_ref(task))?.items;
        let Some(index) = items.iter().position(|item| item.task.key == task.key) else {
            return Ok(Vec::new());
        };
        let itself = &items[index];
        if itself.task.state == state {
            return Ok(Vec::new());
        }
        let children = items[index + 1..]
            .iter()
            .take_while(|child| itself.task.span.contains(&child.task.span.start));
        let mut splices: Vec<_> = itself.set(state).collect();
        // Where only its steps can say that it is blocked, the first that is left to do says so.
        let mut to_block = state == TaskState::Blocked && itself.marks.is_empty();
        let steps = itself.steps.iter().map(|step| (step, true));
        for (part, is_step) in steps.chain(children.map(|child| (child, false))) {
            let new = match (itself.task.state, part.task.state) {
                (_, TaskState::Open) if state == TaskState::Done => TaskState::Done,
                (TaskState::Blocked | TaskState::Optional, own) if is_step && own == itself.task.state => state,
                (TaskState::Done, TaskState::Done) => TaskState::Open,
                (_, unchanged) => unchanged,
            };
            let new = if new == TaskState::Open && std::mem::take(&mut to_block) {
                TaskState::Blocked
            } else {
                new
            };
            if new != part.task.state {
                splices.extend(part.set(new));
            }
        }
        if state != TaskState::Done && itself.task.bare {
            splices.extend(self.keep_bare_tasks(text, &items, &splices)?);
        }
        Ok(splices)
    }

    /// Gives boxes to the tasks of a list that these splices leave without a `[DONE]`.
    fn keep_bare_tasks(&self, text: &str, items: &[Item], splices: &[Splice]) -> Result<Vec<Splice>> {
        let left = self.read(&apply_to_text(text, splices.to_vec()), &[])?.items;
        let lost = items
            .iter()
            .filter(|item| left.iter().all(|other| other.task.key != item.task.key));
        Ok(lost.flat_map(|item| item.set(item.task.state)).collect())
    }

    /// Ticks each parent that says nothing beyond its finished parts.
    pub fn tick_finished_parents(&self, text: &str, earlier: &[Task]) -> Result<Vec<Splice>> {
        let items = self.read(text, earlier)?.items;
        let parents = items.iter().filter(|item| item.task.is_finished_parent);
        Ok(parents.flat_map(|item| item.set(TaskState::Done)).collect())
    }

    /// Gives the tasks that had these keys `before`, and their parts, the marks and the places that they had then.
    pub fn reopen(&self, text: &str, keys: &[String], before: &str) -> Result<Vec<Splice>> {
        let old = self.read(before, &[])?.items;
        let new = self.read(text, &item::tasks(&old))?.items;
        let undoing = undoing(before, &old, &new, keys);
        let mut splices = match self {
            Self::Markdown(dialect) => put_back(
                text,
                &outermost([undoing.removed, undoing.removed_steps].concat()),
                before,
                *dialect,
            ),
            Self::Json(_) if undoing.removed.is_empty() => Vec::new(),
            Self::Json(tag) => {
                json::put_back(text, tag.as_deref(), &outermost(undoing.removed), before, &undoing.kept)?
            }
        };
        splices.extend(undoing.unticks);
        Ok(splices)
    }

    /// Adds open tasks after the others.
    pub fn add(&self, text: &str, heading: &str, titles: &[String]) -> Result<Vec<Splice>> {
        match self {
            Self::Markdown(_) => Ok(append::addition(text, heading, titles)),
            Self::Json(tag) => {
                let titles: Vec<_> = titles
                    .iter()
                    .map(|title| append::harmless(title))
                    .filter(|title| !title.is_empty())
                    .collect();
                json::addition(text, tag.as_deref(), heading, &titles)
            }
        }
    }
}
