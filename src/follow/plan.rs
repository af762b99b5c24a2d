//! The plan as rows to show: phases with their progress, and the tasks around the work in hand.

use std::ops::Range;
use std::path::PathBuf;

use serde::Serialize;

use super::stamp::Stamp;
use crate::model::proof::Proof;
use crate::model::task::{Board, Task, TaskState};
use crate::model::text::one_line;
use crate::report::plan::PlanChoice;
use crate::report::tasks::row::{Standing, TaskRow};
use crate::system::project::plan_tree::PlanTree;
use crate::system::project::{PLAN_FILES, Project};

const TASKS_SHOWN: usize = 300;
const DEEPEST: usize = 6;
/// The most characters of a title or a step that a viewer is given.
pub const TEXT_LIMIT: usize = 300;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum PlanRow {
    /// A heading or an hplan phase. Optional tasks are not counted.
    Phase {
        title: String,
        done: usize,
        total: usize,
    },
    Task(ShownTask),
    /// Tasks left out of a long plan.
    Gap {
        tasks: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ShownTask {
    pub id: String,
    pub title: String,
    /// As `--status` counts it.
    pub state: TaskState,
    /// As `--tasks` has it, so far as the end of the journal tells.
    pub standing: Standing,
    pub proof: Option<Proof>,
    pub reason: String,
    pub active: bool,
    pub depth: usize,
}

#[derive(Default)]
pub struct Plan {
    stamp: Stamp,
    choice: PlanChoice,
    pub board: Board,
    pub problem: Option<String>,
}

impl Plan {
    /// Reads the plan again if a file that tasks may come from has changed, and says whether one has.
    pub fn refresh(&mut self, project: &Project, choice: &PlanChoice) -> bool {
        let stamp = Stamp::of(candidates(project, project.root.join(&choice.file)));
        if stamp == self.stamp && *choice == self.choice {
            return false;
        }
        self.stamp = stamp;
        self.choice = choice.clone();
        let read = choice.board(project);
        self.problem = read.as_ref().err().map(|error| format!("{error:#}"));
        self.board = read.unwrap_or_default();
        true
    }

    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.stamp.folders()
    }
}

impl ShownTask {
    pub fn of(row: &TaskRow) -> Self {
        let state = match row.state {
            Standing::Open | Standing::Working => TaskState::Open,
            Standing::Landed | Standing::Done => TaskState::Done,
            Standing::SetAside | Standing::Blocked | Standing::Undone => TaskState::Blocked,
            Standing::Optional => TaskState::Optional,
        };
        Self {
            id: one_line(&row.id, TEXT_LIMIT),
            title: one_line(&row.title, TEXT_LIMIT),
            state,
            standing: row.state,
            proof: row.proof,
            reason: one_line(row.reason.as_deref().unwrap_or_default(), TEXT_LIMIT),
            active: row.state == Standing::Working,
            depth: 0,
        }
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

/// `joined` has a row for each of the board's tasks.
pub fn rows(board: &Board, joined: &[TaskRow]) -> Vec<PlanRow> {
    let shown = window(&board.tasks);
    let gap = |tasks: usize| (tasks > 0).then_some(PlanRow::Gap { tasks });
    let mut rows = Vec::from_iter(gap(shown.start));
    let mut start = 0;
    for phase in board.tasks.chunk_by(|a, b| a.heading == b.heading) {
        let visible = shown.start.max(start)..shown.end.min(start + phase.len());
        start += phase.len();
        if !visible.is_empty() && !phase[0].heading.is_empty() {
            let in_state = |state| phase.iter().filter(|task| task.state == state).count();
            rows.push(PlanRow::Phase {
                title: one_line(&phase[0].heading, TEXT_LIMIT),
                done: in_state(TaskState::Done),
                total: phase.len() - in_state(TaskState::Optional),
            });
        }
        rows.extend(visible.map(|index| task_row(board, &board.tasks[index], &joined[index])));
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

fn task_row(board: &Board, task: &Task, row: &TaskRow) -> PlanRow {
    let depth = std::iter::successors(task.parent, |&parent| board.tasks[parent].parent)
        .take(DEEPEST)
        .count();
    PlanRow::Task(ShownTask {
        depth,
        ..ShownTask::of(row)
    })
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
        let board = Board {
            tasks: (0..3000).map(task).collect(),
            ..Board::default()
        };
        let joined: Vec<_> = board.tasks.iter().map(|task| TaskRow::in_plan(task, None)).collect();
        let rows = rows(&board, &joined);
        let phase = PlanRow::Phase {
            title: "Phase 1".into(),
            done: 500,
            total: 1000,
        };
        assert_eq!(rows[..2], [PlanRow::Gap { tasks: 1450 }, phase]);
        assert_eq!(rows[TASKS_SHOWN + 2..], [PlanRow::Gap { tasks: 1250 }]);
    }
}
