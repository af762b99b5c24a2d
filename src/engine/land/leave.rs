//! Work that does not land: what is remembered of it, and where it waits.

use anyhow::{Context, Result};

use crate::engine::check::Assessment;
use crate::engine::record::TaskRecord;
use crate::engine::services::Services;
use crate::policy::scheduler::{Job, Kept, LandingResult, Setback};

/// Whatever work the task has done is on its branch by now. One that has done none keeps no branch and no base.
pub fn leave_on_branch(services: Services, mut record: TaskRecord) -> Result<Kept> {
    let branches = services.branches;
    if branches.tip(&record.branch).is_some_and(|tip| Some(tip) == record.base) {
        branches.delete(&record.branch)?;
    }
    if branches.tip(&record.branch).is_none() {
        services.records.forget(&record.key);
        branches.restore_first_try(&record.branch)?;
        record.base = None;
    } else {
        record.in_checkout = false;
        record.calling = false;
        record.came_back = false;
        services.records.save(&record)?;
    }
    Ok(kept_on_branch(services, &record))
}

pub fn kept_on_branch(services: Services, record: &TaskRecord) -> Kept {
    let branches = services.branches;
    if branches.tip(&record.branch).is_none() {
        return Kept::Nowhere;
    }
    let base = record
        .base
        .clone()
        .or_else(|| branches.fork_point("HEAD", &record.branch, None));
    Kept::OnBranch {
        branch: record.branch.clone(),
        base: base.unwrap_or_default(),
    }
}

/// The second try starts from the user's branch. Returns notes on what the first did, and on how that failed.
pub fn make_way_for_second_try(
    services: Services,
    first: Option<TaskRecord>,
    record: &mut TaskRecord,
) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    if let Some(branch) = services.branches.keep_first_try(&record.branch)? {
        notes.push(format!(
            "None of the first try's changes are here. You can read them on the branch `{branch}`."
        ));
    }
    if let Some(first) = first {
        notes.extend(
            first
                .failure
                .map(|failure| format!("This is how the first try ended.\n\n{failure}")),
        );
        // The first try may have added to the task in the plan, and must not instruct a reviewer that way.
        record.brief = first.brief;
        record.messages = first.messages;
    }
    Ok(notes)
}

/// The work was accepted, but the files have changed since, and now fail.
pub fn refuse_changed(
    services: Services,
    job: &Job,
    assessment: &Assessment,
    mut record: TaskRecord,
) -> Result<LandingResult> {
    let failed = assessment
        .failure
        .as_ref()
        .context("work that broke the suite has no failure")?;
    let loop_number = job.work.loop_number;
    services
        .context
        .recorder
        .emit_in(loop_number, failed.event(loop_number))?;
    record.claimed = false;
    record.failure = Some(failed.note());
    services.records.save(&record)?;
    Ok(LandingResult::Failed(Setback {
        signature: failed.failure.signature.clone(),
        note: failed.note(),
    }))
}
