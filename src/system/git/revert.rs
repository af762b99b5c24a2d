//! Takes some commits' changes back: worked out apart first, so that a conflict never reaches the checkout.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::Git;
use super::draft::Draft;
use super::head::operation_in_progress;
use super::patch::CommitRange;
use crate::model::file_edit::FileEdit;
use crate::model::text::listing;
use crate::system::project::Project;

pub struct Revert {
    git: Git,
    head: String,
    /// A commit on no branch, with the files as they are to be.
    reverted: String,
    /// What it changes, from the top of the work tree.
    pub paths: Vec<PathBuf>,
}

impl Revert {
    /// Changes nothing. `ranges` are oldest first, and `left_out` starts from the project's root.
    pub fn prepare(project: &Project, ranges: &[CommitRange], left_out: &[String]) -> Result<Self> {
        let git = Git::new(&project.work_tree);
        if let Some(operation) = operation_in_progress(&git.dir) {
            bail!("a `git {operation}` is in progress. Finish or abort it first");
        }
        let head = git.resolve("HEAD").context("this branch has no commit")?;
        let mut tree = git.tree_or_empty(Some(&head))?;
        for range in ranges.iter().rev() {
            let listed = Git::new(&project.root).patch(range, &["--name-only", "-z", "--no-renames"], left_out)?;
            let wanted: HashSet<_> = listed.split(|&byte| byte == 0).collect();
            let mut changes = git.tree_changes(&range.to, &range.from)?;
            changes.retain(|change| wanted.contains(change.path.as_os_str().as_encoded_bytes()));
            tree = match git.merge_changes(&tree, &range.to, changes)? {
                Ok(merged) => merged,
                Err(conflicts) => bail!("later changes conflict with it, in {}", listing(&conflicts, 10)),
            };
        }
        let reverted = Draft::of_commit(&git, &tree)?.commit("Revert", Some(&head))?;
        let changed = git.command(["diff-tree", "-r", "-z", "--name-only", "--no-renames", &head, &reverted]);
        let paths = changed.paths()?;
        let this = Self {
            git,
            head,
            reverted,
            paths,
        };
        this.require_no_work_in_the_way()?;
        Ok(this)
    }

    /// Changes the files and the index. The user's other changes stay as they are.
    pub fn apply(&self) -> Result<()> {
        self.switch(&self.head, &self.reverted)
    }

    pub fn take_back(&self) -> Result<()> {
        self.switch(&self.reverted, &self.head)
    }

    /// Commits it with these edits, through the user's hooks, and returns the commit's id. It must have been applied.
    pub fn commit(&self, edits: &[FileEdit], message: &str) -> Result<String> {
        ensure!(
            self.git.resolve("HEAD").as_ref() == Some(&self.head),
            "a commit was made meanwhile"
        );
        if self.paths.is_empty() {
            self.git.commit_edits(edits, message)?;
        } else {
            self.git.commit_tree_with_edits(&self.reverted, edits, message)?;
        }
        self.git.run(["rev-parse", "HEAD"])
    }

    /// git refuses, and changes nothing, if one of the files has been edited.
    fn switch(&self, from: &str, to: &str) -> Result<()> {
        self.git.command(["update-index", "-q", "--refresh"]).output()?;
        self.git.run(["read-tree", "-m", "-u", from, to])?;
        Ok(())
    }

    /// git itself would overwrite an ignored file, and would take a staged change for part of the revert.
    fn require_no_work_in_the_way(&self) -> Result<()> {
        let differing = |options: &[&str]| {
            self.git
                .command(["diff", "--name-only", "-z", "--no-renames"])
                .args(options)
                .paths()
        };
        let mut in_the_way: HashSet<_> = differing(&["--cached"])?.into_iter().chain(differing(&[])?).collect();
        let restored = differing(&["--diff-filter=A", &self.head, &self.reverted])?;
        let is_taken = |path: &PathBuf| {
            self.git
                .dir
                .join(path)
                .symlink_metadata()
                .is_ok_and(|found| !found.is_dir())
        };
        in_the_way.extend(restored.into_iter().filter(is_taken));
        let clashing = self.paths.iter().filter(|path| in_the_way.contains(*path));
        let names: Vec<_> = clashing.map(|path| path.to_string_lossy()).collect();
        ensure!(
            names.is_empty(),
            "you have uncommitted changes in {}. Commit or stash them first",
            listing(&names, 10)
        );
        Ok(())
    }
}
