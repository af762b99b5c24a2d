//! Changes a task's mark in the plan.

use anyhow::{Result, ensure};

use crate::model::file_edit::FileEdit;
use crate::model::task::TaskState;
use crate::report::plan::PlanChoice;
use crate::report::tasks::row::TaskRow;
use crate::sources::Source;
use crate::sources::hplan::Hplan;
use crate::sources::plan_file::PlanFile;
use crate::system::project::Project;

/// The plan must not be remote.
pub fn open(project: &Project, plan: &PlanChoice) -> Result<Box<dyn Source>> {
    if plan.source == "hplan" {
        return Ok(Box::new(Hplan::open(project, true)?));
    }
    let named = Some(project.root.join(&plan.file)).filter(|path| path.is_file());
    Ok(Box::new(PlanFile::open(project, named.as_deref(), true)?))
}

/// A task that was taken out of the plan when it was finished is put back first.
pub fn mark(source: &mut dyn Source, task: &TaskRow, state: TaskState) -> Result<Vec<FileEdit>> {
    let mut edits = Vec::new();
    let mut board = source.sync()?;
    if board.find(&task.key).is_none() {
        edits = source.add("Taken up again", std::slice::from_ref(&task.title))?;
        board = source.sync()?;
    }
    let by_title = || board.tasks.iter().rfind(|found| found.title == task.title);
    let found = board.find(&task.key).or_else(by_title);
    ensure!(
        found.is_some(),
        "task {} is no longer in the plan. Add it there again.",
        task.id
    );
    if let Some(found) = found.filter(|found| found.state != state) {
        edits.extend(source.mark(found, state)?);
    }
    Ok(edits)
}
