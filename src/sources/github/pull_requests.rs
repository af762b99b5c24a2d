//! Follows the open pull requests of the issues that are in review, and finds what each one needs.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::branches::{Branches, issue_branch};
use super::posts::MARKER_START;
use super::queue::Queue;
use crate::model::ci_check::CiCheck;
use crate::model::issue::Issue;
use crate::model::pull_request::PullRequest;
use crate::model::round::{Remark, Round, RoundRecord};
use crate::policy::issue_queue::QUEUED;
use crate::policy::remarks;
use crate::policy::rounds::{self, Need};

/// A finished check or a new conflict does not show in the list. So each look also reads, in turn, this many of the
/// pull requests that seem unchanged, and takes no longer as more of them wait for review.
const UNCHANGED_READ_PER_LOOK: usize = 3;

#[derive(Default)]
pub struct PullRequests {
    /// By issue.
    followed: BTreeMap<u64, Followed>,
    /// The record of the reply that this run last posted, by pull request. GitHub may not list it at once.
    last_replies: HashMap<u64, RoundRecord>,
    looks: u64,
}

#[derive(Clone)]
pub struct Followed {
    pub issue_number: u64,
    /// If there is something to do, and the issue's text may reach the agent.
    pub issue: Option<Issue>,
    pub need: Need,
    listed: PullRequest,
    read_at_look: u64,
}

impl PullRequests {
    pub fn all(&self) -> impl Iterator<Item = &Followed> {
        self.followed.values()
    }

    /// What is `in_hand` stays as it was read: a round answers only what its agent was shown.
    pub fn look(
        &mut self,
        queue: &mut Queue,
        branches: &Branches,
        in_review: &[Issue],
        in_hand: impl Fn(u64) -> bool,
    ) -> Result<()> {
        self.looks += 1;
        let mut open = find_open(queue, in_review)?;
        self.followed
            .retain(|&number, _| open.iter().any(|(issue, _)| issue.number == number));
        open.retain(|(issue, _)| !in_hand(issue.number));
        open.sort_by_key(|(issue, _)| self.followed.get(&issue.number).map(|known| known.read_at_look));
        let mut unchanged = 0;
        for (issue, listed) in open {
            if self.seems_unchanged(issue.number, &listed) {
                unchanged += 1;
                if unchanged > UNCHANGED_READ_PER_LOOK {
                    continue;
                }
            }
            self.read(queue, branches, issue, listed)?;
        }
        Ok(())
    }

    /// Reads one again, whether or not it seems to have changed.
    pub fn reread(&mut self, queue: &mut Queue, branches: &Branches, issue: &Issue) -> Result<Option<Followed>> {
        if let Some(known) = self.followed.get(&issue.number) {
            self.read(queue, branches, issue, known.listed.clone())?;
        }
        Ok(self.followed.get(&issue.number).cloned())
    }

    /// The next look reads it afresh.
    pub fn forget(&mut self, issue: u64) {
        self.followed.remove(&issue);
    }

    pub fn note_reply(&mut self, pull_request: u64, record: RoundRecord) {
        self.last_replies.insert(pull_request, record);
    }

    fn seems_unchanged(&self, issue: u64, listed: &PullRequest) -> bool {
        let known = self.followed.get(&issue).map(|known| &known.listed);
        known.is_some_and(|known| known.updated_at == listed.updated_at && known.head.sha == listed.head.sha)
    }

    fn read(&mut self, queue: &mut Queue, branches: &Branches, issue: &Issue, listed: PullRequest) -> Result<()> {
        let need = self.need(queue, branches, issue.number, &listed)?;
        let approved = match need {
            Need::Nothing => None,
            _ => queue.approved(issue.clone(), QUEUED)?.ok(),
        };
        let followed = Followed {
            issue_number: issue.number,
            issue: approved,
            need,
            listed,
            read_at_look: self.looks,
        };
        self.followed.insert(issue.number, followed);
        Ok(())
    }

    fn need(&self, queue: &mut Queue, branches: &Branches, issue: u64, listed: &PullRequest) -> Result<Need> {
        let latest = queue.github.attempt(|client| client.pull_request(listed.number))?;
        let pull_request = latest.unwrap_or_else(|| listed.clone());
        // hank's replies are in the conversation, and without them every round would be done again.
        let Some(discussion) = Discussion::read(queue, listed.number)?.filter(|_| pull_request.is_open()) else {
            return Ok(Need::Nothing);
        };
        let mut records = discussion.records;
        if let Some(posted) = self.last_replies.get(&listed.number)
            && !records.contains(posted)
        {
            records.push(posted.clone());
        }
        let is_done_with = |remark: &Remark| {
            remark.comment.text().starts_with(MARKER_START)
                || records.iter().any(|record| record.answered.contains(&remark.id))
        };
        let (earlier, remarks) = discussion.remarks.into_iter().partition(is_done_with);
        let found = Round {
            number: 0,
            remarks,
            earlier,
            failed_checks: checks_to_fix(queue, &pull_request)?,
            has_conflict: match pull_request.mergeable {
                Some(mergeable) => !mergeable,
                // GitHub works it out only once it is asked, and a run that waited for that would wait every time.
                None => branches.conflict(&issue_branch(issue), &pull_request.base.branch),
            },
            pull_request,
        };
        Ok(rounds::decide(found, &records))
    }
}

/// What trusted people and hank have said on a pull request.
struct Discussion {
    remarks: Vec<Remark>,
    records: Vec<RoundRecord>,
}

impl Discussion {
    fn read(queue: &mut Queue, number: u64) -> Result<Option<Self>> {
        let github = &mut queue.github;
        let Some(conversation) = github.attempt(|client| client.conversation(number))? else {
            return Ok(None);
        };
        let reviews = github.attempt(|client| client.reviews(number))?;
        let line_comments = github.attempt(|client| client.line_comments(number))?;
        let mut remarks = Vec::new();
        let mut records = Vec::new();
        for remark in remarks::collect(&reviews, &line_comments, &conversation) {
            let author = &remark.comment.author;
            match RoundRecord::read(remark.comment.text()) {
                Some(record) if queue.vetting.may_be_hank(github, author)? => records.push(record),
                None if queue.vetting.trusts(github, author)? && !author.is_app() => {}
                _ => continue,
            }
            remarks.push(remark);
        }
        Ok(Some(Self { remarks, records }))
    }
}

fn find_open<'a>(queue: &mut Queue, in_review: &'a [Issue]) -> Result<Vec<(&'a Issue, PullRequest)>> {
    if in_review.is_empty() {
        return Ok(Vec::new());
    }
    let open = queue.github.attempt(|client| client.open_pull_requests())?;
    let with_its_own = |issue: &'a Issue| {
        let branch = issue_branch(issue.number);
        let own = open.iter().find(|open| open.is_from(queue.repository.id, &branch))?;
        Some((issue, own.clone()))
    };
    Ok(in_review.iter().filter_map(with_its_own).collect())
}

/// Those that fail on the pull request's head, and not on its base.
fn checks_to_fix(queue: &mut Queue, pull_request: &PullRequest) -> Result<Vec<CiCheck>> {
    let mut checks_of = |commit: &str| queue.github.attempt(|client| client.checks(commit));
    let mut failed = rounds::failed(&checks_of(&pull_request.head.sha)?);
    if !failed.is_empty() {
        let bases = [
            checks_of(&pull_request.base.branch)?,
            checks_of(&pull_request.base.sha)?,
        ];
        failed.retain(|check| rounds::is_to_blame(check, &bases));
    }
    Ok(failed)
}
