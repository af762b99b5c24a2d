//! Tells GitHub what became of an issue. Each step first reads whether it is still needed, so any may be repeated.

use anyhow::Result;

use super::Issues;
use super::claims::Seal;
use super::lease::branch;
use super::ledger::Outcome;
use super::posts::{self, MARKER, Standing};
use crate::model::event::{IssueClosed, PullRequestOpened, Topic};
use crate::model::issue::{Comment, Issue};
use crate::model::task::TaskState;
use crate::policy::issue_queue::{self, BLOCKED, IN_PROGRESS, IN_REVIEW, QUEUED};
use crate::sources::Work;
use crate::system::git::Git;
use crate::system::github::{Client, Fault};
use crate::system::process::stop::Stopped;

impl Issues {
    /// Sends the issue's outcome. If GitHub cannot be reached, it stays in the ledger.
    pub(super) fn deliver_or_keep(&mut self, number: u64) -> Result<()> {
        let delivered = match self.deliver(number) {
            Err(error) if error.is::<Stopped>() => self.hurriedly(|this| this.deliver(number)),
            delivered => delivered,
        };
        match delivered {
            Err(error) if Fault::will_pass(&error) => {
                let what = "GitHub has not been told the outcome yet. hank will send it later, in this run or the next";
                self.shrug(number, what, error)
            }
            Err(error) => Err(error.context(format!(
                "the outcome of #{number} is kept, and the next run will send it"
            ))),
            Ok(()) => Ok(()),
        }
    }

    fn deliver(&mut self, number: u64) -> Result<()> {
        let Some(outcome) = self.queue.ledger.unsent(number).cloned() else {
            return Ok(());
        };
        match (self.current(number)?, outcome) {
            (None, _) => {
                self.recorder.notice(
                    Topic::Info,
                    format!("#{number} is no longer open and labelled, so it is left as it is."),
                )?;
                self.settled
                    .retain(|&other, task| other != number || task.state == TaskState::Done);
                self.free_claim(number)?;
            }
            (Some(issue), Outcome::Close) => self.close(&issue)?,
            (Some(issue), Outcome::Propose(commit)) => self.propose(&issue, &commit)?,
            (Some(issue), Outcome::Block(reason)) => self.set_aside(&issue, &reason)?,
        }
        self.queue.ledger.entry(number).unsent = None;
        self.queue.ledger.save()
    }

    /// The close comes last, since nothing is done to an issue once it is closed.
    fn close(&mut self, issue: &Issue) -> Result<()> {
        let number = issue.number;
        let Work {
            commits,
            loop_number,
            summary,
            ..
        } = self.queue.ledger.entry(number).progress.clone();
        let unpushed = Git::new(&self.project.root).command(["rev-list", "--max-count=1"]);
        let unpushed = unpushed
            .args(commits.iter().map(|commit| &commit.id))
            .args(["--not", "--remotes"])
            .text();
        self.final_comment(
            number,
            &Standing::Done {
                pushed: commits.is_empty() || unpushed.is_ok_and(|id| id.is_empty()),
            },
        )?;
        self.set_label(number, IN_PROGRESS, false)?;
        self.queue
            .github
            .attempt(|client| current(client, number)?.map_or(Ok(()), |_| client.close(number)))?;
        self.recorder.emit(IssueClosed {
            issue_number: number.to_string(),
            number: loop_number,
            summary,
        })
    }

    fn propose(&mut self, issue: &Issue, commit: &str) -> Result<()> {
        let (number, base) = (issue.number, self.queue.repository.default_branch.clone());
        let seal = if self.claims.needs_claim(commit)? {
            Seal::Claimed
        } else {
            Seal::Bare
        };
        if !self.push(number, Some(commit), seal)? {
            self.settled.remove(&number);
            return self.concede(number);
        }
        let (head, title) = (branch(number), posts::inert(&issue.title, 200));
        let body = posts::pull_request(number, &self.queue.ledger.entry(number).progress);
        let opened = self
            .queue
            .github
            .attempt(|client| match client.open_pull_request_from(&head)? {
                Some(open) => Ok(open),
                None => client
                    .create_pull_request(&head, &base, &title, &body)
                    .or_else(|error| client.open_pull_request_from(&head)?.ok_or(error)),
            });
        let url = match opened {
            Err(error) if Fault::of(&error) == Some(Fault::Invalid) => {
                self.settled
                    .entry(number)
                    .and_modify(|task| task.state = TaskState::Blocked);
                let reason = format!("The work is on {head}, but its pull request was refused: {error}");
                self.recorder.notice(Topic::Warning, format!("#{number}: {reason}"))?;
                return self.set_aside(issue, &reason);
            }
            opened => opened?.html_url,
        };
        self.final_comment(number, &Standing::InReview { url: &url })?;
        self.relabel(issue, IN_REVIEW)?;
        if seal == Seal::Claimed {
            self.push(number, Some(commit), Seal::Bare)?;
        }
        self.claims.tidy(number, commit);
        let entry = self.queue.ledger.entry(number);
        (entry.published, entry.claim, entry.blocked_for) = (Some(commit.to_owned()), None, None);
        self.recorder.emit(PullRequestOpened {
            issue_number: number.to_string(),
            url,
        })
    }

    fn set_aside(&mut self, issue: &Issue, reason: &str) -> Result<()> {
        self.queue.ledger.entry(issue.number).blocked_for = Some(reason.to_owned());
        self.final_comment(issue.number, &Standing::Blocked(reason))?;
        self.relabel(issue, BLOCKED)?;
        self.free_claim(issue.number)
    }

    fn relabel(&mut self, issue: &Issue, label: &str) -> Result<()> {
        self.set_label(issue.number, label, true)?;
        self.set_label(issue.number, IN_PROGRESS, false)
    }

    pub(super) fn set_label(&mut self, number: u64, label: &str, wanted: bool) -> Result<()> {
        self.queue
            .github
            .attempt(|client| match current(client, number)?.map(|issue| issue.has(label)) {
                Some(false) if wanted => client.add_label(number, label),
                Some(true) if !wanted => client.remove_label(number, label),
                _ => Ok(()),
            })
    }

    /// The issue as it is now, unless it has been closed, unlabelled, deleted or transferred.
    pub(super) fn current(&mut self, number: u64) -> Result<Option<Issue>> {
        self.queue.github.attempt(|client| current(client, number))
    }

    /// A comment that is refused, as on a locked issue, does not hold up the outcome.
    fn final_comment(&mut self, number: u64, standing: &Standing) -> Result<()> {
        self.comment(number, standing).or_else(|error| match Fault::of(&error) {
            Some(Fault::Forbidden | Fault::Invalid) => self.shrug(number, "hank could not comment", error),
            _ => Err(error),
        })
    }

    /// Edits hank's comment on the issue, or posts it.
    pub(super) fn comment(&mut self, number: u64, standing: &Standing) -> Result<()> {
        let body = posts::comment(standing, &self.queue.ledger.entry(number).progress);
        let known = match self.queue.ledger.entry(number).comment_id {
            Some(id) => Some(id),
            None => self.find_comment(number)?,
        };
        if let Some(id) = known {
            let edited = self.queue.github.attempt(|client| client.edit_comment(id, &body));
            if Fault::Missing.tolerate(edited)?.is_some() {
                self.queue.ledger.entry(number).comment_id = Some(id);
                return Ok(());
            }
            self.queue.ledger.entry(number).comment_id = None;
            self.queue.ledger.save()?;
        }
        let mut tried = false;
        let posted = self.queue.github.attempt(|client| {
            let comments = if std::mem::replace(&mut tried, true) {
                client.comments(number)?
            } else {
                Vec::new()
            };
            let landed = comments
                .into_iter()
                .find(|comment| comment.body.as_deref().map(str::trim) == Some(&body));
            landed.map_or_else(|| client.post_comment(number, &body), Ok)
        })?;
        self.queue.ledger.entry(number).comment_id = Some(posted.id);
        self.queue.ledger.save()
    }

    /// Anyone can post the marker, so its author must be this token, an app or a trusted person: another runner.
    fn find_comment(&mut self, number: u64) -> Result<Option<u64>> {
        let github = &mut self.queue.github;
        for Comment { id, body, author } in github.attempt(|client| client.comments(number))? {
            let Some(user) = author
                .user
                .as_ref()
                .filter(|_| body.is_some_and(|body| body.starts_with(MARKER)))
            else {
                continue;
            };
            if user.kind == "Bot"
                || self.queue.vetting.trusts(github, &author)?
                || github.attempt(Client::own_login)?.as_ref() == Some(&user.login)
            {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    /// Warns once of a failure that the run can do without.
    pub(super) fn shrug(&mut self, number: u64, what: &str, error: anyhow::Error) -> Result<()> {
        if error.is::<Stopped>() {
            return Ok(());
        }
        self.say_once(
            Topic::Warning,
            format!("{number} {what}"),
            format!("#{number}: {what} ({error:#})."),
        )
    }

    /// Runs steps that must not hold up the end of the run, even if it has been stopped.
    pub(super) fn hurriedly<T>(&mut self, steps: impl FnOnce(&mut Self) -> T) -> T {
        self.queue.github.hurry(true);
        self.claims.hurry(true);
        let result = steps(self);
        self.queue.github.hurry(false);
        self.claims.hurry(false);
        result
    }
}

fn current(client: &mut Client, number: u64) -> Result<Option<Issue>> {
    Ok(client
        .issue(number)?
        .filter(|issue| issue_queue::is_ours(issue, QUEUED)))
}
