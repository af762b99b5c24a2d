//! The user's branch, on which workers' tasks land.

use anyhow::{Context, Result, ensure};

use crate::system::git::Git;

pub struct Target {
    /// In the user's checkout.
    pub git: Git,
    /// The one that it was on when the run began. `None` for a detached `HEAD`.
    branch: Option<String>,
}

impl Target {
    pub fn new(git: Git, branch: Option<String>) -> Self {
        Self { git, branch }
    }

    /// For git, in the checkout. The user may be on another branch by now, whose commits must not come along.
    pub fn name(&self) -> String {
        self.branch
            .as_ref()
            .map_or("HEAD".to_owned(), |branch| format!("refs/heads/{branch}"))
    }

    /// For an agent, in a worktree.
    pub fn short_name(&self) -> Result<String> {
        self.branch.clone().map_or_else(|| self.head(), Ok)
    }

    pub fn head(&self) -> Result<String> {
        self.git
            .resolve(&self.name())
            .with_context(|| format!("{} is gone", self.name()))
    }

    pub fn has(&self, commit: &str) -> bool {
        self.git.is_ancestor(commit, &self.name())
    }

    /// git itself refuses if this would overwrite anything that the user has not committed.
    pub fn fast_forward(&self, commit: &str) -> Result<()> {
        let name = self.branch.as_deref().unwrap_or("a detached HEAD");
        ensure!(self.git.branch() == self.branch, "your checkout is no longer on {name}");
        self.git.fast_forward(commit)
    }
}
