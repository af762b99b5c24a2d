//! A phased plan in hplan's format: an overview, and a checklist for each phase that it lists.

pub mod overview;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use self::overview::{Overview, Standing, Status};
use crate::model::plan::splice::{Splice, apply_to_text};
use crate::model::plan::{self, Syntax};
use crate::model::task::{Board, Task, TaskState};

pub const MAX_OVERVIEW_LINES: usize = 25;
pub const MAX_SPEC_LINES: usize = 60;

/// Whether an id names a folder directly inside `phases/`.
pub fn is_folder_name(id: &str) -> bool {
    !id.is_empty() && !id.starts_with('.') && !id.contains(['/', '\\']) && !id.contains(char::is_control)
}

#[derive(Clone, Debug, Default)]
pub struct Checklist {
    /// `None` if there is no such file.
    pub text: Option<String>,
    pub board: Board,
}

#[derive(Clone, Debug)]
pub struct Phases {
    pub overview: Overview,
    /// One for each phase of the overview.
    pub checklists: Vec<Checklist>,
}

impl Checklist {
    /// What was left open in a phase that was closed by force is optional.
    pub fn parse(text: Option<String>, standing: Standing) -> Self {
        let mut board = text.as_deref().map(plan::parse).unwrap_or_default();
        if standing.ticked && standing.forced {
            let left = board.tasks.iter_mut().filter(|task| task.state != TaskState::Done);
            left.for_each(|task| task.state = TaskState::Optional);
        }
        Self { text, board }
    }

    /// The items that keep the phase from being complete.
    pub fn unfinished(&self) -> impl Iterator<Item = &Task> {
        self.board.tasks.iter().filter(|task| task.is_unfinished())
    }

    pub fn is_open(&self) -> bool {
        self.unfinished().next().is_some()
    }

    /// Items done, and items in all but the optional ones.
    pub fn count(&self) -> (usize, usize) {
        let done = self.board.in_state(TaskState::Done).count();
        (done, done + self.unfinished().count())
    }
}

impl Phases {
    pub fn id(&self, phase: usize) -> &str {
        &self.overview.phases[phase].id
    }

    pub fn all(&self) -> std::ops::Range<usize> {
        0..self.checklists.len()
    }

    /// Ticked in the overview, with nothing left in its checklist.
    pub fn is_complete(&self, phase: usize) -> bool {
        self.overview.phases[phase].standing.ticked && !self.checklists[phase].is_open()
    }

    pub fn is_finished(&self) -> bool {
        !self.checklists.is_empty() && self.all().all(|phase| self.is_complete(phase))
    }

    /// The phase to work on: the current one, unless it is complete or unknown.
    pub fn active(&self) -> Option<usize> {
        self.from(self.overview.current().unwrap_or(0))
            .find(|&phase| !self.is_complete(phase))
    }

    /// Every phase, starting at this one and coming round to those before it.
    pub fn from(&self, phase: usize) -> impl Iterator<Item = usize> + use<> {
        (phase..self.checklists.len()).chain(0..phase)
    }

    /// The overview with the `closed` phases ticked, the `active` one current, and every tick and count true.
    pub fn settled(&self, closed: &[usize], active: Option<usize>) -> String {
        apply_to_text(&self.overview.text, self.settle(closed, active))
    }

    /// The edit that makes the overview [`Self::settled`].
    pub fn settle(&self, closed: &[usize], active: Option<usize>) -> Vec<Splice> {
        let closed: HashSet<_> = closed.iter().copied().collect();
        let standing = |phase: usize| {
            let (old, checklist) = (self.overview.phases[phase].standing, &self.checklists[phase]);
            let count = Some(checklist.count());
            if closed.contains(&phase) {
                let forced = checklist.is_open();
                Standing {
                    ticked: true,
                    status: Some(Status::Complete),
                    count: count.filter(|_| forced),
                    forced,
                }
            } else if active == Some(phase) && (checklist.board.counted || !old.ticked) {
                Standing {
                    ticked: false,
                    status: Some(Status::InProgress),
                    count,
                    forced: false,
                }
            } else if old.forced && old.ticked {
                old
            } else {
                let ticked = self.is_complete(phase);
                let status = old
                    .status
                    .map(|_| if ticked { Status::Complete } else { Status::Pending });
                Standing {
                    ticked,
                    status,
                    count: old.count.and(count),
                    forced: false,
                }
            }
        };
        self.overview.rewrite(
            &self.all().map(standing).collect::<Vec<_>>(),
            active.or(closed.into_iter().max()),
        )
    }

    /// Marks a phase that has no items, and so is itself a task.
    pub fn mark_whole(&self, phase: usize, state: TaskState) -> Vec<Splice> {
        let line = &self.overview.phases[phase];
        if line.task.state == state {
            return Vec::new();
        }
        match state {
            TaskState::Done => self.settle(&[phase], None),
            _ => Syntax::MARKDOWN
                .set_state(&self.overview.text, &line.task, state)
                .unwrap_or_default(),
        }
    }

    /// Every phase's items on one board, with all but the `active` phase's held. A phase that has no items yet is
    /// itself a task.
    pub fn board(&self, active: Option<usize>) -> Board {
        let mut tasks: Vec<Task> = Vec::new();
        let mut earlier_ids = HashSet::new();
        let mut first_stage = 0;
        for (phase, line) in self.overview.phases.iter().enumerate() {
            let checklist = &self.checklists[phase].board;
            let whole = [Task {
                title: format!("{}: {}", line.id, line.title)
                    .trim_end_matches([':', ' '])
                    .to_owned(),
                state: if line.standing.ticked {
                    TaskState::Done
                } else if line.task.state == TaskState::Blocked {
                    TaskState::Blocked
                } else {
                    TaskState::Open
                },
                checks: line.task.checks.clone(),
                stage: Some(0),
                ..Task::default()
            }];
            let items = if checklist.counted {
                &checklist.tasks[..]
            } else {
                &whole
            };
            // An id that an earlier phase has used too means this phase's own item here.
            let own_ids: HashSet<_> = items
                .iter()
                .filter_map(|item| Some(item.id.as_ref()?.to_lowercase()))
                .collect();
            let scoped = |id: &String| match id.to_lowercase() {
                lower if own_ids.contains(&lower) && earlier_ids.contains(&lower) => format!("{}/{id}", line.id),
                _ => id.clone(),
            };
            let offset = tasks.len();
            tasks.extend(items.iter().map(|item| Task {
                key: format!("{}/{}", line.id, item.key),
                parent: item.parent.map(|parent| parent + offset),
                stage: item.stage.map(|stage| stage + first_stage),
                heading: line.id.clone(),
                id: item.id.as_ref().map(scoped),
                after: item.after.iter().map(scoped).collect(),
                held: item.held || active != Some(phase),
                ..item.clone()
            }));
            first_stage += 1 + items.iter().filter_map(|item| item.stage).max().unwrap_or(0);
            earlier_ids.extend(own_ids);
        }
        Board {
            counted: !self.checklists.is_empty(),
            is_document: false,
            format: "phases in .plan/, one at a time".to_owned(),
            tasks,
        }
    }

    /// The phase of a task from [`Self::board`], and its key in that phase's checklist: empty for a whole phase.
    pub fn locate<'a>(&self, key: &'a str) -> Option<(usize, &'a str)> {
        let (id, key) = key.rsplit_once('/')?;
        Some((self.overview.position(id)?, key))
    }
}
