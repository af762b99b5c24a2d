//! A task's work in submodules and nested repositories of the checkout, which its branch cannot hold.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use crate::engine::services::Services;
use crate::engine::workspace::Workspace;
use crate::model::event::Topic;
use crate::system::git::trees::TreeChange;
use crate::system::git::worktree::submodules;
use crate::system::git::{Git, kept_folders};

/// Moves it to a kept folder. Call this once `HEAD` has gone back by `undo`, and before the workspace looks again.
pub fn set_aside(services: Services, workspace: &Workspace, branch: &str, undo: &[TreeChange]) -> Result<()> {
    let git = &workspace.git;
    let left = workspace.ownership.left.iter();
    let left = left.filter_map(|name| workspace.now.dirty.get(name));
    let committed = undo.iter().filter(|change| change.is_submodule());
    let mut paths: BTreeSet<_> = left.map(|file| file.path.components().as_path()).collect();
    paths.extend(committed.map(|change| change.path.as_path()));
    paths.retain(|path| !git.dir.join(path).is_symlink() && git.dir.join(path).join(".git").exists());
    if paths.is_empty() {
        return Ok(());
    }
    let ignored = git.ignored(paths.iter().copied())?;
    let tip = services.branches.tip(branch).unwrap_or_else(|| "files".to_owned());
    let kept = kept_folders::free_name(kept_folders::of_branch(&services.context.project, branch, &tip));
    for path in paths {
        let repository = git.dir.join(path);
        let moved = if git.has_path("HEAD", &path.to_string_lossy()) {
            kept_folders::take_edits(&repository, &kept.join(path)).and_then(|()| check_out(git, path))
        } else if ignored.contains(path) {
            Ok(())
        } else {
            kept_folders::move_to(&repository, &kept.join(path))
        };
        if let Err(error) = moved {
            let message = format!("{} still holds work that was set aside: {error:#}", path.display());
            services.context.recorder.notice(Topic::Warning, message)?;
        }
    }
    Ok(())
}

/// Call this once `HEAD` has the branch's work, which made these changes.
pub fn bring_back(services: Services, git: &Git, branch: &str, tip: &str, changes: &[TreeChange]) -> Result<()> {
    for change in changes.iter().filter(|change| change.is_submodule()) {
        if git.dir.join(&change.path).join(".git").exists() {
            // If it cannot be moved it shows as uncommitted, and the agent is told.
            let _ = submodules::fetch_kept(git).and_then(|()| check_out(git, &change.path));
        }
    }
    let kept = kept_folders::of_branch(&services.context.project, branch, tip);
    kept_folders::put_back(&kept, &git.dir)
}

/// Moves a submodule to the commit that the index names. The one that it leaves is kept.
fn check_out(git: &Git, submodule: &Path) -> Result<()> {
    submodules::keep_commits(git)?;
    let update = git.command(["submodule", "update", "--checkout", "--no-fetch", "--"]);
    update.args([submodule]).text().map(drop)
}
