//! Carries out one step of a task.

use anyhow::Result;
use jiff::Timestamp;

use super::call::Caller;
use super::judge;
use crate::engine::context::Marks;
use crate::engine::land;
use crate::engine::place::Place;
use crate::engine::record::TaskRecord;
use crate::engine::services::Services;
use crate::model::event::PermissionDenied;
use crate::policy::scheduler::{Done, Job, Kept, Leaving, Step, TakeUp};
use crate::sources::Claim;
use crate::system::commands;

pub fn carry_out(services: Services, caller: &Caller, place: &mut dyn Place, job: &Job, step: Step) -> Result<Done> {
    Ok(match step {
        Step::TakeUp => Done::TakenUp(take_up(services, place, job)?),
        Step::Call(order) => Done::Called(Box::new(caller.call(services, place, job, *order)?)),
        Step::Judge(status) => Done::Judged(Box::new(judge::judge(services, place, job, &status)?)),
        Step::HandIn => Done::HandedIn(place.hand_in(job, services.records.get(job.key())?)?),
        Step::PutAway(leaving) => Done::PutAway(put_away(services, Some(place), job, &leaving)?),
    })
}

fn new_record(services: Services, job: &Job) -> TaskRecord {
    TaskRecord {
        key: job.key().to_owned(),
        title: job.title(),
        since: Timestamp::now(),
        run_id: services.context.id.clone(),
        branch: services
            .branches
            .name(job.key(), job.task.as_ref().map_or("", |task| &task.title)),
        checks: job
            .task
            .iter()
            .flat_map(|task| services.tasks.checks_of(task))
            .collect(),
        ..TaskRecord::default()
    }
}

fn take_up(services: Services, place: &mut dyn Place, job: &Job) -> Result<TakeUp> {
    let claim = match &job.task {
        Some(task) => services.tasks.claim(task)?,
        None => Claim::Ours,
    };
    if claim == Claim::Elsewhere {
        return Ok(TakeUp::Elsewhere);
    }
    let mut record = new_record(services, job);
    if let Some(denial) = forbidden_check(services, job, &record.checks) {
        return Ok(TakeUp::Forbidden(denial));
    }
    let notes = place.take_up(job, claim, &mut record)?;
    record.run_id.clone_from(&services.context.id);
    services.records.hold(&record);
    Ok(if record.unjudged {
        TakeUp::Unjudged(notes)
    } else {
        TakeUp::Ready(notes)
    })
}

/// A plan must not widen permissions: hank runs only those checks that the agent itself could.
fn forbidden_check(services: Services, job: &Job, checks: &[String]) -> Option<PermissionDenied> {
    let context = services.context;
    let root = &context.project.root;
    checks.iter().find_map(|check| {
        let refusal = commands::refusal(
            &context.rules(job.site),
            root,
            root,
            check,
            &context.child_env(Marks::of(job)),
        )?;
        Some(PermissionDenied {
            tool: "Bash".to_owned(),
            input: check.clone(),
            rule: refusal.rules.join(","),
        })
    })
}

/// `place` is `None` for a task that waits on its branch.
pub fn put_away(services: Services, place: Option<&mut dyn Place>, job: &Job, leaving: &Leaving) -> Result<Kept> {
    let record = services
        .records
        .find(job.key())
        .unwrap_or_else(|| new_record(services, job));
    let kept = match place {
        Some(place) => place.put_away(job, leaving, record),
        None if record.landed.is_some() => Ok(Kept::Nowhere),
        None => land::leave_on_branch(services, record),
    };
    if let Some(task) = job.task.as_ref().filter(|_| *leaving != Leaving::AwaitsSecondTry) {
        services.tasks.drop_claim(&task.key);
        match leaving {
            Leaving::GivenUp(reason) => {
                let reason = match &kept {
                    Ok(Kept::OnBranch { branch, .. }) => format!("{reason} (its work is on {branch})"),
                    _ => reason.clone(),
                };
                services.tasks.source().block(task, &job.work, &reason)?;
            }
            _ => services.tasks.source().release(task, &job.work)?,
        }
    }
    kept
}
