//! What the journal says of each task, folded from its events.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use jiff::Timestamp;

use crate::model::event::{CallCompleted, Commit, Event, LoopStarted, TaskBlocked, TaskClosed, TaskReworded};
use crate::model::proof::{Doubt, Proof};
use crate::model::record::Record;
use crate::model::state::identity;
use crate::model::text::one_line;
use crate::report::line::error_text;
use crate::report::spend::Cost;

/// Far more loops than are ever open at once.
const REMEMBERED_LOOPS: usize = 512;
const FAILURE_LIMIT: usize = 600;

/// The last thing that happened to a task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Latest {
    #[default]
    Unfinished,
    Landed,
    SetAside,
    Undone,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TaskHistory {
    /// Empty in records of format 1.
    pub key: String,
    pub title: String,
    pub issue_number: String,
    pub latest: Latest,
    /// It closed by vanishing from the plan.
    pub removed: bool,
    pub has_closed: bool,
    pub proof: Option<Proof>,
    pub doubts: Vec<Doubt>,
    /// What landed, oldest first.
    pub commits: Vec<Commit>,
    pub undo_commit: String,
    /// Where work that has not landed is kept, and why.
    pub branch: String,
    pub base: String,
    pub reason: String,
    /// The latest error, or what a second opinion last refused. Empty once it has landed.
    pub last_failure: String,
    pub pull_request: String,
    pub cost: Cost,
    pub calls_in_flight: u32,
    pub loops: u32,
    pub errors: u32,
    /// How often a second opinion has refused its work.
    pub refusals: u32,
    /// The runs that worked on it, oldest first.
    pub runs: Vec<String>,
    /// The plan file of the last of them.
    pub plan: String,
    pub updated_at: Timestamp,
    /// In format 1, only its loops and its landing name a task's commits.
    loop_commits: Vec<Commit>,
}

#[derive(Debug, Default)]
pub struct Histories {
    /// By [`identity`], in the order first met.
    tasks: IndexMap<String, TaskHistory>,
    /// The keys that tasks have gained by being reworded, each with the task's place.
    later_keys: HashMap<String, usize>,
    /// The task of each of the current run's latest loops, and of each worker's last.
    by_loop: BTreeMap<u32, Option<usize>>,
    by_worker: BTreeMap<u32, Option<usize>>,
    plan: String,
}

impl Histories {
    /// Whether [`Self::apply`] has any use for an event of this type.
    pub fn wants(kind: &str) -> bool {
        let others = [
            "session_start",
            "loop_start",
            "loop_complete",
            "call_start",
            "call_complete",
        ];
        let is_about_a_task = kind.starts_with("task_") && kind != "task_sync";
        is_about_a_task
            || others.contains(&kind)
            || ["error_detected", "second_opinion", "pull_request_opened"].contains(&kind)
    }

    pub fn all(&self) -> impl Iterator<Item = &TaskHistory> {
        self.tasks.values()
    }

    /// The place in [`Self::all`], and the history, of the task with this key or else this title.
    pub fn find(&self, title: &str, key: &str) -> Option<(usize, &TaskHistory)> {
        let by_title = || self.tasks.get_index_of(&identity(title, ""));
        let index = self.place_of(key).or_else(by_title)?;
        Some((index, &self.tasks[index]))
    }

    fn place_of(&self, name: &str) -> Option<usize> {
        let reworded = self.later_keys.get(name).copied();
        reworded.or_else(|| self.tasks.get_index_of(name))
    }

    /// The task of one of the current run's latest loops.
    pub fn of_loop(&self, number: u32) -> Option<&TaskHistory> {
        Some(&self.tasks[(*self.by_loop.get(&number)?)?])
    }

    pub fn apply(&mut self, record: &Record) {
        match &record.event {
            Event::RunStarted(start) => {
                self.by_loop.clear();
                self.by_worker.clear();
                self.plan.clone_from(&start.plan);
            }
            Event::LoopStarted(start) => self.start_loop(record, start),
            Event::TaskClosed(closed) => self.named(record, &closed.task, &closed.key).close(closed),
            Event::TaskBlocked(blocked) if !blocked.task.is_empty() => {
                self.named(record, &blocked.task, &blocked.key).set_aside(blocked);
            }
            Event::TaskReturned(returned) if !returned.task.is_empty() => {
                let task = self.named(record, &returned.task, &returned.key);
                task.branch.clone_from(&returned.branch);
                task.base.clear();
                task.reason.clone_from(&returned.reason);
            }
            Event::TaskUndone(undone) => {
                let task = self.named(record, &undone.task, &undone.key);
                task.latest = Latest::Undone;
                task.undo_commit.clone_from(&undone.commit);
            }
            Event::TaskReopened(reopened) => self.named(record, &reopened.task, &reopened.key).reopen(),
            Event::TaskReworded(reworded) => self.reword(reworded),
            Event::TaskLanded(landed) => {
                if let Some(task) = self.tasks.get_mut(&identity(&landed.task, "")) {
                    task.loop_commits.extend(landed.commits.iter().cloned());
                }
            }
            Event::PullRequestOpened(pull) => {
                if let Some(task) = self
                    .tasks
                    .values_mut()
                    .rfind(|task| task.issue_number == pull.issue_number)
                {
                    task.pull_request.clone_from(&pull.url);
                }
            }
            _ => self.apply_within_loop(record),
        }
    }

    fn apply_within_loop(&mut self, record: &Record) {
        let number = match &record.event {
            Event::ErrorDetected(error) if error.number > 0 => error.number,
            _ => record.loop_number,
        };
        let of_worker = || self.by_worker.get(&record.worker()?);
        let Some(&Some(index)) = self.by_loop.get(&number).or_else(of_worker) else {
            return;
        };
        let task = &mut self.tasks[index];
        match &record.event {
            Event::CallStarted(_) => task.calls_in_flight += 1,
            Event::CallCompleted(call) => task.complete_call(call),
            Event::ErrorDetected(error) => {
                task.errors += 1;
                task.last_failure = one_line(&error_text(&error.category, &error.message), FAILURE_LIMIT);
            }
            Event::SecondOpinionGiven(opinion) => {
                if let Some(findings) = opinion.findings.as_ref().filter(|findings| !findings.is_empty()) {
                    task.refusals += 1;
                    task.last_failure = one_line(
                        &format!("A second opinion found: {}", findings.join(" ")),
                        FAILURE_LIMIT,
                    );
                }
            }
            Event::LoopCompleted(done) if task.key.is_empty() => task.loop_commits.extend(done.commits.iter().cloned()),
            _ => {}
        }
    }

    fn start_loop(&mut self, record: &Record, start: &LoopStarted) {
        let mut index = None;
        if !start.task.is_empty() {
            let task = self.named(record, &start.task, &start.key);
            task.reopen();
            task.loops += 1;
            task.issue_number.clone_from(&start.issue_number);
            if task.runs.last() != Some(&record.run_id) {
                task.runs.push(record.run_id.clone());
            }
            index = self.place_of(&identity(&start.task, &start.key));
        }
        self.by_worker.insert(start.worker, index);
        self.by_loop.insert(start.number, index);
        if self.by_loop.len() > REMEMBERED_LOOPS {
            self.by_loop.pop_first();
        }
    }

    fn reword(&mut self, reworded: &TaskReworded) {
        if let Some(index) = self.place_of(&reworded.former_key) {
            self.later_keys.insert(reworded.key.clone(), index);
        }
    }

    /// A task that records of format 1 knew by its title alone keeps its past once it has a key.
    fn named(&mut self, record: &Record, title: &str, key: &str) -> &mut TaskHistory {
        let name = identity(title, key);
        let known = self.place_of(&name);
        if known.is_none()
            && let Some(index) = self.tasks.get_index_of(&identity(title, ""))
        {
            let _ = self.tasks.replace_index(index, name.clone());
        }
        let task = match known {
            Some(index) => &mut self.tasks[index],
            None => self.tasks.entry(name).or_default(),
        };
        key.clone_into(&mut task.key);
        title.clone_into(&mut task.title);
        task.plan.clone_from(&self.plan);
        task.updated_at = record.timestamp;
        task
    }
}

impl TaskHistory {
    fn close(&mut self, closed: &TaskClosed) {
        // Commits that were undone are no longer part of it.
        if !std::mem::take(&mut self.undo_commit).is_empty() {
            self.commits.clear();
        }
        let loop_commits = std::mem::take(&mut self.loop_commits);
        let own = if closed.commits.is_empty() {
            &loop_commits
        } else {
            &closed.commits
        };
        for commit in own {
            if self.commits.iter().all(|known| known.id != commit.id) {
                self.commits.push(commit.clone());
            }
        }
        self.latest = Latest::Landed;
        self.removed = closed.removed;
        self.has_closed = true;
        self.proof = closed.proof;
        self.doubts.clone_from(&closed.doubts);
        self.branch.clear();
        self.last_failure.clear();
        self.reason.clear();
    }

    fn set_aside(&mut self, blocked: &TaskBlocked) {
        self.latest = Latest::SetAside;
        self.branch.clone_from(&blocked.branch);
        self.base.clone_from(&blocked.base);
        self.reason.clone_from(&blocked.reason);
    }

    fn reopen(&mut self) {
        self.latest = Latest::Unfinished;
        self.reason.clear();
    }

    fn complete_call(&mut self, call: &CallCompleted) {
        self.calls_in_flight = self.calls_in_flight.saturating_sub(1);
        self.cost.cost_usd += call.cost_usd.unwrap_or_default();
        self.cost.unknown_cost_calls += u32::from(call.cost_usd.is_none());
    }
}
