//! Tells GitHub what became of an issue. Any of this may be repeated.

use anyhow::Result;

use super::branches::{Branches, OnTop, Refusal, WorkBranch};
use super::notices::Notices;
use super::posts::{self, IssueStatus};
use super::queue::Queue;
use crate::model::event::{IssueClosed, PullRequestOpened};
use crate::model::issue::Issue;
use crate::policy::issue_queue::{BLOCKED, IN_PROGRESS, IN_REVIEW};
use crate::system::github::Cause;

pub struct Delivery<'a> {
    pub queue: &'a mut Queue,
    pub branches: &'a mut Branches,
    pub notices: &'a Notices,
    /// Of the last work that was to be published, if that was refused.
    pub last_refusal: &'a mut Option<Refusal>,
}

/// What came of sending an outcome.
pub enum Delivered {
    AsDecided,
    /// It was refused, so the issue is blocked instead.
    Refused(Refused),
    /// Someone else has taken the issue's branch.
    ClaimLost,
    /// Someone has pushed to the pull request, so the round must be done again on top of that.
    Outdated,
    /// The issue or its pull request has been closed, or is no longer for hank.
    NoLongerWanted,
}

pub struct Refused {
    pub reason: String,
    pub for_every_issue: bool,
}

impl Delivery<'_> {
    /// The close comes last, since nothing is done to an issue once it is closed.
    pub fn close(&mut self, number: u64) -> Result<Delivered> {
        let work = self.queue.saved.issue(number).progress.clone();
        let list = self.branches.git.command(["rev-list", "--max-count=1"]);
        let unpushed = list.args(work.commits.iter().map(|commit| &commit.id));
        let is_pushed = work.commits.is_empty()
            || unpushed
                .args(["--not", "--remotes"])
                .text()
                .is_ok_and(|id| id.is_empty());
        let status = if is_pushed {
            IssueStatus::Done
        } else {
            IssueStatus::DoneButUnpushed
        };
        self.show_final_status(number, &status)?;
        self.queue.remove_label(number, IN_PROGRESS)?;
        self.queue.close(number)?;
        self.notices.recorder.emit(IssueClosed {
            issue_number: number.to_string(),
            number: work.loop_number,
            summary: work.summary,
        })?;
        Ok(Delivered::AsDecided)
    }

    pub fn propose(&mut self, issue: &Issue, branch: &WorkBranch, commit: &str) -> Result<Delivered> {
        let number = issue.number;
        let on_top = if self.branches.needs_claim(commit)? {
            OnTop::Claim
        } else {
            OnTop::Nothing
        };
        match self
            .branches
            .push(branch, Some(commit), on_top, self.queue.saved.issue(number))
        {
            Ok(true) => *self.last_refusal = None,
            Ok(false) => return Ok(Delivered::ClaimLost),
            Err(error) => {
                let refused = self.refused_push(branch, error.downcast()?)?;
                self.block(number, &refused.reason)?;
                self.branches.let_go(branch, self.queue.saved.issue(number))?;
                return Ok(Delivered::Refused(refused));
            }
        }
        self.queue.saved.issue(number).published = Some(commit.to_owned());
        let url = match self.open_pull_request(issue, branch) {
            Ok(url) => url,
            Err(error) => return self.refused_pull_request(branch, error),
        };
        self.show_final_status(number, &IssueStatus::InReview { url: &url })?;
        self.queue.add_label(number, IN_REVIEW)?;
        self.queue.remove_label(number, IN_PROGRESS)?;
        let saved = self.queue.saved.issue(number);
        if on_top == OnTop::Claim {
            self.branches.push(branch, Some(commit), OnTop::Nothing, saved)?;
        }
        branch.delete_if_within(&self.branches.git, commit);
        saved.claim = None;
        saved.blocked_for = None;
        self.notices.recorder.emit(PullRequestOpened {
            issue_number: number.to_string(),
            url,
        })?;
        Ok(Delivered::AsDecided)
    }

    /// Says why on the issue, and takes it out of the queue. Its claim is for the caller to give up afterwards.
    pub fn block(&mut self, number: u64, reason: &str) -> Result<()> {
        self.queue.saved.issue(number).blocked_for = Some(reason.to_owned());
        self.show_final_status(number, &IssueStatus::Blocked(reason))?;
        self.queue.add_label(number, BLOCKED)?;
        self.queue.remove_label(number, IN_PROGRESS)
    }

    /// Shows the user the whole refusal, and words it for the issue.
    pub fn refused_push(&mut self, branch: &WorkBranch, refusal: Refusal) -> Result<Refused> {
        let place = if !refusal.may_guard_a_secret() && self.branches.bundle_for_upload(branch) {
            "a git bundle among the workflow run's artifacts".to_owned()
        } else {
            format!("the branch {} of the machine that ran hank", branch.name)
        };
        self.notices.warn(branch.issue, &refusal.to_string())?;
        let refused = Refused {
            reason: format!("The work is in {place}. {}", refusal.public_reason()),
            for_every_issue: refusal.holds_for_every_issue(self.last_refusal.as_ref()),
        };
        *self.last_refusal = Some(refusal);
        Ok(refused)
    }

    fn open_pull_request(&mut self, issue: &Issue, branch: &WorkBranch) -> Result<String> {
        let title = posts::without_references(&issue.title, 200);
        let body = posts::pull_request(issue.number, &self.queue.saved.issue(issue.number).progress);
        let base = &self.queue.repository.default_branch;
        let opened = self.queue.github.attempt(|client| {
            if let Some(open) = client.open_pull_request_from(&branch.name)? {
                return Ok(open);
            }
            let created = client.create_pull_request(&branch.name, base, &title, &body);
            created.or_else(|error| client.open_pull_request_from(&branch.name)?.ok_or(error))
        });
        Ok(opened?.html_url)
    }

    fn refused_pull_request(&mut self, branch: &WorkBranch, error: anyhow::Error) -> Result<Delivered> {
        let for_every_issue = match Cause::of(&error) {
            Some(Cause::Invalid) => false,
            Some(Cause::Forbidden | Cause::Missing) => true,
            _ => return Err(error),
        };
        let reason = format!(
            "The work is on {}, but its pull request was refused: {error}",
            branch.name
        );
        self.notices.warn(branch.issue, &reason)?;
        self.block(branch.issue, &reason)?;
        self.branches.release(branch, self.queue.saved.issue(branch.issue))?;
        Ok(Delivered::Refused(Refused {
            reason,
            for_every_issue,
        }))
    }

    /// A comment that is refused, as on a locked issue, does not hold up the outcome.
    fn show_final_status(&mut self, number: u64, status: &IssueStatus) -> Result<()> {
        match self.queue.show_status(number, status) {
            Err(error) if Cause::is_refusal(&error) => {
                self.notices.warn_of_failure(number, "hank could not comment", &error)
            }
            shown => shown,
        }
    }
}
