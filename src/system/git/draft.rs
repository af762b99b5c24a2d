//! Makes commits of files as they are on disk, touching neither the index nor any branch, and running no hook.

use anyhow::Result;
use tempfile::TempDir;

use super::index::path_list;
use super::snapshot::Dirty;
use super::{Git, Invocation};
use crate::system::project::Project;

/// Planning needs no identity of the user's, so saving must not either.
const IDENTITY: [&str; 4] = [
    "GIT_AUTHOR_NAME",
    "GIT_AUTHOR_EMAIL",
    "GIT_COMMITTER_NAME",
    "GIT_COMMITTER_EMAIL",
];

/// An index of hank's own.
pub struct Draft<'a> {
    git: &'a Git,
    folder: TempDir,
}

impl<'a> Draft<'a> {
    /// Starts from what is staged.
    pub fn of_index(git: &'a Git) -> Result<Self> {
        let draft = Self::empty(git)?;
        let index = draft.folder.path().with_file_name("index");
        if index.exists() {
            fs_err::copy(index, draft.folder.path().join("index"))?;
        }
        Ok(draft)
    }

    pub fn of_commit(git: &'a Git, commit: &str) -> Result<Self> {
        let draft = Self::empty(git)?;
        draft.command(&["read-tree", commit]).text()?;
        Ok(draft)
    }

    pub fn empty(git: &'a Git) -> Result<Self> {
        let folder = tempfile::tempdir_in(Project::at(&git.dir)?.git_dir())?;
        Ok(Self { git, folder })
    }

    pub fn tree(&self) -> Result<String> {
        self.command(&["write-tree"]).text()
    }

    /// Takes these files as they are now, or their absence. Repositories inside the work tree are passed over.
    pub fn take(&self, files: &[&Dirty]) -> Result<()> {
        let paths = files.iter().map(|file| file.path.as_path());
        let paths = path_list(paths.filter(|path| !self.git.dir.join(path).join(".git").exists()));
        // git does not read a file that is marked `assume-unchanged` or `skip-worktree`.
        if files.iter().any(|file| file.unwatched) {
            let forget = self.command(&["update-index", "--force-remove", "-z", "--stdin"]);
            forget.input(paths.clone()).text()?;
        }
        let add = self.command(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
        add.input(paths).text()?;
        Ok(())
    }

    /// Returns the commit's id.
    pub fn commit(&self, message: &str, parent: Option<&str>) -> Result<String> {
        let tree = self.tree()?;
        let mut commit = self.git.command(["commit-tree", "--no-gpg-sign", "-m", message, &tree]);
        for variable in IDENTITY {
            commit = commit.env(variable, "hank");
        }
        if let Some(parent) = parent {
            commit = commit.args(["-p", parent]);
        }
        commit.text()
    }

    pub(super) fn command(&self, args: &[&str]) -> Invocation {
        let command = self.git.command(args);
        command.env("GIT_INDEX_FILE", self.folder.path().join("index"))
    }
}
