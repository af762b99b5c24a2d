//! Pushes a claimed branch's work, and gives the claim up.

use std::path::PathBuf;

use anyhow::Result;

use super::Branches;
use super::claim_commit::{LIFETIME, Tip};
use super::claims::{BranchClaim, OnTop};
use super::origin::Move;
use super::work_branch::{WorkBranch, issue_branch};
use crate::sources::github::saved::SavedIssue;

/// In Actions' temporary folder. The workflow uploads what is in it.
const REFUSED_WORK: &str = "hank-refused";

impl Branches {
    /// The local work that may be pushed. There is none while it lacks commits that were on `origin`.
    pub fn work_to_push(&self, branch: &WorkBranch, saved: &SavedIssue) -> Result<Option<String>> {
        let keeps_what_was_found = |work: &String| {
            let found = saved.found_on_origin.as_ref();
            found.is_none_or(|found| self.git.is_ancestor(found, work))
        };
        Ok(branch.pushable_work(&self.git)?.filter(keeps_what_was_found))
    }

    /// Pushes `work`, or with `None` deletes the branch. False if the branch on `origin` is no longer this runner's.
    pub fn push(
        &mut self,
        branch: &WorkBranch,
        work: Option<&str>,
        on_top: OnTop,
        saved: &mut SavedIssue,
    ) -> Result<bool> {
        let Some(claim) = own_claim(branch, saved) else {
            return Ok(false);
        };
        let pushed = self.claims.push(&claim, work, on_top)?;
        if !pushed || on_top == OnTop::Release {
            saved.claim = None;
        }
        Ok(pushed)
    }

    /// Pushes what there is and lets the next runner go on. The local branch stays, for the user to read.
    pub fn release(&mut self, branch: &WorkBranch, saved: &mut SavedIssue) -> Result<()> {
        if let Some(work) = self.work_to_push(branch, saved)?
            && let Err(error) = self.push(branch, Some(&work), OnTop::Release, saved)
        {
            let what = format!("its work is only on the local branch {}", branch.name);
            self.notices.warn_of_failure(branch.issue, &what, &error)?;
        }
        self.let_go(branch, saved)
    }

    /// Lets the next runner go on from what `origin` has, pushing no work.
    pub fn let_go(&mut self, branch: &WorkBranch, saved: &mut SavedIssue) -> Result<()> {
        let Some(claim) = own_claim(branch, saved) else {
            return Ok(());
        };
        if let Err(error) = self.claims.let_go(&claim) {
            return self
                .notices
                .warn_of_failure(branch.issue, "its claim is left to expire", &error);
        }
        saved.claim = None;
        branch.delete_if_within(&self.git, &branch.base);
        Ok(())
    }

    /// Adds a round's work to its pull request. False if someone else has pushed to that since the round began.
    pub fn add_to_pull_request(&self, round: &WorkBranch, work: &str) -> Result<bool> {
        let name = issue_branch(round.issue);
        match self.claims.origin.tip(&name)? {
            Some(tip) if self.git.is_ancestor(work, &tip.id) => Ok(true),
            Some(tip) if tip.id == round.base => self.claims.origin.make(&Move {
                branch: &name,
                from: Some(&round.base),
                to: Some(work),
                new_work: Some(work),
            }),
            _ => Ok(false),
        }
    }

    /// A branch that ends in an old commit would look abandoned without a claim on top.
    pub fn needs_claim(&self, work: &str) -> Result<bool> {
        Ok(Tip::read(&self.git, work)?.is_older_than(LIFETIME / 2))
    }

    /// A runner of GitHub Actions is thrown away, with its local branches. Says whether the work was bundled.
    pub fn bundle_for_upload(&self, branch: &WorkBranch) -> bool {
        let Some(temporary) = std::env::var_os("RUNNER_TEMP") else {
            return false;
        };
        let folder = PathBuf::from(temporary).join(REFUSED_WORK);
        let file = folder.join(format!("issue-{}.bundle", branch.issue));
        let bundle = self.git.command(["bundle", "create"]).args([file]);
        let bundle = bundle.args([format!("{}..refs/heads/{}", branch.base, branch.name)]);
        std::fs::create_dir_all(folder).is_ok() && bundle.text().is_ok()
    }
}

fn own_claim(branch: &WorkBranch, saved: &SavedIssue) -> Option<BranchClaim> {
    Some(BranchClaim {
        branch: branch.clone(),
        key: saved.claim.clone()?,
    })
}
