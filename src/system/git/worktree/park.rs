//! Empties a worktree of a task's work, losing none of it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{UNFINISHED, Worktree, kept_folders, submodules};
use crate::model::text::listing;
use crate::policy::ownership::is_bookkeeping;
use crate::system::git::NO_HOOKS;
use crate::system::git::draft::Draft;
use crate::system::git::exclude::is_record;
use crate::system::git::snapshot::{Dirty, Scanner, Snapshot};
use crate::system::project::{Project, operation_in_progress};

/// Its reflog holds the files that seemed to be nobody's work, such as the verify command's output.
const LEFTOVERS: &str = "refs/hank/leftovers";

impl Worktree {
    /// Leaves all of the work on the noted branch, committing the `unfinished` paths, and lets go of that branch.
    pub fn park(&self, unfinished: &[String]) -> Result<()> {
        let Some(branch) = self.noted_branch() else {
            return Ok(());
        };
        // Nothing is at work here any more, so a lock is one that a killed git left.
        let git_dir = Project::at(&self.git.dir)?.git_dir().to_owned();
        for lock in ["index.lock", "HEAD.lock"] {
            let _ = std::fs::remove_file(git_dir.join(lock));
        }
        submodules::keep_commits(&self.git)?;
        let notes = self.return_notes()?;
        if let Some(operation @ ("rebase" | "am")) = operation_in_progress(&self.git.dir) {
            self.abandon(operation, &branch)?;
        }
        let snapshot = self.scan()?;
        let unfinished: HashSet<_> = unfinished.iter().collect();
        let mut work = Vec::new();
        let mut rest = Vec::new();
        for (name, file) in &snapshot.dirty {
            if unfinished.contains(name) {
                work.push(file);
            } else if !notes.contains(name) && self.exists_only_here(name, file) {
                rest.push(file);
            }
        }
        let head = self.commit_unfinished(&snapshot, &work, &branch)?;
        self.keep_leftovers(&rest, &head, &branch)?;
        let tip = self.move_branch(&branch, &head)?;
        let kept = kept_folders::free_name(self.kept_folder(&branch, &tip));
        for repository in kept_folders::repositories_in(&self.git.dir, &snapshot) {
            if !self.setup_files.iter().any(|made| Path::new(made) == repository) {
                kept_folders::keep(&self.git.dir.join(&repository), &kept.join(&repository))?;
            }
        }
        let _ = std::fs::remove_dir_all(git_dir.join("sequencer"));
        Ok(fs_err::remove_file(self.beside("branch"))?)
    }

    fn scan(&self) -> Result<Snapshot> {
        Scanner::new(&self.git.dir).scan(&|_| true)
    }

    /// Halfway through, `HEAD` lacks commits that the branch still has. The halfway state is kept under a ref.
    fn abandon(&self, operation: &str, branch: &str) -> Result<()> {
        let snapshot = self.scan()?;
        let head = snapshot.head.as_deref().context("the worktree has no commit")?;
        let draft = Draft::of_commit(&self.git, head)?;
        draft.take(&snapshot.dirty.values().collect::<Vec<_>>())?;
        let message = format!("Work on {branch}, halfway through `git {operation}`");
        self.git.keep(&draft.commit(&message, Some(head))?)?;
        let quietly = |args: &[&str]| self.git.command(NO_HOOKS).args(args).text();
        if quietly(&[operation, "--abort"]).is_err() {
            quietly(&[operation, "--quit"])?;
            quietly(&["checkout", "--quiet", "--force", "--detach", branch, "--"])?;
        }
        Ok(())
    }

    /// Detaches `HEAD`, and returns it.
    fn commit_unfinished(&self, snapshot: &Snapshot, work: &[&Dirty], branch: &str) -> Result<String> {
        // After `git checkout --orphan` there is no commit to build on.
        let head = snapshot.head.clone().or_else(|| self.git.resolve(branch));
        let mut head = head.context("the worktree has no commit")?;
        if !work.is_empty() {
            let draft = Draft::of_commit(&self.git, &head)?;
            draft.take(work)?;
            head = draft.commit(UNFINISHED, Some(&head))?;
        }
        self.git.run(["update-ref", "--no-deref", "HEAD", &head])?;
        if !work.is_empty() {
            // Once git tracks the new files, the next switch takes them away.
            self.git.command(NO_HOOKS).args(["reset", "--quiet"]).text()?;
        }
        Ok(head)
    }

    fn exists_only_here(&self, name: &str, file: &Dirty) -> bool {
        if is_record(name) || self.holds_ticks(name) || self.setup_files.iter().any(|made| made == name) {
            return false;
        }
        let here = self.git.dir.join(&file.path);
        let read = |path: &Path| path.is_file().then(|| std::fs::read(path).ok()).flatten();
        let is_same = || read(&self.project.work_tree.join(&file.path)).is_some_and(|users| Some(users) == read(&here));
        here.symlink_metadata().is_ok_and(|found| !found.is_dir()) && !is_same()
    }

    fn keep_leftovers(&self, files: &[&Dirty], head: &str, branch: &str) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let draft = Draft::of_commit(&self.git, head)?;
        draft.take(files)?;
        let names: Vec<_> = files.iter().map(|file| file.path.to_string_lossy()).collect();
        let commit = draft.commit(&format!("Left on {branch}: {}", listing(&names, 5)), Some(head))?;
        if names.iter().any(|name| is_bookkeeping(name)) {
            self.git.keep(&commit)?;
        } else {
            self.git.run(["update-ref", "--create-reflog", LEFTOVERS, &commit])?;
        }
        Ok(())
    }

    /// The agent may have left its branch: to look at an older commit, or to begin again. That loses no commit.
    /// Returns the branch's tip.
    fn move_branch(&self, branch: &str, head: &str) -> Result<String> {
        let reference = format!("refs/heads/{branch}");
        match self.git.resolve(&reference) {
            Some(tip) if tip == head || self.git.is_ancestor(head, &tip) => return Ok(tip),
            Some(tip) if !self.git.is_ancestor(&tip, head) => {
                self.git.keep(&tip)?;
            }
            _ => {}
        }
        self.git.run(["update-ref", "--create-reflog", &reference, head])?;
        Ok(head.to_owned())
    }

    /// Named after the tip too, so that a task that starts afresh does not get what an earlier try left.
    pub(super) fn kept_folder(&self, branch: &str, tip: &str) -> PathBuf {
        let name = format!("{}-{}", branch.replace('/', "-"), &tip[..tip.len().min(8)]);
        Self::kept_home(&self.project).join(name)
    }
}
