//! Verifies what a loop left, and weighs the claim that its task is done.

use anyhow::Result;

use crate::engine::check::{Assessment, FailedCheck, Rerun, doubts};
use crate::engine::context::Marks;
use crate::engine::place::Place;
use crate::engine::record::{Opinion, TaskRecord};
use crate::engine::services::Services;
use crate::engine::workspace::Workspace;
use crate::model::event::DoubtRaised;
use crate::model::status_block::{Progress, StatusBlock};
use crate::model::task::{Task, TaskState};
use crate::model::text::one_line;
use crate::policy::blame::Standing;
use crate::policy::exit_gate::Veto;
use crate::policy::scheduler::{Claim, Job, Judgement, LoopError};
use crate::sources::Closing;

/// One loop's work, on its way to a judgement.
struct Case<'a> {
    services: Services<'a>,
    job: &'a Job,
    status: &'a StatusBlock,
    other_branches: Vec<String>,
    workspace: &'a mut Workspace,
    record: &'a mut TaskRecord,
    judgement: &'a mut Judgement,
}

pub fn judge(services: Services, place: &mut dyn Place, job: &Job, status: &StatusBlock) -> Result<Judgement> {
    let mut record = services.records.get(job.key())?;
    let news = place.news(status, &mut record)?;
    let mut judgement = Judgement {
        notes: news.notes,
        ticked: news.ticked && record.in_checkout,
        marked: news.marked.into_iter().map(|task| with_reason(task, status)).collect(),
        reworded: news.reworded,
        advanced: news.advanced,
        is_unchanged: !record.changed,
        ..Judgement::default()
    };
    let is_marked = judgement.marked.iter().any(|(task, _)| task.key == record.key);
    // Work that is about to be set aside needs no verdict.
    if job.task.is_none() || status.status != Progress::Blocked && !is_marked {
        record.claimed |= job.task.is_none() || news.ticked || status.claims_done();
        // A tick outlives a kill during verification. A claim in words alone would not.
        if status.claims_done() && !news.ticked {
            services.records.save(&record)?;
        }
        let mut case = Case {
            services,
            job,
            status,
            other_branches: news.other_branches,
            workspace: place.workspace()?,
            record: &mut record,
            judgement: &mut judgement,
        };
        let weighed = case.weigh();
        services.records.hold(&record);
        place.after_checks()?;
        weighed?;
    }
    record.unjudged = false;
    record.claimed = matches!(judgement.claim, Claim::Accepted | Claim::Doubted);
    record.tree = place.workspace()?.fingerprint;
    services.records.save(&record)?;
    if let Some(task) = job
        .task
        .as_ref()
        .filter(|_| !record.claimed && status.status != Progress::Blocked)
    {
        let mut work = job.work.clone();
        work.verified = judgement.verified;
        services.tasks.report(task, &work)?;
    }
    Ok(judgement)
}

fn with_reason(task: Task, status: &StatusBlock) -> (Task, String) {
    let reason = match task.state {
        TaskState::Optional => "it was marked optional during a loop",
        _ if status.recommendation.is_empty() => "it was marked blocked during a loop",
        _ => &status.recommendation,
    };
    (task, reason.to_owned())
}

impl Case<'_> {
    fn weigh(&mut self) -> Result<()> {
        let verifier = self.services.verifier;
        let marks = Marks::of(self.job);
        // A failure that the agent has seen too is no accident.
        let rerun = if self.status.tests_failing {
            Rerun::Never
        } else {
            Rerun::Once
        };
        let is_news = verifier.is_news(self.workspace) || self.record.claimed;
        let assessment = verifier.assess(self.workspace, &self.record.baseline, rerun, marks)?;
        self.judgement.verified = assessment.verified();
        self.record.failure = None;
        let mut vetoes = Vec::new();
        if let Some(failed) = &assessment.failure {
            if is_news {
                self.record_error(failed, assessment.standing())?;
            }
            if self.holds_up_the_task(assessment.standing()) {
                self.tell_agent(failed);
                vetoes.push(Veto::VerificationFailed);
            }
        }
        if !self.record.claimed {
            return Ok(());
        }
        vetoes.extend(self.other_vetoes(&assessment));
        if vetoes.is_empty()
            && let Some(failed) = verifier.failing_check(self.workspace, &self.record.checks, rerun, marks)?
        {
            self.record_error(&failed, Standing::Broken)?;
            self.tell_agent(&failed);
            vetoes.push(Veto::CheckFailed(failed.command));
        }
        self.judgement.claim = if vetoes.is_empty() {
            self.look_for_doubts(&assessment)?
        } else {
            Claim::Refused(vetoes)
        };
        Ok(())
    }

    /// With nothing to go by, a box may be ticked, but an issue is not closed nor a pull request opened.
    fn holds_up_the_task(&self, standing: Standing) -> bool {
        let is_only_a_reply = |task: &Task| task.may_change_nothing && !self.record.changed;
        let is_issue = self.services.tasks.closing != Closing::Checkbox
            && self.job.task.as_ref().is_some_and(|task| !is_only_a_reply(task));
        standing == Standing::Broken || standing == Standing::CannotTell && is_issue
    }

    fn record_error(&mut self, failed: &FailedCheck, standing: Standing) -> Result<()> {
        let loop_number = self.job.work.loop_number;
        self.services
            .context
            .recorder
            .emit_in(loop_number, failed.event(loop_number))?;
        // What failed at its base too does not count against a task.
        if self.job.task.is_none() || standing != Standing::FailsAsBefore {
            self.judgement.error = Some(LoopError {
                message: one_line(&failed.failure.headline, 300),
                signature: failed.failure.signature.clone(),
            });
        }
        Ok(())
    }

    fn tell_agent(&mut self, failed: &FailedCheck) {
        self.record.failure = Some(failed.note());
        self.judgement.notes.push(failed.note());
    }

    fn other_vetoes(&self, assessment: &Assessment) -> Vec<Veto> {
        let uncommitted = self.workspace.uncommitted();
        let vetoes = [
            (assessment.command.is_none() && self.status.tests_failing).then_some(Veto::TestsReportedFailing),
            (!uncommitted.is_empty()).then_some(Veto::Uncommitted(uncommitted)),
            self.workspace.unfinished().map(Veto::Unfinished),
            (!self.other_branches.is_empty()).then(|| Veto::OtherBranches(self.other_branches.clone())),
            self.objection().map(Veto::Objection),
        ];
        vetoes.into_iter().flatten().collect()
    }

    /// Only an agent that works on what the source will read, or publish, can put that right.
    fn objection(&self) -> Option<String> {
        let tasks = self.services.tasks;
        if !self.record.in_checkout && tasks.closing != Closing::PullRequest {
            return None;
        }
        tasks.source().objection(self.job.task.as_ref()?)
    }

    fn look_for_doubts(&mut self, assessment: &Assessment) -> Result<Claim> {
        let mut found = doubts::about_claim(self.job.task.as_ref(), self.record, self.workspace);
        if self.record.changed || !self.record.written.is_empty() {
            let marks = Marks::of(self.job);
            found.extend(doubts::about_work(
                self.services.verifier,
                self.record,
                assessment,
                self.workspace,
                marks,
            )?);
        }
        let is_cleared =
            self.record.opinion == Opinion::Cleared && found.iter().all(|doubt| self.record.doubts.contains(doubt));
        if is_cleared {
            return Ok(Claim::Accepted);
        }
        self.record.opinion = Opinion::NotAsked;
        self.record.doubts = found;
        for doubt in &self.record.doubts {
            let raised = DoubtRaised {
                task: self.job.title(),
                key: self.record.key.clone(),
                kind: doubt.kind.to_string(),
                detail: one_line(&doubt.detail, 1000),
            };
            self.services
                .context
                .recorder
                .emit_in(self.job.work.loop_number, raised)?;
        }
        Ok(if self.record.doubts.is_empty() {
            Claim::Accepted
        } else {
            Claim::Doubted
        })
    }
}
