//! Claims a branch, and sets the local one to the work that is to be carried on.

use anyhow::Result;

use super::Branches;
use super::claim_commit::Tip;
use super::claims::BranchClaim;
use super::work_branch::{WorkBranch, issue_branch};
use crate::model::event::Topic;
use crate::sources::github::saved::SavedIssues;

/// A branch that is now this runner's.
#[derive(Clone, Debug)]
pub struct Taken {
    pub branch: WorkBranch,
    /// A local branch with earlier work that could not be carried on.
    pub kept_apart: Option<String>,
}

impl Branches {
    /// The last commit of the issue's own branch on `origin`.
    pub fn issue_tip(&self, issue: u64) -> Result<Option<Tip>> {
        self.claims.origin.tip(&issue_branch(issue))
    }

    /// `None` if the issue is not this runner's to take, or its branch has moved from `tip`.
    pub fn take_issue(
        &mut self,
        issue: u64,
        tip: Option<Tip>,
        default_branch: &str,
        saved: &mut SavedIssues,
    ) -> Result<Option<Taken>> {
        let branch = WorkBranch::for_issue(issue, default_branch);
        if !self.may_take(&branch, tip.as_ref(), saved)? {
            return Ok(None);
        }
        let base = self.fetch(default_branch)?;
        let pushed_work = tip.as_ref().map(|tip| tip.work.clone());
        let pushed_work = pushed_work.filter(|work| !self.git.is_ancestor(work, &base));
        let start = pushed_work.as_ref().unwrap_or(&base);
        let was_ours = self.is_own(&branch, tip.as_ref(), saved);
        if !self.claim(&branch, tip.as_ref(), start, saved)? {
            return Ok(None);
        }
        // What a killed run pushed under its claim is hank's own, and the agent may since have amended it.
        if !was_ours {
            saved.issue(issue).found_on_origin.clone_from(&pushed_work);
        }
        let found = saved.issue(issue).found_on_origin.clone();
        let kept_apart = self.carry_on(&branch, start, |local| {
            found.as_ref().is_none_or(|found| self.git.is_ancestor(found, local))
        })?;
        saved.save()?;
        Ok(Some(Taken { branch, kept_apart }))
    }

    /// `head` is the pull request's. Work on an earlier head is not carried on: someone may have dropped its commits.
    pub fn take_round(&mut self, issue: u64, head: &str, saved: &mut SavedIssues) -> Result<Option<Taken>> {
        let branch = WorkBranch::for_round(issue, head);
        let tip = self.claims.origin.tip(&branch.name)?;
        if !self.may_take(&branch, tip.as_ref(), saved)? {
            return Ok(None);
        }
        let mut start = head.to_owned();
        let mut kept_apart = None;
        match &tip {
            None => {}
            Some(tip) if self.git.is_ancestor(&tip.work, head) => {}
            Some(tip) if tip.base.as_deref() == Some(head) => start.clone_from(&tip.work),
            Some(tip) if tip.base.as_ref() == Some(&tip.work) => {}
            Some(tip) if tip.base.is_some() => kept_apart = Some(branch.keep_apart(&self.git, &tip.work)?),
            Some(tip) if self.git.is_ancestor(head, &tip.work) => start.clone_from(&tip.work),
            Some(_) => {
                let why = "has someone's commits that do not follow the pull request's. Merge or delete it";
                self.say_skipped(&branch, Topic::Warning, &format!("{} on `origin` {why}", branch.name))?;
                return Ok(None);
            }
        }
        if !self.claim(&branch, tip.as_ref(), &start, saved)? {
            return Ok(None);
        }
        let earlier_base = saved.issue(issue).round_base.replace(head.to_owned());
        saved.issue(issue).found_on_origin = Some(start.clone());
        let local_apart = self.carry_on(&branch, &start, |local| {
            earlier_base.as_deref() == Some(head) && self.git.is_ancestor(&start, local)
        })?;
        saved.save()?;
        Ok(Some(Taken {
            branch,
            kept_apart: local_apart.or(kept_apart),
        }))
    }

    fn may_take(&self, branch: &WorkBranch, tip: Option<&Tip>, saved: &mut SavedIssues) -> Result<bool> {
        if self.git.branch().as_ref() == Some(&branch.name) {
            let why = format!("you have {} checked out. Switch to another branch", branch.name);
            self.say_skipped(branch, Topic::Warning, &why)?;
            return Ok(false);
        }
        let is_free = |tip: &Tip| tip.is_free() || saved.issue(branch.issue).published.as_ref() == Some(&tip.id);
        if tip.is_none_or(is_free) || self.is_own(branch, tip, saved) {
            return Ok(true);
        }
        self.say_taken(branch)?;
        Ok(false)
    }

    fn is_own(&self, branch: &WorkBranch, tip: Option<&Tip>, saved: &mut SavedIssues) -> bool {
        let key = &saved.issue(branch.issue).claim;
        tip.zip(key.as_ref()).is_some_and(|(tip, key)| tip.is_held_by(key))
    }

    fn claim(&mut self, branch: &WorkBranch, tip: Option<&Tip>, start: &str, saved: &mut SavedIssues) -> Result<bool> {
        let key = &mut saved.issue(branch.issue).claim;
        let claim = BranchClaim {
            branch: branch.clone(),
            key: key.get_or_insert_with(|| uuid::Uuid::new_v4().to_string()).clone(),
        };
        // The key is saved before it is used, so that a run which is killed can take its own claim back at once.
        saved.save()?;
        let taken = self.claims.take(&claim, tip, start)?;
        if !taken {
            saved.issue(branch.issue).claim = None;
            self.say_taken(branch)?;
        }
        Ok(taken)
    }

    /// Points the local branch at `start`, unless it has more and `may_stay`. What that displaces is kept apart.
    fn carry_on(&self, branch: &WorkBranch, start: &str, may_stay: impl Fn(&str) -> bool) -> Result<Option<String>> {
        let mut kept_apart = None;
        if let Some(local) = branch.local_tip(&self.git)
            && !self.git.is_ancestor(&local, start)
        {
            if may_stay(&local) {
                return Ok(None);
            }
            let name = branch.keep_apart(&self.git, &local)?;
            let message =
                format!("it goes on from the work on `origin`. This machine's earlier commits are on {name}.");
            self.notices.warn(branch.issue, &message)?;
            kept_apart = Some(name);
        }
        branch.move_to(&self.git, start)?;
        Ok(kept_apart)
    }

    fn say_taken(&self, branch: &WorkBranch) -> Result<()> {
        self.say_skipped(branch, Topic::Info, &format!("another runner has {}", branch.name))
    }

    fn say_skipped(&self, branch: &WorkBranch, topic: Topic, why: &str) -> Result<()> {
        self.notices.once(topic, format!("Skipped #{}: {why}.", branch.issue))
    }
}
