//! Empties a worktree of a task's work, losing none of it.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};

use super::{UNFINISHED, Worktree, submodules};
use crate::model::text::listing;
use crate::policy::ownership::is_bookkeeping;
use crate::system::git::draft::Draft;
use crate::system::git::exclude::is_record;
use crate::system::git::head::operation_in_progress;
use crate::system::git::snapshot::{Dirty, Scanner, Snapshot};
use crate::system::git::{kept_folders, locks};
use crate::system::project::{Project, git_dir_of};

/// Its reflog holds the files that seemed to be nobody's work, such as the verify command's output.
const LEFTOVERS: &str = "refs/hank/leftovers";

/// Work that its task's branch could not take.
#[derive(Debug)]
pub struct KeptCommit {
    pub what: String,
    pub reference: String,
}

impl Worktree {
    /// Leaves all of the work on the noted branch, committing the `unfinished` paths, and lets go of that branch.
    /// `current` is a snapshot, if the caller has just taken one.
    pub fn park(&self, unfinished: &[String], mut current: Option<&Snapshot>) -> Result<Vec<KeptCommit>> {
        let mut kept_commits = Vec::new();
        let Some(branch) = self.noted_branch() else {
            return Ok(kept_commits);
        };
        self.remove_locks();
        submodules::keep_commits(&self.git)?;
        let notes = self.return_notes()?;
        if let Some(operation @ ("rebase" | "am")) = operation_in_progress(&self.git.dir) {
            kept_commits.push(self.abandon(operation, &branch)?);
            current = None;
        }
        let snapshot = match current {
            Some(snapshot) => snapshot.clone(),
            None => self.scan()?,
        };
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
        kept_commits.extend(self.keep_leftovers(&rest, &head, &branch)?);
        let tip = if snapshot.branch.as_ref() == Some(&branch) && snapshot.head.as_ref() == Some(&head) {
            head
        } else {
            self.move_branch(&branch, &head, &mut kept_commits)?
        };
        let kept = kept_folders::free_name(kept_folders::of_branch(&self.project, &branch, &tip));
        for repository in kept_folders::repositories_in(&self.git.dir, &snapshot) {
            if !self.setup_files.iter().any(|made| Path::new(made) == repository) {
                kept_folders::keep(&self.git.dir.join(&repository), &kept.join(&repository))?;
            }
        }
        let _ = std::fs::remove_dir_all(Project::at(&self.git.dir)?.git_dir().join("sequencer"));
        fs_err::remove_file(self.beside("branch"))?;
        Ok(kept_commits)
    }

    /// Call this while nothing is at work here: a lock is then one that a killed git left.
    pub fn remove_locks(&self) {
        let mut own = git_dir_of(&self.git.dir).map_or_else(Vec::new, |git_dir| locks::of_work_tree(&git_dir));
        if let Some(branch) = self.noted_branch() {
            own.push(locks::of_ref(&self.project, &format!("refs/heads/{branch}")));
        }
        for lock in own {
            locks::remove_unless_passing(&lock);
        }
    }

    fn keep_commit(&self, commit: &str, what: String) -> Result<KeptCommit> {
        let reference = self.git.keep(commit)?;
        Ok(KeptCommit { what, reference })
    }

    fn scan(&self) -> Result<Snapshot> {
        Scanner::new(&self.git.dir).scan(&|_| true)
    }

    /// Halfway through, `HEAD` lacks commits that the branch still has. The halfway state is kept under a ref.
    fn abandon(&self, operation: &str, branch: &str) -> Result<KeptCommit> {
        let snapshot = self.scan()?;
        let head = snapshot.head.as_deref().context("the worktree has no commit")?;
        let draft = Draft::of_commit(&self.git, head)?;
        draft.take(&snapshot.dirty.values().collect::<Vec<_>>())?;
        let message = format!("Work on {branch} stopped halfway through `git {operation}`");
        let kept = self.keep_commit(&draft.commit(&message, Some(head))?, message)?;
        if self.git.run([operation, "--abort"]).is_err() {
            self.git.run([operation, "--quit"])?;
            self.git
                .run(["checkout", "--quiet", "--force", "--detach", branch, "--"])?;
        }
        Ok(kept)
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
            self.git.run(["reset", "--quiet"])?;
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

    fn keep_leftovers(&self, files: &[&Dirty], head: &str, branch: &str) -> Result<Option<KeptCommit>> {
        if files.is_empty() {
            return Ok(None);
        }
        let draft = Draft::of_commit(&self.git, head)?;
        draft.take(files)?;
        let names: Vec<_> = files.iter().map(|file| file.path.to_string_lossy()).collect();
        let message = format!("Work on {branch} changed {}, which cannot land", listing(&names, 5));
        let commit = draft.commit(&message, Some(head))?;
        if names.iter().any(|name| is_bookkeeping(name)) {
            return self.keep_commit(&commit, message).map(Some);
        }
        self.git.run(["update-ref", "--create-reflog", LEFTOVERS, &commit])?;
        Ok(None)
    }

    /// The agent may have left its branch: to look at an older commit, or to begin again. That loses no commit.
    /// Returns the branch's tip.
    fn move_branch(&self, branch: &str, head: &str, kept: &mut Vec<KeptCommit>) -> Result<String> {
        let reference = format!("refs/heads/{branch}");
        match self.git.resolve(&reference) {
            Some(tip) if tip == head || self.git.is_ancestor(head, &tip) => return Ok(tip),
            Some(tip) if !self.git.is_ancestor(&tip, head) => {
                kept.push(self.keep_commit(&tip, format!("An agent dropped work from {branch}"))?);
            }
            _ => {}
        }
        self.git.run(["update-ref", "--create-reflog", &reference, head])?;
        Ok(head.to_owned())
    }
}
