//! Closes a task whose work has passed: tells its source, records it, and forgets its base.

use anyhow::Result;

use crate::engine::check::Passed;
use crate::engine::record::{Landed, TaskRecord};
use crate::engine::services::Services;
use crate::engine::tasks::{Edited, commit_message};
use crate::model::event::{Commit, TaskClosed};
use crate::model::proof::Proof;
use crate::model::task::Task;
use crate::policy::scheduler::{Job, title_of};
use crate::sources::Work;

pub struct Closed {
    /// `None` if there was no task, or its source did not take it as finished.
    pub key: Option<String>,
    pub edited_plan: bool,
}

pub fn proof_of(record: &TaskRecord, passed: &Passed) -> Proof {
    if !record.doubts.is_empty() {
        Proof::Reviewed
    } else if record
        .checks
        .iter()
        .any(|check| record.checks_failed_at_base.contains(check))
    {
        Proof::Checked
    } else if passed.is_tested() {
        Proof::Tested
    } else {
        Proof::Unverified
    }
}

pub fn close(
    services: Services,
    job: &Job,
    record: &TaskRecord,
    passed: &Passed,
    commits: Vec<Commit>,
) -> Result<Closed> {
    let work = Work {
        commits,
        verified: passed.command().map(|_| !passed.suite_fails()),
        proof: Some(proof_of(record, passed)),
        doubts: record.doubts.clone(),
        tests: passed.tests(),
        ..job.work.clone()
    };
    finish(services, job.task.as_ref(), record, work)
}

/// The last run was killed after the task had passed and landed.
pub fn close_after_kill(services: Services, record: &TaskRecord, landed: &Landed) -> Result<()> {
    let plan = services.tasks.sync()?;
    let task = plan.board.find(&record.key).cloned().or_else(|| record.task());
    if let Some(task) = &task {
        services.tasks.claim(task)?;
    }
    // Its tick may have been written and not committed. Made again, it is.
    services
        .tasks
        .source()
        .reopen(std::slice::from_ref(&record.key), &record.plan)?;
    let work = Work {
        commits: landed.commits.clone(),
        verified: record.baseline.command.as_ref().map(|_| true),
        proof: Some(landed.proof),
        doubts: record.doubts.clone(),
        ..Work::default()
    };
    finish(services, task.as_ref(), record, work).map(drop)
}

fn finish(services: Services, task: Option<&Task>, record: &TaskRecord, work: Work) -> Result<Closed> {
    let Services {
        context,
        tasks,
        records,
        branches,
        ..
    } = services;
    let failing = work.verified == Some(false);
    let mut closed = Closed {
        key: None,
        edited_plan: false,
    };
    if let Some(task) = task {
        tasks.drop_claim(&task.key);
        closed.edited_plan =
            tasks.edit(&commit_message("tick", task), |source| source.finish(task, &work))? == Edited::Yes;
        if tasks.source().is_finished(task) {
            closed.key = Some(task.key.clone());
            let event = TaskClosed {
                task: title_of(task),
                key: task.key.clone(),
                removed: record.own_tick().is_some_and(|tick| tick.removed),
                failing,
                proof: work.proof,
                commits: work.commits,
                doubts: work.doubts,
            };
            context.recorder.emit_in(work.loop_number, event)?;
        }
    }
    if record.in_checkout {
        branches.retire(&record.branch)?;
    }
    branches.delete(&record.branch)?;
    branches.retire_first_try(&record.branch)?;
    records.forget(&record.key);
    closed.edited_plan |= tasks.settle(!failing)? == Edited::Yes;
    Ok(closed)
}
