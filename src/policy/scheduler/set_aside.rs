//! The tasks that this run has set aside, and how a run ends when only such tasks are left.

use std::collections::{HashMap, HashSet};

use super::command::title_of;
use super::input::Kept;
use crate::config::hankrc;
use crate::model::ending::{Ending, ExitReason, ONLY_BLOCKED_TASKS};
use crate::model::error_category::ErrorCategory;
use crate::model::event::{ErrorDetected, PermissionDenied, TaskBlocked};
use crate::model::task::{Board, Counts, Task, TaskState};
use crate::model::text::{count, listing, one_line};
use crate::model::work::{Closing, Work};
use crate::policy::failure::signature;
use crate::policy::schedule;

const TASKS_NAMED: usize = 10;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reason {
    pub text: String,
    /// The tool calls that were refused, if that is the reason.
    pub denials: Vec<PermissionDenied>,
    pub second_try: bool,
    /// Its source has been told, and says from now on whether it is blocked.
    pub source_knows: bool,
}

pub struct SetAsideTask {
    pub task: Task,
    pub reason: Reason,
    pub kept: Kept,
    pub work: Work,
}

#[derive(Default)]
pub struct SetAside(pub Vec<SetAsideTask>);

impl Reason {
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        Self {
            text,
            ..Self::default()
        }
    }

    pub fn denied(denials: &[PermissionDenied]) -> Self {
        Self {
            text: format!(
                "the agent made no progress, and was denied {}",
                describe_denials(denials)
            ),
            denials: denials.to_vec(),
            ..Self::default()
        }
    }

    /// A denial that stopped the work is an error, for the catalog.
    pub fn error(&self, number: u32) -> ErrorDetected {
        ErrorDetected {
            category: ErrorCategory::PermissionDenied.to_string(),
            signature: signature(&self.text),
            message: one_line(&self.text, 300),
            number,
            ..ErrorDetected::default()
        }
    }
}

impl SetAsideTask {
    pub fn event(&self) -> TaskBlocked {
        let mut event = TaskBlocked {
            task: title_of(&self.task),
            key: self.task.key.clone(),
            reason: self.reason.text.clone(),
            ..TaskBlocked::default()
        };
        if let Kept::OnBranch { branch, base } = &self.kept {
            event.branch.clone_from(branch);
            event.base.clone_from(base);
        }
        event
    }

    fn describe(&self) -> String {
        let line = format!("{}: {}", title_of(&self.task), self.reason.text);
        match &self.kept {
            Kept::OnBranch { branch, .. } => format!("{line} (its work is on {branch})"),
            _ => line,
        }
    }
}

impl SetAside {
    pub fn take(&mut self, key: &str) -> Option<SetAsideTask> {
        let index = self.0.iter().position(|aside| aside.task.key == key)?;
        Some(self.0.remove(index))
    }

    /// Of the tasks that are not to be handed out.
    pub fn keys(&self) -> HashSet<String> {
        self.0.iter().map(|aside| aside.task.key.clone()).collect()
    }

    /// Forgets the tasks that the user has since finished, or queued again at their source.
    pub fn follow(&mut self, board: &Board) {
        self.0
            .retain(|aside| match board.find(&aside.task.key).map(|task| task.state) {
                Some(TaskState::Done) => false,
                Some(TaskState::Open) => !aside.reason.source_knows,
                _ => true,
            });
    }

    /// A note added to its title does not bring a task back.
    pub fn follow_rewording(&mut self, reworded: &HashMap<String, Task>) {
        for aside in &mut self.0 {
            if let Some(task) = reworded.get(&aside.task.key) {
                aside.task = task.clone();
            }
        }
    }

    /// The board's tasks in this state, where one that is set aside counts as blocked.
    pub fn in_state<'a>(&self, board: &'a Board, wanted: TaskState) -> Vec<&'a Task> {
        let keys = self.keys();
        let state = |task: &Task| {
            let is_aside = task.state != TaskState::Done && !keys.is_empty() && keys.contains(&task.key);
            if is_aside { TaskState::Blocked } else { task.state }
        };
        board.tasks.iter().filter(|task| state(task) == wanted).collect()
    }

    pub fn counts(&self, board: &Board) -> Option<Counts> {
        board.counted.then(|| Counts {
            open: self.in_state(board, TaskState::Open).len(),
            done: self.in_state(board, TaskState::Done).len(),
            optional: self.in_state(board, TaskState::Optional).len(),
            blocked: self.in_state(board, TaskState::Blocked).len(),
        })
    }

    pub fn denials(&self) -> Vec<PermissionDenied> {
        self.0.iter().flat_map(|aside| aside.reason.denials.clone()).collect()
    }

    /// For a new session.
    pub fn note(&self) -> Option<String> {
        let latest: Vec<_> = self.0.iter().rev().take(5).map(SetAsideTask::describe).collect();
        (!latest.is_empty()).then(|| {
            format!(
                "hank set these tasks aside, and took their changes out of the project. Do not work on them or tick \
                 them:\n\n- {}",
                latest.join("\n- ")
            )
        })
    }

    /// For when no task can start, and none is in hand.
    pub fn ending(&self, board: &Board, closing: Closing, extra_tools: &[String]) -> Ending {
        let describe = |task: &&Task| match self.0.iter().find(|aside| aside.task.key == task.key) {
            Some(aside) => aside.describe(),
            None => title_of(task),
        };
        let blocked = self.in_state(board, TaskState::Blocked);
        let mut lines: Vec<_> = blocked.iter().take(TASKS_NAMED).map(describe).collect();
        if blocked.len() > TASKS_NAMED {
            lines.push(format!("and {} more", blocked.len() - TASKS_NAMED));
        }
        let waiting = self.in_state(board, TaskState::Open).len();
        if waiting > 0 && blocked.is_empty() {
            let why = schedule::check(board).err().map(|error| format!(": {error}"));
            lines.push(format!(
                "{} cannot start{}",
                count(waiting, "task"),
                why.unwrap_or_default()
            ));
        } else if waiting > 0 {
            lines.push(format!("and {} that must wait for them", count(waiting, "task")));
        }
        let message = format!("{ONLY_BLOCKED_TASKS}:\n  {}", lines.join("\n  "));
        let denials = self.denials();
        if !denials.is_empty() {
            return denial_ending(message, &denials, extra_tools);
        }
        let next = match closing {
            Closing::Checkbox => {
                "Answer each with `hank --retry TASK --say \"…\"`, or change the plan; then run `hank`."
            }
            _ => "Put each right, and take `hank:blocked` off those that have it; then run `hank`.",
        };
        Ending::new(ExitReason::Blocked, message, next)
    }
}

pub fn describe_denials(denials: &[PermissionDenied]) -> String {
    listing(
        denials
            .iter()
            .map(|denial| format!("{} `{}`", denial.tool, denial.input)),
        5,
    )
}

pub fn denial_ending(message: String, denials: &[PermissionDenied], extra_tools: &[String]) -> Ending {
    let otherwise = "No rule should allow that. Do it yourself or change the task, then run `hank`.";
    let next = allow_hint(denials, extra_tools).unwrap_or_else(|| otherwise.to_owned());
    Ending::new(ExitReason::PermissionDenied, message, next)
}

/// `None` if no rule would help. The line keeps the `present` rules, since a later assignment replaces an earlier one.
pub fn allow_hint(denials: &[PermissionDenied], present: &[String]) -> Option<String> {
    let mut missing: Vec<_> = denials.iter().map(|denial| denial.rule.clone()).collect();
    missing.retain(|rule| !rule.is_empty());
    if missing.is_empty() {
        return None;
    }
    missing.sort();
    missing.dedup();
    let line = hankrc::assignment("EXTRA_TOOLS", &[present, &missing].concat().join(","));
    Some(format!(
        "To allow it, add this line at the end of .hankrc, then run `hank`:\n  {line}\n"
    ))
}
