//! The changes that some commits made, as a patch.

use std::collections::HashSet;

use anyhow::{Context, Result};

use super::{Git, Invocation};

/// Whatever the user's settings for `git diff`, the patch has git's usual form and runs no program of theirs.
const PLAIN_DIFF: [&str; 14] = [
    "-c",
    "core.quotePath=false",
    "-c",
    "diff.context=3",
    "-c",
    "diff.suppressBlankEmpty=false",
    "diff",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-relative",
    "--submodule=short",
    "--src-prefix=a/",
    "--dst-prefix=b/",
];

/// Commits that follow each other directly.
#[derive(Clone, Debug, PartialEq)]
pub struct CommitRange {
    /// The parent of the first, or the empty tree.
    pub from: String,
    pub to: String,
}

impl Git {
    pub fn branch_names(&self) -> Result<HashSet<String>> {
        let listed = self.run(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// Groups commits, oldest first, so that none of anyone else's lies within a range.
    pub fn ranges<'a>(&self, commits: impl Iterator<Item = &'a str>) -> Result<Vec<CommitRange>> {
        let names: String = commits.map(|commit| format!("{commit}^{{commit}}\n")).collect();
        let list = self.command(["rev-list", "--no-walk=unsorted", "--parents", "--stdin"]);
        let listed = list
            .input(names)
            .text()
            .context("its commits are no longer in this repository")?;
        let mut ranges: Vec<CommitRange> = Vec::new();
        for line in listed.lines() {
            let mut ids = line.split(' ').map(str::to_owned);
            let to = ids.next().unwrap_or_default();
            let from = ids.next().map_or_else(|| self.empty_tree(), Ok)?;
            match ranges.last_mut() {
                Some(last) if last.to == from => last.to = to,
                _ => ranges.push(CommitRange { from, to }),
            }
        }
        Ok(ranges)
    }

    pub fn plain_diff(&self) -> Invocation {
        self.command(PLAIN_DIFF)
    }

    /// `git diff` over a range, with these options, leaving out these paths, which start from this folder.
    pub fn patch(&self, range: &CommitRange, options: &[&str], left_out: &[String]) -> Result<Vec<u8>> {
        let exclusions = left_out.iter().map(|path| format!(":(exclude,literal){path}"));
        let diff = self.plain_diff().args(options);
        diff.args(["--end-of-options", &range.from, &range.to, "--", ":/"])
            .args(exclusions)
            .bytes()
    }
}
