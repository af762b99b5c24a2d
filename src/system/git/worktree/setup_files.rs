//! The dependencies and settings in a worktree: those copied from the checkout, and those that the set-up command made.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::Worktree;
use crate::system::git::Supervision;
use crate::system::git::ignored::IgnoredFiles;
use crate::system::process::stop::Stopped;

pub const SETUP_LIMIT: Duration = Duration::from_secs(60 * 60);
/// For when the base passes only in the checkout.
pub const HOW_TO_COMPLETE: &str =
    "Name the ignored files that it needs in .worktreeinclude, or make them with WORKTREE_SETUP_COMMAND";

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
        self.ignored_copies.extend_from_slice(&added);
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

    /// `command` runs the user's set-up command. One that makes `.env` or `.venv` itself may fail on finding a copy
    /// there, so it gets a second try without the copies.
    pub fn set_up(&mut self, command: impl Fn() -> Result<()>) -> Result<()> {
        if let Err(error) = command() {
            if self.ignored_copies.is_empty() || error.is::<Stopped>() {
                return Err(error);
            }
            for path in self.ignored_copies.drain(..) {
                let copy = self.git.dir.join(path);
                let _ = std::fs::remove_file(&copy).or_else(|_| std::fs::remove_dir_all(&copy));
            }
            command()?;
            self.add_ignored_files()?;
        }
        self.note_setup_files()
    }

    fn note_setup_files(&mut self) -> Result<()> {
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
