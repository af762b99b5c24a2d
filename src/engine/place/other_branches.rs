//! Finds commits that a worker has taken from other branches, as by merging one. They must not land with its task.

use anyhow::Result;

use crate::engine::record::{TaskRecord, first_try_of};
use crate::engine::workspace::Workspace;

/// Enough to find the branches, and few enough for a command line.
const MOST_COMMITS: usize = 100;

/// The branches whose commits are in the work, and may not be. Also notes which commits are the task's own.
/// `upstream` stands for what the work may be brought up to date with, in the words of `git rev-list`.
pub fn taken_from(workspace: &mut Workspace, record: &mut TaskRecord, upstream: String) -> Result<Vec<String>> {
    let reflog = workspace.reflog_since(record.since);
    let made = reflog.into_iter().filter(|entry| entry.made_its_commit());
    record.made_commits.extend(made.map(|entry| entry.commit));
    let commits = workspace.history_since(record.base.as_deref()).commits;
    if commits.iter().all(|commit| record.made_commits.contains(&commit.id)) {
        return Ok(Vec::new());
    }

    let git = &workspace.git;
    let mut allowed = git.branches_holding(&[])?;
    allowed.retain(|branch| names(&record.brief, branch));
    allowed.push(first_try_of(&record.branch));
    allowed.extend(record.base.clone());
    allowed.extend(record.dropped_bases.clone());
    allowed.push(upstream);
    let list = git.command(["rev-list", "--no-merges", "--ignore-missing", "HEAD", "--not"]);
    let listed = list.args(allowed).args(["--"]).text()?;
    let foreign = listed.lines().filter(|commit| !record.made_commits.contains(*commit));
    let foreign: Vec<_> = foreign.take(MOST_COMMITS).collect();
    if foreign.is_empty() {
        return Ok(Vec::new());
    }
    let mut branches = git.branches_holding(&foreign)?;
    // A copy of the task's branch, as on a remote, shows nothing about whose a commit is.
    branches.retain(|branch| !branch.ends_with(&record.branch));
    Ok(branches)
}

fn names(text: &str, branch: &str) -> bool {
    let mut words = text.split(|c: char| c.is_whitespace() || "`'\"(),;:".contains(c));
    words.any(|word| word.trim_end_matches('.') == branch)
}
