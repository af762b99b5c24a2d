//! Keeps the user's uncommitted files as they last left them, for when a task that touched them is set aside.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::engine::record::{StagedFiles, UserFiles};
use crate::engine::workspace::Workspace;
use crate::system::git::Draft;
use crate::system::git::snapshot::{Dirty, LARGE_FILE};

/// Saving again what has not changed would cost git commands between every two calls.
#[derive(Default)]
pub struct SavedUserFiles {
    files: UserFiles,
    index_entries: Vec<u8>,
}

impl SavedUserFiles {
    /// For a task that is starting.
    pub fn current(&mut self, workspace: &Workspace) -> Result<UserFiles> {
        let Workspace { git, now, .. } = workspace;
        let index_entries = now.staged(&workspace.ownership.users);
        if hashes(workspace) != self.files.hashes || index_entries != self.index_entries {
            self.files = UserFiles::default();
            add(&mut self.files, workspace)?;
            let names = self.files.saved.clone();
            let tree = git.staged_tree(now, &names)?;
            self.files.staged = Some(StagedFiles { names, tree });
            self.index_entries = index_entries;
        }
        self.files.base.clone_from(&now.head);
        Ok(self.files.clone())
    }
}

/// Call this after each call, so that what the agent did to the files is not taken for the user's doing.
pub fn note_agents(files: &mut UserFiles, workspace: &Workspace) {
    files.hashes = hashes(workspace);
}

/// After a call that was killed, a file that is no longer uncommitted may be so by the agent's hand.
pub fn note_kill(files: &mut UserFiles, workspace: &Workspace) {
    files.hashes.retain(|name, _| workspace.now.dirty.contains_key(name));
}

/// Takes in what the user has done since the last call.
pub fn add(files: &mut UserFiles, workspace: &Workspace) -> Result<()> {
    let before = std::mem::replace(&mut files.hashes, hashes(workspace));
    let mut taken = Vec::new();
    let mut on_commits = Vec::new();
    for (name, hash) in &files.hashes {
        let file = &workspace.now.dirty[name];
        let metadata = workspace.git.dir.join(&file.path).symlink_metadata();
        if metadata.is_ok_and(|found| found.is_dir() || found.len() > LARGE_FILE) {
            files.unsaved.insert(name.clone());
        } else if before.get(name) != Some(hash) {
            files.saved.insert(name.clone());
            taken.push(file);
            if !file.untracked && !before.contains_key(name) {
                on_commits.push(file);
            }
        }
    }
    // The user has committed or discarded these.
    files
        .saved
        .retain(|name| files.hashes.contains_key(name) || !before.contains_key(name));
    if let Some(staged) = &mut files.staged {
        staged.names.retain(|name| files.hashes.get(name) == before.get(name));
    }
    if taken.is_empty() {
        return Ok(());
    }
    let draft = match &files.tree {
        Some(tree) => Draft::of_commit(&workspace.git, tree)?,
        None => Draft::empty(&workspace.git)?,
    };
    draft.take(&taken)?;
    leave_out_commits(&draft, files, workspace, &on_commits)?;
    files.tree = Some(draft.tree()?);
    Ok(())
}

/// The user has edited these files after the task committed them. Only their edit is theirs, if it stands alone.
fn leave_out_commits(draft: &Draft, files: &UserFiles, workspace: &Workspace, edited: &[&Dirty]) -> Result<()> {
    let git = &workspace.git;
    let (Some(base), Some(head)) = (&files.base, &workspace.now.head) else {
        return Ok(());
    };
    if base == head || edited.is_empty() {
        return Ok(());
    }
    let mut edits = git.tree_changes(head, &draft.tree()?)?;
    edits.retain(|edit| edited.iter().any(|file| file.path == edit.path));
    let mut earlier = git.tree_changes(base, &git.tree_or_empty(files.tree.as_deref())?)?;
    earlier.retain(|change| change.to.is_some());
    let without_task = git.tree_with(base, &earlier)?;
    for edit in edits {
        let path = edit.path.clone();
        if let Ok(merged) = git.merge_changes(&without_task, head, vec![edit])? {
            let mut changes = git.tree_changes(&draft.tree()?, &merged)?;
            changes.retain(|change| change.path == path);
            draft.apply(&changes)?;
        }
    }
    Ok(())
}

fn hashes(workspace: &Workspace) -> BTreeMap<String, u64> {
    let users = workspace.ownership.users.iter();
    users
        .filter_map(|name| Some((name.clone(), workspace.now.dirty.get(name)?.hash)))
        .collect()
}
