//! A task that a run left unfinished.

use serde::Serialize;

use crate::model::event::{TaskBlocked, TaskReturned};
use crate::model::text::one_line;
use crate::report::line::joined;
use crate::report::tasks::row::{key_or_guess, short_id};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LeftTask {
    pub id: String,
    pub key: String,
    /// Empty for work that had no task.
    pub task: String,
    pub reason: String,
    /// Empty if it had done no work.
    pub branch: String,
}

impl LeftTask {
    pub fn set_aside(event: &TaskBlocked) -> Self {
        Self::new(&event.key, &event.task, &event.reason, &event.branch)
    }

    pub fn not_landed(event: &TaskReturned) -> Self {
        Self::new(&event.key, &event.task, &event.reason, &event.branch)
    }

    fn new(key: &str, task: &str, reason: &str, branch: &str) -> Self {
        let key = key_or_guess(key, task);
        Self {
            id: short_id(&key),
            key,
            task: task.to_owned(),
            reason: reason.to_owned(),
            branch: branch.to_owned(),
        }
    }

    /// "Take payments: Which currency? (on hank/task-…)"
    pub fn text(&self) -> String {
        let name = if self.task.is_empty() {
            "Open-ended work"
        } else {
            &self.task
        };
        let about = joined(one_line(name, 120), &one_line(&self.reason, 600));
        if self.branch.is_empty() {
            about
        } else {
            format!("{about} (on {})", self.branch)
        }
    }
}
