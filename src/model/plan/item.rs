//! A task as it stands in a plan's file, with the marks that say its state.

use std::collections::HashMap;
use std::ops::Range;

use super::checks;
use super::splice::Splice;
use crate::model::task::{Task, TaskState};
use crate::model::text::digest;

#[derive(Clone, Debug, Default)]
pub struct Item {
    pub task: Task,
    pub marks: Vec<Mark>,
    /// Parts that are marked with the task, and are not tasks themselves.
    pub steps: Vec<Item>,
}

/// Who wrote a Markdown plan, where that changes how it is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Any,
    /// Claude Code's plan mode, which writes for one reader who works from the top, and seldom writes marks.
    PlanMode,
}

/// What a plan's file holds.
#[derive(Debug, Default)]
pub struct Reading {
    /// In the order of work.
    pub items: Vec<Item>,
    /// The format, and how it is worked through.
    pub format: String,
    pub is_document: bool,
}

#[derive(Clone, Debug)]
pub struct Mark {
    /// Empty where a mark would go.
    pub range: Range<usize>,
    pub spelling: Spelling,
    /// What to delete to be rid of it, where that can be done.
    pub whole: Option<Range<usize>>,
}

/// How a kind of mark says each state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spelling {
    pub open: &'static str,
    pub done: &'static str,
    pub blocked: &'static str,
}

impl Spelling {
    pub const fn new(open: &'static str, done: &'static str, blocked: &'static str) -> Self {
        Self { open, done, blocked }
    }
}

impl Mark {
    pub fn new(range: Range<usize>, spelling: Spelling) -> Self {
        Self {
            range,
            spelling,
            whole: None,
        }
    }

    pub fn missing(at: usize, spelling: Spelling) -> Self {
        Self::new(at..at, spelling)
    }

    pub fn within(self, whole: Range<usize>) -> Self {
        Self {
            whole: Some(whole),
            ..self
        }
    }

    pub fn set(&self, state: TaskState) -> Splice {
        let text = match state {
            TaskState::Open | TaskState::Optional => self.spelling.open,
            TaskState::Done => self.spelling.done,
            TaskState::Blocked => self.spelling.blocked,
        };
        Splice::replace(self.range.clone(), text)
    }
}

impl Item {
    pub fn into_task(self) -> Task {
        let open_steps = self.steps.iter().filter(|step| step.task.state == TaskState::Open);
        Task {
            open_steps: open_steps.count(),
            ..self.task
        }
    }

    /// Rewrites its own marks, and not those of its steps.
    pub fn set(&self, state: TaskState) -> impl Iterator<Item = Splice> {
        self.marks.iter().map(move |mark| mark.set(state))
    }
}

pub fn tasks(items: &[Item]) -> Vec<Task> {
    items.iter().map(|item| item.task.clone()).collect()
}

/// Hands out keys and line numbers, to tasks in the file's order.
#[derive(Default)]
pub struct Numbering {
    seen: HashMap<String, usize>,
    counted_to: usize,
    newlines: usize,
}

impl Numbering {
    pub fn key(&mut self, title: &str) -> String {
        let name = digest(checks::without_notes(title));
        let times = self.seen.entry(name.clone()).or_default();
        *times += 1;
        if *times == 1 { name } else { format!("{name}-{times}") }
    }

    pub fn line(&mut self, text: &str, at: usize) -> usize {
        let at = at.max(self.counted_to);
        self.newlines += memchr::memchr_iter(b'\n', &text.as_bytes()[self.counted_to..at]).count();
        self.counted_to = at;
        self.newlines + 1
    }
}
