//! Joins a plan's tasks with their histories and with what the run is doing now.

use std::collections::HashSet;

use super::history::{Histories, TaskHistory};
use super::row::{Standing, TaskRow};
use crate::model::state::{RunState, identity};
use crate::model::task::{Board, TaskState};
use crate::report::plan::PlanChoice;
use crate::system::project::Project;
use crate::system::project::control::Control;

/// What is going on at this moment, which neither the plan nor a task's history says.
#[derive(Default)]
pub struct Present {
    /// By [`identity`].
    in_hand: HashSet<String>,
    /// The keys of tasks that `--retry` named, and that no run has taken up yet.
    retried: HashSet<String>,
}

impl Present {
    /// `running` is the state of the run that is going on, if one is.
    pub fn new(project: &Project, running: Option<&RunState>) -> Self {
        let mut in_hand = HashSet::new();
        if let Some(state) = running {
            in_hand.extend(state.workers.values().map(|worker| identity(&worker.task, &worker.key)));
            in_hand.extend(state.queued.iter().map(|queued| identity(&queued.task, &queued.key)));
        }
        Self {
            in_hand,
            retried: Control::of(project)
                .retries()
                .into_iter()
                .map(|request| request.key)
                .collect(),
        }
    }

    pub fn is_retried(&self, key: &str) -> bool {
        self.retried.contains(key)
    }

    fn apply_to(&self, row: &mut TaskRow, calls_in_flight: u32) {
        let by_title = || row.state == Standing::Open && self.in_hand.contains(&identity(&row.title, ""));
        if !self.in_hand.is_empty() && (self.in_hand.contains(&row.key) || by_title()) {
            row.state = Standing::Working;
            // A call that is going on has no cost yet, which is not the same as a cost that was lost.
            row.cost.unknown_cost_calls -= calls_in_flight;
        } else if self.is_retried(&row.key) {
            row.state = Standing::Open;
            row.proof = None;
            row.reason = None;
        }
    }
}

pub struct Joined {
    /// One for each of the board's tasks.
    pub in_plan: Vec<TaskRow>,
    /// The places of the histories that belong to one of them.
    matched: HashSet<usize>,
}

impl Joined {
    pub fn new(board: &Board, histories: &Histories, present: &Present) -> Self {
        let mut rows: Vec<TaskRow> = Vec::with_capacity(board.tasks.len());
        let mut matched = HashSet::new();
        let mut ids = HashSet::new();
        for task in &board.tasks {
            let found = histories.find(&task.title, &task.key);
            let history = found
                .filter(|(index, _)| matched.insert(*index))
                .map(|(_, history)| history);
            let mut row = TaskRow::in_plan(task, history);
            if let Some(id) = &task.id {
                row.id = id.trim_start_matches('#').to_owned();
            }
            if !ids.insert(row.id.to_lowercase()) {
                row.id.clone_from(&task.key);
            }
            if let Some(parent) = task.parent.and_then(|index| rows.get(index)) {
                row.parent = Some(parent.id.clone());
                // A part is ticked with its whole.
                if row.state == Standing::Done && parent.state == Standing::Landed {
                    row.state = Standing::Landed;
                    row.proof = parent.proof;
                } else if task.state == TaskState::Blocked && parent.state == Standing::Undone {
                    row.state = Standing::Undone;
                }
            }
            present.apply_to(&mut row, history.map_or(0, |history| history.calls_in_flight));
            rows.push(row);
        }
        Self { in_plan: rows, matched }
    }

    /// The tasks that only the journal knows, each with whether it still counts as one of this plan's.
    pub fn others(&self, histories: &Histories, present: &Present, plan: &PlanChoice) -> Vec<Other> {
        let unmatched = histories
            .all()
            .enumerate()
            .filter(|(index, _)| !self.matched.contains(index));
        let other = |(_, history): (usize, &TaskHistory)| {
            let mut row = TaskRow::from_journal(history);
            present.apply_to(&mut row, history.calls_in_flight);
            let is_listed = if plan.is_remote() {
                !history.issue_number.is_empty()
            } else {
                history.removed && history.plan == plan.file
            };
            Other { row, is_listed }
        };
        unmatched.map(other).collect()
    }
}

pub struct Other {
    pub row: TaskRow,
    pub is_listed: bool,
}
