//! Takes an issue, or a round on its pull request, in hand.

use anyhow::{Context, Result};

use super::board::{InHand, RoundInHand, issue_key, round_task};
use super::branches::Taken;
use super::issues::Issues;
use crate::model::task::Task;
use crate::policy::issue_queue::{self, QUEUED};
use crate::policy::rounds::Need;
use crate::sources::Claim;

impl Issues {
    /// `None` if the task is not this runner's to take, or no longer needs doing.
    pub(super) fn take(&mut self, number: u64, task: &Task) -> Result<Option<InHand>> {
        let mut held = InHand {
            issue: number,
            key: task.key.clone(),
            earlier: self.queue.saved.issue(number).progress.clone(),
            description: None,
            taken: None,
            round: None,
        };
        if !self.options.pull_requests {
            return Ok(self.is_still_queued(number)?.then_some(held));
        }
        if task.key == issue_key(number) {
            held.taken = self.take_issue(number)?;
            return Ok(held.taken.is_some().then_some(held));
        }
        let Some(taken) = self.take_round(number)? else {
            return Ok(None);
        };
        // This is read under the claim: a runner that is done with a round replies first, and then lets go.
        let confirmed = self.confirm_round(task, &taken);
        if !matches!(confirmed, Ok(Some(_))) {
            self.branches.let_go(&taken.branch, self.queue.saved.issue(number))?;
        }
        held.round = confirmed?;
        held.earlier = self.queue.saved.issue(number).round_progress.clone();
        held.taken = Some(taken);
        Ok(held.round.is_some().then_some(held))
    }

    /// Work that merges the base branch is judged against that, or it would be doubted for all that others did there.
    pub(super) fn claim_on(&self, held: &InHand) -> Result<Claim> {
        let Some(Taken { branch, .. }) = &held.taken else {
            return Ok(Claim::Ours);
        };
        let tip = format!("refs/heads/{}", branch.name);
        let base = match held.to_merge() {
            Some(commit) => commit.clone(),
            None => self
                .branches
                .git
                .merge_base(&branch.base, &tip)
                .with_context(|| format!("{} has nothing in common with its base. Delete it", branch.name))?,
        };
        Ok(Claim::OnBranch {
            name: branch.name.clone(),
            base,
            tip_before_merge: held.to_merge().map(|_| branch.base.clone()),
        })
    }

    /// The list may lag, or be minutes old, so the issue is read again.
    pub(super) fn is_still_queued(&mut self, number: u64) -> Result<bool> {
        let issue = self.queue.current(number)?;
        Ok(issue.is_some_and(|issue| issue_queue::is_queued(&issue, QUEUED)))
    }

    fn take_issue(&mut self, number: u64) -> Result<Option<Taken>> {
        let base = self.queue.repository.default_branch.clone();
        let in_actions = std::env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true");
        if in_actions && !self.may_open_pull_requests {
            self.queue
                .github
                .attempt(|client| client.require_right_to_open_pull_requests(&base))?;
            self.may_open_pull_requests = true;
        }
        // The branch is read before the issue: a runner that is done with it sets a label first, and then lets go.
        let tip = self.branches.issue_tip(number)?;
        if !self.is_still_queued(number)? {
            return Ok(None);
        }
        self.branches.take_issue(number, tip, &base, &mut self.queue.saved)
    }

    fn take_round(&mut self, number: u64) -> Result<Option<Taken>> {
        match self.branches.issue_tip(number)? {
            Some(head) => self.branches.take_round(number, &head.id, &mut self.queue.saved),
            None => Ok(None),
        }
    }

    /// The round as it now stands, if it is still the one that the task names.
    fn confirm_round(&mut self, task: &Task, taken: &Taken) -> Result<Option<RoundInHand>> {
        let issue = self.queue.current(taken.branch.issue)?;
        let Some(issue) = issue.filter(|issue| issue_queue::is_in_review(issue, QUEUED)) else {
            return Ok(None);
        };
        let Some(followed) = self
            .board
            .pull_requests
            .reread(&mut self.queue, &self.branches, &issue)?
        else {
            return Ok(None);
        };
        let Need::Work(round) = &followed.need else {
            return Ok(None);
        };
        // Checks and conflicts are those of the head that GitHub shows, which a push may have just replaced.
        let is_outdated = round.is_repair() && round.pull_request.head.sha != taken.branch.base;
        if is_outdated || round_task(&followed, round).key != task.key {
            return Ok(None);
        }
        let mut to_merge = None;
        if round.has_conflict {
            to_merge = Some(self.branches.fetch(&round.pull_request.base.branch)?);
        }
        Ok(Some(RoundInHand {
            round: round.clone(),
            issue: followed.issue,
            to_merge,
        }))
    }
}
