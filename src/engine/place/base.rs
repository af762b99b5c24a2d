//! Finds out how things stand before a task starts, so that it is blamed only for what it breaks.

use anyhow::Result;

use crate::engine::check::{Rerun, scripts};
use crate::engine::context::Marks;
use crate::engine::record::TaskRecord;
use crate::engine::services::Services;
use crate::engine::workspace::Workspace;
use crate::model::text::listing;
use crate::policy::scheduler::Job;

/// The workspace holds the base. Returns a note for the agent if anything fails there.
pub fn verify(
    services: Services,
    job: &Job,
    workspace: &mut Workspace,
    record: &mut TaskRecord,
) -> Result<Option<String>> {
    let verifier = services.verifier;
    let marks = Marks::of(job);
    let (baseline, failed) = verifier.baseline(workspace, marks)?;
    verifier.refuse_unproven_command(failed.as_ref())?;
    record.checks_failed_at_base.clear();
    for check in &record.checks {
        if verifier
            .failing_check(workspace, std::slice::from_ref(check), Rerun::Never, marks)?
            .is_some()
        {
            record.checks_failed_at_base.push(check.clone());
        }
    }
    record.base.clone_from(&workspace.now.head);
    record.base_tree = workspace.fingerprint;
    record.baseline = baseline;
    scripts::remember(record, workspace);
    let known: Vec<_> = record
        .baseline
        .result
        .tests
        .iter()
        .flat_map(|tests| tests.failed())
        .collect();
    Ok(match failed {
        Some(failed) if job.task.is_none() => Some(failed.note()),
        Some(failed) => Some(format!(
            "## Verification already fails\n\nThis is from before your task. Mend it if it belongs to the task. \
             Whatever passes now must go on passing.\n\n{}.",
            failed.describe()
        )),
        None if known.is_empty() => None,
        None => Some(format!(
            "These tests failed before your task, and may go on failing: {}.",
            listing(&known, 20)
        )),
    })
}
