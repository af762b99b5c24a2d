//! Keeps the user's uncommitted files as they last left them, for when a task that touched them is set aside.

use anyhow::Result;

use crate::engine::record::UserFiles;
use crate::engine::workspace::Workspace;
use crate::system::git::Draft;
use crate::system::git::snapshot::LARGE_FILE;

/// Saving again what has not changed would cost git commands between every two calls.
#[derive(Default)]
pub struct SavedUserFiles {
    hashes: Vec<u64>,
    files: UserFiles,
}

impl SavedUserFiles {
    /// For a task that is starting.
    pub fn current(&mut self, workspace: &Workspace) -> Result<UserFiles> {
        let users = workspace.ownership.users.iter();
        let hashes: Vec<_> = users
            .filter_map(|name| Some(workspace.now.dirty.get(name)?.hash))
            .collect();
        if hashes != self.hashes || hashes.contains(&0) {
            self.files = UserFiles::default();
            add(&mut self.files, workspace)?;
            self.hashes = hashes;
        }
        Ok(self.files.clone())
    }
}

/// Takes the user's files as they are now. Those that an agent has committed or deleted stay as they were saved.
pub fn add(files: &mut UserFiles, workspace: &Workspace) -> Result<()> {
    let mut taken = Vec::new();
    for name in &workspace.ownership.users {
        let Some(file) = workspace.now.dirty.get(name) else {
            continue;
        };
        let metadata = workspace.git.dir.join(&file.path).symlink_metadata();
        if metadata.is_ok_and(|found| found.is_dir() || found.len() > LARGE_FILE) {
            files.unsaved.insert(name.clone());
        } else {
            files.saved.insert(name.clone());
            taken.push(file);
        }
    }
    if taken.is_empty() {
        return Ok(());
    }
    let draft = match &files.tree {
        Some(tree) => Draft::of_commit(&workspace.git, tree)?,
        None => Draft::empty(&workspace.git)?,
    };
    draft.take(&taken)?;
    files.tree = Some(draft.tree()?);
    Ok(())
}
