//! The dependencies and settings in a worktree: those copied from the checkout, and those that the set-up command made.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::Worktree;
use crate::system::git::Supervision;
use crate::system::git::ignored::IgnoredFiles;

const LIST_UNTRACKED: [&str; 5] = ["ls-files", "-z", "--others", "--exclude-standard", "--"];
/// Keeps a command line within the system's limit.
const PATHS_AT_ONCE: usize = 500;

impl Worktree {
    /// Copies those that it lacks: all of them at first, and later any that a task has removed.
    pub(super) fn add_ignored_files(&mut self) -> Result<()> {
        let ignored = match self.ignored.take() {
            Some(ignored) => ignored,
            None => IgnoredFiles::of(&self.project)?,
        };
        let added = ignored.copy_into(&self.git.dir, &Supervision::stop_for(&self.git.dir))?;
        self.ignored = Some(ignored);
        self.keep_out_of_commits(&added)
    }

    /// git may not ignore them here, as when the rule is in an edit that the user has not committed.
    fn keep_out_of_commits(&mut self, added: &[PathBuf]) -> Result<()> {
        let exposed = self.untracked_among(added)?;
        for path in added
            .iter()
            .filter(|path| exposed.iter().any(|file| file.starts_with(path)))
        {
            let copy = self.git.dir.join(path);
            if copy.symlink_metadata()?.is_dir() {
                let mut rules = fs_err::File::options();
                rules
                    .create(true)
                    .append(true)
                    .open(copy.join(".gitignore"))?
                    .write_all(b"\n*\n")?;
            } else if self.publishes {
                fs_err::remove_file(copy)?;
            } else {
                self.copied.push(path.to_string_lossy().into_owned());
            }
        }
        Ok(())
    }

    /// Call this after the set-up command.
    pub fn note_setup_files(&mut self) -> Result<()> {
        self.setup_files = self.git.names(LIST_UNTRACKED)?;
        self.setup_files.retain(|path| !self.copied.contains(path));
        Ok(())
    }

    pub fn lacks_setup_files(&self) -> bool {
        self.setup_files
            .iter()
            .any(|path| self.git.dir.join(path).symlink_metadata().is_err())
    }

    /// Once they are committed, moving to another commit would delete them.
    pub(super) fn spare_setup_files(&self) -> Result<()> {
        if !self.setup_files.is_empty() {
            let forget = self.git.command(["update-index", "--force-remove", "-z", "--stdin"]);
            forget.input(self.setup_files.join("\0") + "\0").text()?;
        }
        Ok(())
    }

    /// The files at or under these paths that git would offer to track. Naming them spares git a walk of the whole tree.
    pub(super) fn untracked_among(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut untracked = Vec::new();
        for some in paths.chunks(PATHS_AT_ONCE) {
            untracked.extend(self.git.literal(LIST_UNTRACKED).args(some).paths()?);
        }
        Ok(untracked)
    }
}
