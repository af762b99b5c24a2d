//! Writes labels and comments. Each step first reads whether it is still needed, so any may be repeated.

use anyhow::Result;

use super::posts::{self, IssueStatus, PROGRESS_MARKER};
use super::queue::Queue;
use crate::model::issue::Issue;
use crate::policy::issue_queue::{self, BLOCKED, IN_REVIEW, QUEUED};
use crate::system::github::{Cause, Client};

impl Queue {
    /// The issue as it is now, unless it has been closed, unlabelled, deleted or transferred.
    pub(super) fn current(&mut self, number: u64) -> Result<Option<Issue>> {
        self.github.attempt(|client| current(client, number))
    }

    pub(super) fn add_label(&mut self, number: u64, label: &str) -> Result<()> {
        self.github.attempt(|client| match current(client, number)? {
            Some(issue) if !issue.has(label) => client.add_label(number, label),
            _ => Ok(()),
        })
    }

    pub(super) fn remove_label(&mut self, number: u64, label: &str) -> Result<()> {
        self.github.attempt(|client| match current(client, number)? {
            Some(issue) if issue.has(label) => client.remove_label(number, label),
            _ => Ok(()),
        })
    }

    pub(super) fn close(&mut self, number: u64) -> Result<()> {
        self.github.attempt(|client| match current(client, number)? {
            Some(_) => client.close(number),
            None => Ok(()),
        })
    }

    /// Undoes whatever keeps an issue of hank's from being worked. One that was blocked in review gets more rounds.
    pub(super) fn queue_again(&mut self, number: u64) -> Result<()> {
        let issue = self.github.attempt(|client| client.issue(number))?;
        let Some(issue) = issue.filter(|issue| issue.has(QUEUED) && issue.pull_request.is_none()) else {
            return Ok(());
        };
        if !issue.is_open() {
            self.github.attempt(|client| client.reopen(number))?;
        }
        let keeps_pull_request = issue.is_open() && issue.has(BLOCKED);
        if !keeps_pull_request {
            self.remove_label(number, IN_REVIEW)?;
        }
        self.remove_label(number, BLOCKED)
    }

    /// Edits hank's one comment on the issue, or posts it.
    pub(super) fn show_status(&mut self, number: u64, status: &IssueStatus) -> Result<()> {
        let body = posts::progress_comment(status, &self.saved.issue(number).progress);
        let mut id = match self.saved.issue(number).comment_id {
            Some(id) => Some(id),
            None => self.find_progress_comment(number)?,
        };
        if let Some(known) = id {
            let edited = self.github.attempt(|client| client.edit_comment(known, &body));
            id = Cause::Missing.tolerate(edited)?.map(|()| known);
        }
        if id.is_none() {
            self.saved.issue(number).comment_id = None;
            self.saved.save()?;
            id = Some(self.post_once(number, &body)?);
        }
        self.saved.issue(number).comment_id = id;
        self.saved.save()
    }

    /// Posts a comment on an issue or a pull request, unless it is there already. Gives its id.
    pub(super) fn post_once(&mut self, number: u64, body: &str) -> Result<u64> {
        self.github.attempt(|client| {
            let comments = client.comments(number)?;
            match comments.iter().find(|comment| comment.text() == body) {
                Some(landed) => Ok(landed.id),
                None => Ok(client.post_comment(number, body)?.id),
            }
        })
    }

    fn find_progress_comment(&mut self, number: u64) -> Result<Option<u64>> {
        for comment in self.github.attempt(|client| client.comments(number))? {
            if comment.text().starts_with(PROGRESS_MARKER)
                && self.vetting.may_be_hank(&mut self.github, &comment.author)?
            {
                return Ok(Some(comment.id));
            }
        }
        Ok(None)
    }
}

fn current(client: &mut Client, number: u64) -> Result<Option<Issue>> {
    let issue = client.issue(number)?;
    Ok(issue.filter(|issue| issue_queue::is_ours(issue, QUEUED)))
}
