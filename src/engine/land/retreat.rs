//! Works out where the user's branch goes when a task in the checkout is set aside.

use std::collections::HashSet;

use anyhow::Result;

use super::authorship::Reflog;
use crate::engine::record::TaskRecord;
use crate::engine::workspace::Workspace;
use crate::model::text::{clip, listing};
use crate::system::git::trees::TreeChange;

/// Why nothing can be moved.
pub type Obstacle = String;

/// Where the user's branch goes.
pub struct Retreat {
    /// `None` is before the first commit.
    pub head: Option<String>,
    /// Some of the task's commits had to stay, and `head` reverts them.
    pub reverts: bool,
    /// What anyone else has committed since the task began.
    pub others_paths: HashSet<String>,
}

/// The tip of the user's branch, which may no longer be checked out. An agent that began a branch of its own can be
/// brought back, but a switch by the user, or to a branch with other commits, is not hank's to undo.
pub fn users_tip(workspace: &Workspace, record: &TaskRecord) -> Result<Result<Option<String>, Obstacle>> {
    let Workspace { git, now, .. } = workspace;
    if now.branch == record.users_branch {
        return Ok(Ok(now.head.clone()));
    }
    let Some(branch) = &record.users_branch else {
        return Ok(Err("the checkout has left a detached HEAD".to_owned()));
    };
    if let Some(tip) = git.branch_tip(branch)
        && git.is_ancestor(&tip, "HEAD")
    {
        let reflog = Reflog::since_start_of(record, git);
        let ahead = git.run(["rev-list", &format!("{tip}..HEAD"), "--"])?;
        if reflog.is_all_own(record) && ahead.lines().all(|commit| reflog.agent_made(commit)) {
            return Ok(Ok(Some(tip)));
        }
    }
    Ok(Err(format!("the checkout has left {branch}")))
}

/// The task's commits are removed, except those that were pushed or lie under someone else's, which are reverted.
pub fn plan(workspace: &Workspace, record: &TaskRecord) -> Result<Result<Retreat, Obstacle>> {
    let git = &workspace.git;
    let mut retreat = Retreat {
        head: record.base.clone(),
        reverts: false,
        others_paths: HashSet::new(),
    };
    let Some(head) = &workspace.now.head else {
        return Ok(Ok(retreat));
    };
    let reflog = Reflog::since_start_of(record, git);
    let floor = record.base.as_ref().and_then(|base| git.merge_base(base, head).ok());
    // If the base has been rewritten, it comes back only if that was the agent's doing.
    if !reflog.is_all_own(record) {
        retreat.head.clone_from(&floor);
    }
    let range = floor.map_or(head.clone(), |floor| format!("{floor}..{head}"));
    let listed = git.run(["rev-list", "--first-parent", "--reverse", &range, "--"])?;
    let commits: Vec<_> = listed.lines().map(str::to_owned).collect();
    let unpushed = git.run(["rev-list", &range, "--not", "--remotes", "--"])?;
    let are_own = reflog.are_own(&commits, record);
    let must_stay = |index: &usize| !are_own[*index] || !unpushed.contains(&commits[*index]);
    let Some(last) = (0..commits.len()).rfind(must_stay) else {
        return Ok(Ok(retreat));
    };

    let staying = git.tree_or_empty(Some(&commits[last]))?;
    let mut tree = staying.clone();
    for (commit, is_own) in commits.iter().zip(are_own).take(last + 1).rev() {
        let parent = git.tree_or_empty(git.resolve(&format!("{commit}^")).as_deref())?;
        let mut changes = git.tree_changes(commit, &parent)?;
        changes.retain(|change| workspace.is_content(&change.name()));
        if !is_own {
            retreat.others_paths.extend(changes.iter().map(TreeChange::name));
            continue;
        }
        match git.merge_changes(&tree, commit, changes)? {
            Ok(reverted) => tree = reverted,
            Err(paths) => {
                return Ok(Err(format!(
                    "reverting it conflicts with later commits in {}",
                    listing(&paths, 10)
                )));
            }
        }
    }
    retreat.head = Some(commits[last].clone());
    retreat.reverts = tree != staying;
    if retreat.reverts {
        let message = format!("chore: set aside \"{}\"", clip(record.name(), 50));
        retreat.head = Some(git.commit_tree(&tree, retreat.head.as_deref()).input(message).text()?);
    }
    Ok(Ok(retreat))
}
