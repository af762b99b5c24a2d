//! A lane's share of one loop: call the agent, retry if need be, ask git what changed, and verify.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::Timestamp;

use super::allowance::Grant;
use super::call::Called;
use super::context::Run;
use super::lane::Lane;
use super::prompt::Assignment;
use super::verification::Verdict;
use super::workspace::Change;
use crate::agent::Reply;
use crate::model::cost::Purpose;
use crate::model::ending::Ending;
use crate::model::error_category::ErrorCategory;
use crate::model::event::{Commit, ErrorDetected, PermissionDenied, RetryTriggered, Topic, WaitStarted};
use crate::model::status_block::{Progress, StatusBlock};
use crate::model::text::{listing, one_line};
use crate::policy::failure::signature;
use crate::policy::ownership::Actor;
use crate::policy::retry::{self, Fault, Response, Situation, later};
use crate::system::process::stop::Stopped;

/// The facts of a finished loop, for the dispatcher to judge.
#[derive(Default)]
pub struct Attempt {
    pub status: StatusBlock,
    pub has_status: bool,
    pub closing_prose: String,
    pub structured: Option<serde_json::Value>,
    pub fault: Option<Fault>,
    /// The fault ends the run.
    pub halt: Option<Ending>,
    /// The run was stopped before the work could be checked, so no verdict may rest on it.
    pub cut_short: bool,
    /// What went wrong, as the last error event has it.
    pub error: Option<ErrorDetected>,
    pub denials: Vec<PermissionDenied>,
    pub change: Change,
    pub commits: Vec<Commit>,
    /// Project content that the loop changed, committed or not.
    pub files: BTreeSet<String>,
    pub verdict: Option<Verdict>,
}

impl Attempt {
    /// `None` if the tree has no verdict.
    pub fn verified(&self) -> Option<bool> {
        self.verdict.as_ref().map(|verdict| verdict.red().is_none())
    }

    pub fn blocked(&self) -> bool {
        self.status.status == Progress::Blocked
    }
}

impl Lane {
    /// Makes one call. `None` means that the loop stays open for another.
    pub fn attempt(&mut self, run: &Run, assignment: &Assignment, grant: Grant) -> Result<Option<Attempt>> {
        self.prepare(run)?;
        let called = self.call(run, assignment, grant);
        self.put_back_missing(run, !called.as_ref().is_ok_and(|called| called.fault.is_none()))?;
        let called = called?;
        let mut attempt = Attempt {
            fault: called.fault,
            ..Attempt::default()
        };
        if let Some(fault) = called.fault {
            let message = called.message.clone();
            attempt.error = fault
                .category()
                .map(|category| self.note_error(run, category, &message, signature(&message)))
                .transpose()?;
            match self.respond(run, fault, &called, &message)? {
                Response::Retry { .. } | Response::AwaitReset { .. } => {
                    // The wait may last hours, and what changes during it is the user's.
                    self.inspect(run)?;
                    self.outdated = true;
                    return Ok(None);
                }
                Response::Halt(ending) => attempt.halt = Some(ending),
                Response::Conclude => {}
            }
        }
        attempt.denials = self.note_denials(run, &called.transcript)?;
        let Reply {
            status,
            closing_prose,
            findings,
            ..
        } = called.transcript;
        let attempt = Attempt {
            has_status: status.is_some(),
            status: status.unwrap_or_default(),
            closing_prose,
            structured: findings.map(|findings| serde_json::json!({"findings": findings})),
            ..attempt
        };
        self.conclude(run, attempt).map(Some)
    }

    /// Adds what git and the verify command say to what the call did.
    pub fn conclude(&mut self, run: &Run, mut attempt: Attempt) -> Result<Attempt> {
        if self.outdated {
            self.prepare(run)?;
        }
        self.inspect(run)?;
        let (change, history) = self
            .seat
            .open_loop
            .as_mut()
            .map(|open| std::mem::take(&mut open.done))
            .unwrap_or_default();
        (attempt.change, attempt.commits) = (change, history.commits);
        attempt.cut_short |= run.stop.ending().is_some();
        let Some(workspace) = &mut self.workspace else {
            return Ok(attempt);
        };
        let changed = history.paths.into_iter().chain(attempt.change.paths.iter().cloned());
        attempt.files = changed.filter(|path| workspace.is_content(path)).collect();
        let disowned = workspace.disown(&attempt.status.not_mine)?;
        if !disowned.is_empty() {
            let message = format!(
                "Left uncommitted, as the agent says they are not its work: {}",
                listing(&disowned, 10)
            );
            run.recorder.notice(Topic::UserChanges, message)?;
        }
        if self.seat.purpose != Purpose::Build || attempt.cut_short {
            return Ok(attempt);
        }
        if attempt.change.content {
            run.detect_again(&workspace.root);
        }
        // An offer is verified as it lands, together with the work of the others.
        let offered = self.worktree.is_some() && !run.switches.pull_requests && attempt.status.claims_done();
        if offered && workspace.ownership.left.is_empty() {
            return Ok(attempt);
        }
        if !attempt.change.anything && !attempt.status.claims_done() {
            attempt.verdict = workspace.known_verdict(run);
            return Ok(attempt);
        }
        match workspace.verify(run, self.seat.marks(self.number)) {
            Err(error) if error.is::<Stopped>() => attempt.cut_short = true,
            verdict => attempt.verdict = verdict?,
        }
        self.outdated |= self.put_back_missing(run, false)?;
        if let Some(failure) = attempt.verdict.as_ref().and_then(Verdict::red).map(|red| &red.failure) {
            attempt.error =
                Some(self.note_error(run, failure.category, &failure.headline, failure.signature.clone())?);
        }
        Ok(attempt)
    }

    /// Adds what the last call did to the open loop's account.
    fn inspect(&mut self, run: &Run) -> Result<()> {
        let (Some(workspace), Some(open)) = (&mut self.workspace, &mut self.seat.open_loop) else {
            return Ok(());
        };
        // An agent that can only read has changed nothing.
        let actor = if matches!(self.seat.purpose, Purpose::DryRun | Purpose::Review) {
            Actor::User
        } else {
            Actor::Agent
        };
        let (git, before) = (workspace.git.clone(), workspace.now.head.clone());
        let (change, history) = std::thread::scope(|scope| {
            let history = scope.spawn(|| git.history(before.as_deref(), "HEAD"));
            (workspace.look(actor), history.join().unwrap_or_default())
        });
        let mut change = change?;
        let worked_on = self.seat.task.as_ref().filter(|_| change.novel);
        if self.worktree.is_none() && self.keepsakes.put_back_reverted(run, workspace, &history, worked_on)? {
            let wiped = workspace.fingerprint;
            workspace.look(Actor::User)?;
            change.novel &= wiped == workspace.fingerprint;
        }
        open.done.0.add(change);
        open.done.1.commits.extend(history.commits);
        open.done.1.paths.extend(history.paths);
        Ok(())
    }

    fn put_back_missing(&mut self, run: &Run, cut_off: bool) -> Result<bool> {
        match (&self.worktree, &self.workspace) {
            (None, Some(workspace)) => self.keepsakes.put_back_missing(run, workspace, cut_off),
            _ => Ok(false),
        }
    }

    fn respond(&mut self, run: &Run, fault: Fault, called: &Called, message: &str) -> Result<Response> {
        let Some(open) = &mut self.seat.open_loop else {
            return Ok(Response::Conclude);
        };
        let alike = |earlier: Fault| earlier.category() == fault.category() || earlier.is_outage() && fault.is_outage();
        let repeats = open
            .faults
            .filter(|&(earlier, _)| alike(earlier))
            .map_or(0, |(_, count)| count);
        open.faults = Some((fault, repeats + 1));
        let (now, wait_on_usage_limit) = (Timestamp::now(), run.settings.wait_on_usage_limit);
        let situation = Situation {
            repeats,
            resumed: called.resumed,
            message,
            wait_on_usage_limit,
            now,
        };
        let response = retry::respond(fault, &situation, &run.settings.retry);
        let strategy = match response {
            Response::Conclude | Response::Halt(_) => return Ok(response),
            Response::Retry { .. } if fault.spoils_session() => "reset_session",
            Response::Retry { .. } | Response::AwaitReset { .. } => "wait_and_retry",
        };
        let category = fault
            .category()
            .map(|category| category.to_string())
            .unwrap_or_default();
        let retry = RetryTriggered {
            category,
            attempt: repeats + 1,
            strategy: strategy.to_owned(),
            number: open.number,
        };
        run.recorder.emit_in(open.number, retry)?;
        match response {
            Response::AwaitReset { until } => run.allowance.update_all(|ledger| ledger.usage_resets_at = Some(until)),
            Response::Retry { after } if !after.is_zero() => {
                open.retry_at = Some(later(now, after));
                let reason = "backing off after an API error".to_owned();
                run.recorder.emit_in(
                    open.number,
                    WaitStarted {
                        worker: self.number,
                        reason,
                        until: open.retry_at,
                    },
                )?;
            }
            _ => {}
        }
        Ok(response)
    }

    fn note_error(
        &self,
        run: &Run,
        category: ErrorCategory,
        message: &str,
        signature: String,
    ) -> Result<ErrorDetected> {
        note_error(run, self.seat.loop_number(), category, message, signature)
    }

    fn note_denials(&self, run: &Run, transcript: &Reply) -> Result<Vec<PermissionDenied>> {
        let mut denials = Vec::new();
        for denial in transcript.denials.iter().cloned() {
            let denial = PermissionDenied {
                tool: denial.tool,
                input: denial.input,
                rule: denial.rule,
            };
            run.recorder.emit_in(self.seat.loop_number(), denial.clone())?;
            denials.push(denial);
        }
        Ok(denials)
    }
}

pub fn note_error(
    run: &Run,
    number: u32,
    category: ErrorCategory,
    message: &str,
    signature: String,
) -> Result<ErrorDetected> {
    let error = ErrorDetected {
        test: String::new(),
        category: category.to_string(),
        signature,
        message: one_line(message, 300),
        number,
    };
    run.recorder.emit_in(number, error.clone())?;
    Ok(error)
}
