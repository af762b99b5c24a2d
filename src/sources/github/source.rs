//! What each step of a run means for an issue, or for a round on its pull request.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::board::InHand;
use super::issues::Issues;
use super::posts::IssueStatus;
use super::progress::blocked;
use crate::model::event::Topic;
use crate::model::file_edit::FileEdit;
use crate::model::task::{Board, Task, TaskState};
use crate::policy::issue_queue::IN_PROGRESS;
use crate::sources::{Brief, Claim, Closing, Source, Work};
use crate::system::github::Cause;

const ISSUE_INSTRUCTIONS: &str = include_str!("../../../templates/github-issue.md");
const ROUND_INSTRUCTIONS: &str = include_str!("../../../templates/github-round.md");

impl Source for Issues {
    fn closing(&self) -> Closing {
        if self.options.pull_requests {
            Closing::PullRequest
        } else {
            Closing::ByHank
        }
    }

    fn files(&self) -> Vec<PathBuf> {
        vec![self.options.plan.clone()]
    }

    fn sync(&mut self) -> Result<Board> {
        match self.refresh() {
            Err(error) if self.board.listing.is_some() && Cause::will_pass(&error) => {
                if self.notices.is_new("stale".to_owned()) {
                    let message = format!("Going on with the issues as last read: {error}");
                    self.notices.recorder.notice(Topic::Warning, message)?;
                }
            }
            result => result?,
        }
        Ok(self.board.board())
    }

    fn brief(&mut self, task: Option<&Task>) -> Result<Brief> {
        let Some(number) = task.and_then(|task| task.issue) else {
            if self.board.listing.is_none() {
                self.refresh()?;
            }
            return Ok(Brief {
                standing: Vec::new(),
                task: self
                    .queue
                    .describe_all(self.board.listing.as_ref().context("no queue was read")?)?,
            });
        };
        let held = self.board.in_hand.get(&number).cloned();
        let mut standing = vec![ISSUE_INSTRUCTIONS.to_owned()];
        let description = match held {
            Some(InHand {
                round: Some(round),
                taken: Some(taken),
                description,
                ..
            }) => {
                standing.push(ROUND_INSTRUCTIONS.to_owned());
                match description {
                    Some(known) => known,
                    None => self.through_outage(|this| this.queue.describe_round(&round, &taken))?,
                }
            }
            _ => self.describe_issue(number, held.and_then(|held| held.description))?,
        };
        if let Some(held) = self.board.in_hand.get_mut(&number) {
            held.description = Some(description.clone());
        }
        Ok(Brief {
            standing,
            task: description,
        })
    }

    fn claim(&mut self, task: &Task) -> Result<Claim> {
        let Some(number) = task.issue.filter(|_| !self.options.read_only) else {
            return Ok(Claim::Ours);
        };
        self.require_way_to_publish()?;
        let Some(held) = self.through_outage(|this| this.take(number, task))? else {
            self.board.give_way(number, task);
            return Ok(Claim::Elsewhere);
        };
        let claim = self.claim_on(&held);
        self.board.reconsider_passed_over();
        self.board.settled.shift_remove(&task.key);
        self.board.in_hand.insert(number, held);
        // A token that may not write is found out here, before anything is spent.
        let claim = (Cause::Unavailable.tolerate(self.queue.add_label(number, IN_PROGRESS))).and(claim);
        if claim.is_err() {
            self.release(task, &Work::default())?;
        }
        claim
    }

    fn report(&mut self, task: &Task, work: &Work) -> Result<()> {
        let Some(held) = self.save_progress(task, work)? else {
            return Ok(());
        };
        if let Some(taken) = &held.taken
            && !self.push_progress(&taken.branch)?
        {
            return self.note_lost_claim(&taken.branch);
        }
        if held.round.is_none()
            && let Err(error) = self.show_if_queued(held.issue, &IssueStatus::Working)
        {
            self.notices
                .warn_of_failure(held.issue, "its progress comment was not updated", &error)?;
        }
        Ok(())
    }

    fn finish(&mut self, task: &Task, work: &Work) -> Result<Vec<FileEdit>> {
        if let Some(held) = self.save_progress(task, work)? {
            let outcome = self.outcome_of_finished(&held, work)?;
            if let Some(reason) = outcome.blocked_for() {
                self.notices.warn(held.issue, reason)?;
            }
            self.conclude(held.issue, task, outcome)?;
        }
        Ok(Vec::new())
    }

    fn mark(&mut self, task: &Task, state: TaskState) -> Result<Vec<FileEdit>> {
        if let Some(number) = task.issue
            && state == TaskState::Open
            && !self.options.read_only
        {
            self.through_outage(|this| this.queue.queue_again(number))?;
        }
        Ok(Vec::new())
    }

    fn objection(&mut self, task: &Task) -> Option<String> {
        let held = self.board.held(task)?.clone();
        self.objection_to(&held)
    }

    fn is_finished(&self, task: &Task) -> bool {
        let settled = self.board.settled.get(&task.key);
        settled.is_some_and(|task| task.state == TaskState::Done)
    }

    fn block(&mut self, task: &Task, work: &Work, reason: &str) -> Result<()> {
        match self.save_progress(task, work)? {
            Some(held) => self.conclude(held.issue, task, blocked(&held, reason)),
            None => Ok(()),
        }
    }

    fn release(&mut self, task: &Task, work: &Work) -> Result<()> {
        let Some(held) = self.save_progress(task, work)? else {
            return Ok(());
        };
        self.board.in_hand.remove(&held.issue);
        self.in_a_hurry(|this| {
            // The label goes first: once the claim is free, it may be the next runner's.
            let mut told = Ok(());
            if work.loops > 0 {
                told = this.show_if_queued(held.issue, &IssueStatus::Interrupted);
            }
            if let Err(error) = told.and_then(|()| this.queue.remove_label(held.issue, IN_PROGRESS)) {
                this.notices
                    .warn_of_failure(held.issue, "it may still be labelled as in progress", &error)?;
            }
            if let Some(taken) = &held.taken {
                this.branches
                    .release(&taken.branch, this.queue.saved.issue(held.issue))?;
            }
            this.queue.saved.save()
        })
    }

    fn await_more(&mut self) -> Result<bool> {
        self.require_way_to_publish()?;
        if self.options.watch && !self.options.read_only {
            self.watch()
        } else {
            self.catch_up()
        }
    }

    fn close(&mut self) -> Result<()> {
        self.write_list()?;
        for number in self.unsent() {
            self.in_a_hurry(|this| this.deliver_or_keep(number))?;
        }
        self.require_all_sent()
    }
}

impl Issues {
    /// `known` is what the agent was last told, which will do during an outage.
    fn describe_issue(&mut self, number: u64, known: Option<String>) -> Result<String> {
        let issue = self
            .board
            .ready_issues()
            .iter()
            .find(|issue| issue.number == number)
            .cloned();
        match (issue, known) {
            (Some(issue), None) => self.through_outage(|this| this.queue.describe(&issue)),
            (Some(issue), Some(known)) => Ok(Cause::Unavailable
                .tolerate(self.queue.describe(&issue))?
                .unwrap_or(known)),
            (None, known) => known.with_context(|| format!("issue #{number} is not in the queue")),
        }
    }
}
