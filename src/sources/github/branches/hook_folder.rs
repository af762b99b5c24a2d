//! Finds the folder from which to push, so that the user's pre-push hook sees the work that is pushed.

use anyhow::Result;

use crate::system::git::Git;
use crate::system::git::plan_paths::PlanPaths;
use crate::system::git::worktree::Worktree;
use crate::system::project::Project;

pub fn has_pre_push_hook(git: &Git) -> bool {
    let folder = git.hooks_folder();
    folder.is_ok_and(|folder| git.dir.join(folder).join("pre-push").exists())
}

/// Runs `push` in the worktree that has `commit` checked out. One is made if the work is from an earlier run.
pub fn with_work_checked_out<T>(project: &Project, commit: &str, push: impl FnOnce(&Git) -> Result<T>) -> Result<T> {
    let checkout = Git::new(&project.work_tree);
    let has_it = |worktree: &Worktree| worktree.git.resolve("HEAD").as_deref() == Some(commit);
    if let Some(worktree) = Worktree::existing(project).into_iter().find(has_it) {
        return push(&worktree.git);
    }
    if !has_pre_push_hook(&checkout) {
        return push(&checkout);
    }
    let mut worktree = Worktree::named(project, "push", &PlanPaths::default());
    worktree.publishes = true;
    let pushed = worktree
        .switch(project, commit)
        .and_then(|()| worktree.complete(project))
        .and_then(|()| push(&worktree.git));
    worktree.remove(project)?;
    pushed
}
