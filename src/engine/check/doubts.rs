//! Finds the reasons, short of a failure, not to believe that a task is done.

use anyhow::Result;

use super::verdict::Assessment;
use super::verifier::Verifier;
use crate::engine::context::Marks;
use crate::engine::record::TaskRecord;
use crate::engine::workspace::Workspace;
use crate::model::proof::{Doubt, DoubtKind};
use crate::model::task::Task;
use crate::model::text::listing;

/// Those about what was claimed. Work without a task claims only whatever it changed.
pub fn about_claim(task: Option<&Task>, record: &TaskRecord, workspace: &mut Workspace) -> Vec<Doubt> {
    let Some(task) = task else { return Vec::new() };
    let mut doubts = Vec::new();
    if !task.may_change_nothing && !has_changed_content(record, workspace) {
        doubts.push(Doubt {
            kind: DoubtKind::NoChange,
            detail: "the task is claimed as done, but no file of the project changed".to_owned(),
        });
    }
    let others = record.other_ticks();
    if !others.is_empty() {
        let titles = listing(others.iter().map(|tick| &tick.title), 20);
        doubts.push(Doubt {
            kind: DoubtKind::OtherTasks,
            detail: format!("tasks that were not handed out were also ticked or removed: {titles}"),
        });
    }
    doubts
}

/// Those about the tests and the files, between the task's base and the workspace as it is.
pub fn about_work(
    _verifier: &Verifier,
    _record: &TaskRecord,
    _assessment: &Assessment,
    _workspace: &mut Workspace,
    _marks: Marks,
) -> Result<Vec<Doubt>> {
    Ok(Vec::new())
}

/// Committing what was already there, such as the user's own changes, is no change.
fn has_changed_content(record: &TaskRecord, workspace: &mut Workspace) -> bool {
    if !record.changed || record.base_tree == workspace.fingerprint {
        return false;
    }
    let committed = workspace.history_since(record.base.as_deref()).paths;
    committed.iter().any(|path| workspace.is_content(path))
}
