//! Which of the commits in the user's checkout are a task's own.

use crate::engine::record::TaskRecord;
use crate::engine::workspace::Workspace;
use crate::model::event::Commit;
use crate::policy::authorship::{AGENT_ACTION, ReflogEntry, is_agents};
use crate::system::git::Git;

/// What has moved `HEAD` since the task was taken up, oldest first.
pub struct Reflog(Vec<ReflogEntry>);

impl Reflog {
    pub fn since_start_of(record: &TaskRecord, git: &Git) -> Self {
        Self::of(git.reflog_since(record.since), record)
    }

    fn of(mut entries: Vec<ReflogEntry>, record: &TaskRecord) -> Self {
        // The list may begin with what led up to the base.
        let is_base = |entry: &ReflogEntry| Some(&entry.commit) == record.base.as_ref();
        let before_agent = entries
            .iter()
            .take_while(|entry| !entry.action.starts_with(AGENT_ACTION))
            .count();
        if let Some(base) = entries[..before_agent].iter().position(is_base) {
            entries.drain(..=base);
        }
        Self(entries)
    }

    /// For each commit, oldest first. hank's own commits to undo ticks count as the task's.
    pub fn are_own(&self, commits: &[String], record: &TaskRecord) -> Vec<bool> {
        let owners = commits.iter().zip(is_agents(commits, &self.0));
        owners
            .map(|(commit, is_agents)| is_agents || record.hanks_commits.contains(commit))
            .collect()
    }

    /// Whether the agent made this commit during the task, as opposed to coming upon it on another branch.
    pub fn agent_made(&self, commit: &str) -> bool {
        // A rebase words its entries otherwise, and what it copies may be anyone's.
        let committed = format!("{AGENT_ACTION}: ");
        self.0
            .iter()
            .any(|entry| entry.commit == commit && entry.action.starts_with(&committed) && entry.made_its_commit())
    }

    /// Whether nobody else has moved `HEAD`.
    pub fn is_all_own(&self, record: &TaskRecord) -> bool {
        let is_own = |entry: &ReflogEntry| {
            entry.action.starts_with(AGENT_ACTION) || record.hanks_commits.contains(&entry.commit)
        };
        self.0.iter().all(is_own)
    }
}

/// Oldest first.
pub fn own_commits(workspace: &mut Workspace, record: &TaskRecord) -> Vec<Commit> {
    if record.key.is_empty() || workspace.now.head == record.base {
        return Vec::new();
    }
    let commits = workspace.history_since(record.base.as_deref()).commits;
    let ids: Vec<_> = commits.iter().map(|commit| commit.id.clone()).collect();
    let are_own = Reflog::of(workspace.reflog_since(record.since), record).are_own(&ids, record);
    let own = commits.into_iter().zip(are_own).filter(|(_, is_own)| *is_own);
    own.map(|(commit, _)| commit).collect()
}
