//! Opens or blocks a task at the user's word.

use anyhow::{Context, Result, ensure};

use super::{Closing, Source};
use crate::model::file_edit::FileEdit;
use crate::model::task::{Task, TaskState};
use crate::model::text::one_line;

/// A mark does not open a task that is blocked by its place in the plan.
pub fn require_open(source: &mut dyn Source, key: &str) -> Result<()> {
    let is_open = source
        .sync()?
        .find(key)
        .is_none_or(|task| task.state == TaskState::Open);
    ensure!(
        is_open || source.closing() != Closing::Checkbox,
        "it is blocked by the heading or the task that it is under. Move it in the plan, or retry that task"
    );
    Ok(())
}

/// A task that was taken out of the plan when it was finished is put back first.
pub fn mark(source: &mut dyn Source, key: &str, title: &str, state: TaskState) -> Result<Vec<FileEdit>> {
    if source.closing() != Closing::Checkbox {
        return mark_issue(source, key, state);
    }
    let mut edits = Vec::new();
    let mut board = source.sync()?;
    if board.find(key).is_none() {
        edits = source.add("Taken up again", &[title.to_owned()])?;
        board = source.sync()?;
    }
    let by_title = || board.tasks.iter().rfind(|task| task.title == title);
    let task = board.find(key).or_else(by_title);
    let task = task.context("it is no longer in the plan. Add it there again")?;
    if task.state != state {
        edits.extend(source.mark(task, state)?);
    }
    Ok(edits)
}

/// An issue that is closed or blocked is on no board.
fn mark_issue(source: &mut dyn Source, key: &str, state: TaskState) -> Result<Vec<FileEdit>> {
    let number = key.strip_prefix('#').and_then(|number| number.parse().ok());
    let task = Task {
        key: key.to_owned(),
        issue: Some(number.context("it is no issue, and this run works on issues")?),
        ..Task::default()
    };
    source.mark(&task, state)
}

/// The message of the commit that opens a task again.
pub fn reopening_message(title: &str) -> String {
    format!("chore: reopen \"{}\"", one_line(title, 50))
}
