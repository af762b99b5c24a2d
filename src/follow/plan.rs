//! The plan as rows to show: phases with their progress, and the tasks around the work in hand.

use std::ops::Range;
use std::path::PathBuf;

use serde::Serialize;

use super::stamp::Stamp;
use super::{Job, TEXT_LIMIT};
use crate::model::task::{Board, Task, TaskState};
use crate::model::text::one_line;
use crate::sources::read_board;
use crate::system::project::plan_tree::PlanTree;
use crate::system::project::{PLAN_FILES, Project};

const TASKS_SHOWN: usize = 300;
const DEEPEST: usize = 6;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum PlanRow {
    /// A heading or an hplan phase. Optional tasks are not counted.
    Phase { title: String, done: usize, total: usize },
    Task {
        title: String,
        state: TaskState,
        active: bool,
        depth: usize,
    },
    /// Tasks left out of a long plan.
    Gap { tasks: usize },
}

#[derive(Default)]
pub struct Plan {
    stamp: Stamp,
    rows: Vec<PlanRow>,
    pub problem: Option<String>,
}

impl Plan {
    /// Whether a file that tasks may come from has changed since this was last asked.
    pub fn has_changed(&mut self, project: &Project, plan: &str) -> bool {
        let stamp = Stamp::of(candidates(project, project.root.join(plan)));
        std::mem::replace(&mut self.stamp, stamp) != self.stamp
    }

    pub fn read(&mut self, project: &Project, source: &str, plan: &str) {
        (self.rows, self.problem) = match read_board(project, source, plan) {
            Ok(board) => (rows(&board), None),
            Err(error) => (Vec::new(), Some(format!("{error:#}"))),
        };
    }

    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.stamp.folders()
    }

    /// With the tasks of these jobs marked.
    pub fn rows(&self, jobs: &[Job]) -> Vec<PlanRow> {
        let mut rows = self.rows.clone();
        for job in jobs {
            let in_hand = rows.iter_mut().find_map(|row| match row {
                PlanRow::Task {
                    title,
                    state: TaskState::Open,
                    active,
                    ..
                } if !*active => (*title == job.task).then_some(active),
                _ => None,
            });
            in_hand.into_iter().for_each(|active| *active = true);
        }
        rows
    }
}

/// Every file that tasks may come from.
fn candidates(project: &Project, named: PathBuf) -> impl Iterator<Item = PathBuf> {
    let phases = walkdir::WalkDir::new(PlanTree::at(&project.root).dir)
        .max_depth(3)
        .into_iter()
        .flatten();
    let files = PLAN_FILES.iter().map(|name| project.root.join(name)).chain([named]);
    files.chain(phases.map(walkdir::DirEntry::into_path))
}

fn rows(board: &Board) -> Vec<PlanRow> {
    let shown = window(&board.tasks);
    let gap = |tasks: usize| (tasks > 0).then_some(PlanRow::Gap { tasks });
    let mut rows = Vec::from_iter(gap(shown.start));
    let mut start = 0;
    for phase in board.tasks.chunk_by(|a, b| a.heading == b.heading) {
        let visible = shown.start.max(start)..shown.end.min(start + phase.len());
        start += phase.len();
        if !visible.is_empty() && !phase[0].heading.is_empty() {
            let in_state = |state| phase.iter().filter(|task| task.state == state).count();
            let (done, total) = (in_state(TaskState::Done), phase.len() - in_state(TaskState::Optional));
            rows.push(PlanRow::Phase {
                title: one_line(&phase[0].heading, TEXT_LIMIT),
                done,
                total,
            });
        }
        rows.extend(visible.map(|index| task_row(board, &board.tasks[index])));
    }
    rows.extend(gap(board.tasks.len() - shown.end));
    rows
}

/// Starts a little before the first open task, if the plan is too long to show whole.
fn window(tasks: &[Task]) -> Range<usize> {
    let first_open = tasks
        .iter()
        .position(|task| task.state == TaskState::Open)
        .unwrap_or(tasks.len());
    // Moving in steps keeps each closed task from shifting every row.
    let step = TASKS_SHOWN / 6;
    let end = tasks
        .len()
        .min((first_open / step).saturating_sub(1) * step + TASKS_SHOWN);
    end.saturating_sub(TASKS_SHOWN)..end
}

fn task_row(board: &Board, task: &Task) -> PlanRow {
    let depth = std::iter::successors(task.parent, |&parent| board.tasks[parent].parent)
        .take(DEEPEST)
        .count();
    PlanRow::Task {
        title: one_line(&task.title, TEXT_LIMIT),
        state: task.state,
        active: false,
        depth,
    }
}

/// Another project's rows, with its name on their phases.
pub fn under(name: &str, mut rows: Vec<PlanRow>) -> Vec<PlanRow> {
    for row in &mut rows {
        if let PlanRow::Phase { title, .. } = row {
            *title = format!("{name}: {title}");
        }
    }
    if rows.first().is_some_and(|row| !matches!(row, PlanRow::Phase { .. })) {
        rows.insert(
            0,
            PlanRow::Phase {
                title: name.to_owned(),
                done: 0,
                total: 0,
            },
        );
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_plan_is_shown_around_its_first_open_task_with_whole_phase_counts() {
        let task = |number: usize| Task {
            title: format!("Task {number}"),
            heading: format!("Phase {}", number / 1000),
            state: if number < 1500 {
                TaskState::Done
            } else {
                TaskState::Open
            },
            ..Task::default()
        };
        let rows = rows(&Board {
            tasks: (0..3000).map(task).collect(),
            counted: true,
        });
        let phase = PlanRow::Phase {
            title: "Phase 1".into(),
            done: 500,
            total: 1000,
        };
        assert_eq!(rows[..2], [PlanRow::Gap { tasks: 1450 }, phase]);
        assert_eq!(rows[TASKS_SHOWN + 2..], [PlanRow::Gap { tasks: 1250 }]);
    }
}
