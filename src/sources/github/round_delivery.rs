//! Adds a round's work to its pull request, and replies there. Any of this may be repeated.

use anyhow::Result;

use super::branches::{OnTop, WorkBranch};
use super::delivery::{Delivered, Delivery, Refused};
use super::posts;
use super::saved::RoundOutcome;
use crate::model::event::PullRequestUpdated;
use crate::policy::issue_queue::IN_PROGRESS;
use crate::sources::Work;
use crate::system::github::Cause;

impl Delivery<'_> {
    /// The claim goes last: until the reply is there, another runner would find the same work to do.
    pub fn end_round(&mut self, branch: &WorkBranch, outcome: &RoundOutcome) -> Result<Delivered> {
        let number = branch.issue;
        let latest = self
            .queue
            .github
            .attempt(|client| client.pull_request(outcome.pull_request))?;
        if latest.is_some_and(|pull_request| !pull_request.is_open()) {
            self.queue.remove_label(number, IN_PROGRESS)?;
            return Ok(Delivered::NoLongerWanted);
        }
        if outcome.blocked_for.is_some() {
            self.block_round(number, outcome)?;
            self.branches.release(branch, self.queue.saved.issue(number))?;
            return Ok(Delivered::AsDecided);
        }
        let delivered = self.push_and_reply(branch, outcome)?;
        if let Delivered::Refused(refused) = &delivered {
            self.block_round(number, &outcome.clone().blocked(refused.reason.clone()))?;
            self.branches.let_go(branch, self.queue.saved.issue(number))?;
            return Ok(delivered);
        }
        self.queue.remove_label(number, IN_PROGRESS)?;
        if let Err(error) = self
            .branches
            .push(branch, None, OnTop::Release, self.queue.saved.issue(number))
        {
            self.notices
                .warn_of_failure(number, "its claim is left to expire", &error)?;
        }
        if let Delivered::AsDecided = delivered {
            branch.delete_if_within(&self.branches.git, &outcome.record.to);
            self.queue.saved.issue(number).blocked_for = None;
            self.queue.saved.issue(number).round_progress = Work::default();
            self.notices.recorder.emit(PullRequestUpdated {
                issue_number: number.to_string(),
                pull_request: outcome.pull_request,
                round: outcome.record.round,
                pushed: outcome.record.to != outcome.record.from,
            })?;
        }
        Ok(delivered)
    }

    fn push_and_reply(&mut self, branch: &WorkBranch, outcome: &RoundOutcome) -> Result<Delivered> {
        if outcome.record.to != outcome.record.from {
            match self.branches.add_to_pull_request(branch, &outcome.record.to) {
                Ok(true) => *self.last_refusal = None,
                Ok(false) => return Ok(Delivered::Outdated),
                Err(error) => return Ok(Delivered::Refused(self.refused_push(branch, error.downcast()?)?)),
            }
        }
        match self.reply(branch.issue, outcome) {
            Ok(()) => Ok(Delivered::AsDecided),
            // Without its record the round would be paid for again by every run.
            Err(error) if Cause::is_refusal(&error) => Ok(Delivered::Refused(Refused {
                reason: format!("hank cannot reply on the pull request: {error}"),
                for_every_issue: false,
            })),
            Err(error) => Err(error),
        }
    }

    /// The label goes first: the reply's record allows new rounds to anyone who finds the issue without it.
    fn block_round(&mut self, number: u64, outcome: &RoundOutcome) -> Result<()> {
        self.block(number, outcome.blocked_for.as_deref().unwrap_or_default())?;
        match self.reply(number, outcome) {
            Err(error) if Cause::is_refusal(&error) => {
                self.notices
                    .warn_of_failure(number, "hank could not reply on its pull request", &error)?;
            }
            replied => replied?,
        }
        self.queue.saved.issue(number).round_progress = Work::default();
        Ok(())
    }

    fn reply(&mut self, number: u64, outcome: &RoundOutcome) -> Result<()> {
        let body = posts::reply(number, outcome, &self.queue.saved.issue(number).round_progress);
        self.queue.post_once(outcome.pull_request, &body)?;
        Ok(())
    }
}
