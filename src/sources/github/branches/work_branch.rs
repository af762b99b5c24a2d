//! The branch on which an issue, or a round on its pull request, is worked, as it is in this repository.

use anyhow::Result;

use crate::system::git::Git;
use crate::system::git::worktree::UNFINISHED;

#[derive(Clone, Debug)]
pub struct WorkBranch {
    pub issue: u64,
    /// The same here and on `origin`.
    pub name: String,
    /// What the work goes on top of: a remote-tracking branch for an issue, and a commit for a round.
    pub base: String,
}

/// The branch that the issue's pull request comes from.
pub fn issue_branch(issue: u64) -> String {
    format!("hank/issue-{issue}")
}

pub fn tracking_ref(branch: &str) -> String {
    format!("refs/remotes/origin/{branch}")
}

impl WorkBranch {
    pub fn for_issue(issue: u64, default_branch: &str) -> Self {
        Self {
            issue,
            name: issue_branch(issue),
            base: tracking_ref(default_branch),
        }
    }

    /// A round has a branch of its own, so that reviewers never see, build on or merge a claim or unverified work.
    pub fn for_round(issue: u64, head: &str) -> Self {
        Self {
            issue,
            name: format!("{}-round", issue_branch(issue)),
            base: head.to_owned(),
        }
    }

    pub fn local_tip(&self, git: &Git) -> Option<String> {
        git.branch_tip(&self.name)
    }

    /// The local branch as far as it may be pushed, if that is beyond the base. hank's commit of unfinished work has
    /// not met the user's hooks, so it stays here, with anything on top of it.
    pub fn pushable_work(&self, git: &Git) -> Result<Option<String>> {
        let Some(tip) = self.local_tip(git) else {
            return Ok(None);
        };
        let work = match self.first_unfinished_commit(git, &tip)? {
            Some(unfinished) => git.run(["rev-parse", &format!("{unfinished}^")])?,
            None => tip,
        };
        Ok((!git.is_ancestor(&work, &self.base)).then_some(work))
    }

    pub fn first_unfinished_commit(&self, git: &Git, tip: &str) -> Result<Option<String>> {
        let log = git.command([
            "log",
            "--topo-order",
            "--reverse",
            "--no-show-signature",
            "--format=%H %s",
        ]);
        let listed = log.args([tip, "--not", &self.base, "--remotes=origin", "--"]).text()?;
        let mut commits = listed.lines().filter_map(|line| line.split_once(' '));
        let first = commits.find(|(_, subject)| *subject == UNFINISHED);
        Ok(first.map(|(id, _)| id.to_owned()))
    }

    pub fn move_to(&self, git: &Git, commit: &str) -> Result<()> {
        if self.local_tip(git).as_deref() != Some(commit) {
            git.run(["branch", "--force", "--no-track", &self.name, commit])?;
        }
        Ok(())
    }

    /// Puts work that this branch cannot go on from on another, and gives that one's name.
    pub fn keep_apart(&self, git: &Git, commit: &str) -> Result<String> {
        let name = format!("{}-kept-{commit:.8}", self.name);
        git.run(["branch", "--force", "--no-track", &name, commit])?;
        Ok(name)
    }

    /// Deletes the local branch if it holds nothing beyond `pushed`, and is checked out nowhere.
    pub fn delete_if_within(&self, git: &Git, pushed: &str) {
        if self.local_tip(git).is_some_and(|tip| git.is_ancestor(&tip, pushed)) {
            let _ = git.run(["branch", "--delete", "--force", &self.name]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::git::scratch::Scratch;

    #[test]
    fn nothing_from_the_first_unfinished_commit_on_may_be_pushed() {
        let scratch = Scratch::with("");
        let branch = WorkBranch::for_round(1, &scratch.sh("git rev-parse HEAD"));
        let commit = |subject| {
            scratch.sh(&format!(
                "git commit -q --allow-empty -m '{subject}'; git rev-parse HEAD"
            ))
        };
        let pushable = || branch.pushable_work(&scratch.git).unwrap();
        scratch.sh("git switch -qc hank/issue-1-round");
        commit(UNFINISHED);
        assert_eq!(pushable(), None);

        scratch.sh("git reset -q --hard main");
        let work = commit("work");
        for subject in [UNFINISHED, "more", UNFINISHED] {
            commit(subject);
            assert_eq!(pushable().as_ref(), Some(&work));
        }
    }
}
