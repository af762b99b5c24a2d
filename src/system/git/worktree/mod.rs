//! A worktree of hank's own, outside the project. It is reused from task to task, so that build caches stay warm.

mod replay;
pub mod submodules;
mod unfinished;

use std::path::{Path, PathBuf};

use anyhow::Result;
use parking_lot::Mutex;

pub use self::replay::Replayed;
pub use self::unfinished::UNFINISHED;
use super::exclude::is_record;
use super::{Git, NO_HOOKS};
use crate::model::text::digest;
use crate::system::files::{user_state_dir, write_atomic};
use crate::system::project::Project;

/// git reads every worktree's folder while it adds one, and fails on another that is half made.
static REGISTRY: Mutex<()> = Mutex::new(());
/// Where the user's prompts, specs and phases are.
const OWN_FOLDERS: [&str; 2] = [".hank", ".plan"];
/// Claude Code's own files for a project, which are often kept out of git. Their rules must hold for workers too.
const CLAUDE_FILES: [&str; 4] = [
    "CLAUDE.md",
    "CLAUDE.local.md",
    ".claude/settings.json",
    ".claude/settings.local.json",
];

pub struct Worktree {
    pub git: Git,
    /// The project's root inside it.
    pub root: PathBuf,
    /// Its commits are pushed as they are, so nothing that is copied in may get into them.
    pub publishes: bool,
    /// The plan's files, from the top. Like the `copied` ones, they never go into a landing.
    plan_paths: Vec<String>,
    /// hank's files that are untracked or edited in the user's checkout, and so have to be copied in.
    copied: Vec<String>,
    /// What the set-up command made that git would offer to track, and an agent may therefore commit.
    setup_files: Vec<String>,
}

impl Worktree {
    /// Names the worktree; [`Self::switch`] makes it.
    pub fn named(project: &Project, name: &str, plan_paths: &[String]) -> Self {
        // The last part is the checkout's own, as some tools name their output after their folder.
        let top = Self::home(project)
            .join(name)
            .join(project.work_tree.file_name().unwrap_or_default());
        let inner = project.root.strip_prefix(&project.work_tree).unwrap_or(Path::new(""));
        let root = top.join(inner).components().collect();
        let (copied, setup_files) = Default::default();
        Self {
            root,
            git: Git::new(top),
            publishes: false,
            plan_paths: plan_paths.to_vec(),
            copied,
            setup_files,
        }
    }

    /// Those that this run, or one that was killed, has made.
    pub fn existing(project: &Project) -> Vec<Self> {
        let entries = std::fs::read_dir(Self::home(project)).into_iter().flatten().flatten();
        entries
            .map(|entry| Self::named(project, &entry.file_name().to_string_lossy(), &[]))
            .collect()
    }

    fn home(project: &Project) -> PathBuf {
        let state_dir = user_state_dir();
        let state_dir = state_dir.canonicalize().unwrap_or(state_dir);
        state_dir
            .join("worktrees")
            .join(digest(project.root.as_os_str().as_encoded_bytes()))
    }

    /// Whether a task's work is in it, and has not been parked.
    pub fn holds_work(&self) -> bool {
        self.beside("branch").exists() && Project::at(&self.git.dir).is_ok_and(|found| found.work_tree == self.git.dir)
    }

    fn exists(&self) -> bool {
        self.git.dir.join(".git").exists()
    }

    /// A file of hank's that goes with this worktree but is not in it.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.git.dir.with_file_name(format!(".{name}"))
    }

    /// Checks out a branch or a commit, dropping uncommitted edits: [`Self::park`] first to keep them.
    pub fn switch(&mut self, project: &Project, target: &str) -> Result<()> {
        let (checkout, alone) = (Git::new(&project.work_tree), REGISTRY.lock());
        if !self.exists() {
            let add = checkout.command(["worktree", "add", "--force", "--detach", "--no-checkout"]);
            add.args([self.git.dir.as_os_str(), target.as_ref()]).text()?;
        }
        drop(alone);
        for path in self.copied.drain(..) {
            let _ = std::fs::remove_file(self.git.dir.join(path));
        }
        self.spare_setup_files()?;
        self.git
            .command(NO_HOOKS)
            .args([
                "checkout",
                "--quiet",
                "--force",
                "--ignore-other-worktrees",
                target,
                "--",
            ])
            .text()?;
        let own = OWN_FOLDERS.map(|name| project.root.join(name).into_os_string());
        // A pull request starts from the remote's files, and gets only those of the user's that it lacks.
        let (kind, plans) = if self.publishes {
            ("--cached", &[][..])
        } else {
            ("--modified", &self.plan_paths[..])
        };
        let list = ["ls-files", "-z", "--others", kind, "--"]
            .map(std::ffi::OsString::from)
            .into_iter();
        self.copied = checkout.names(list.chain(own).chain(plans.iter().map(Into::into)))?;
        let only_ignored = ["--ignored", "--exclude-standard"]
            .into_iter()
            .filter(|_| self.publishes);
        let list = ["ls-files", "-z", "--full-name", "--others"]
            .into_iter()
            .chain(only_ignored)
            .chain(CLAUDE_FILES);
        self.copied.extend(Git::new(&project.root).names(list)?);
        self.copied
            .retain(|path| !(is_record(path) || self.publishes && self.git.dir.join(path).exists()));
        Ok(())
    }

    /// Adds what a checkout lacks: submodules, and the user's uncommitted prompts, specs and plan.
    pub fn complete(&mut self, project: &Project) -> Result<()> {
        submodules::update(&self.git, &Git::new(&project.work_tree))?;
        for path in self.copied.iter().filter(|path| project.work_tree.join(path).is_file()) {
            let copy = self.git.dir.join(path);
            fs_err::create_dir_all(copy.parent().unwrap_or(&copy))?;
            fs_err::copy(project.work_tree.join(path), copy)?;
        }
        if self.publishes {
            OWN_FOLDERS.iter().try_for_each(|name| self.ignore_copies_in(name))?;
        }
        Ok(fs_err::create_dir_all(&self.root)?)
    }

    /// `info/exclude` is shared with the user's checkout, so this takes a `.gitignore`, which names itself too.
    fn ignore_copies_in(&mut self, folder: &str) -> Result<()> {
        let folder = self.root.strip_prefix(&self.git.dir)?.join(folder);
        let file = folder.join(".gitignore").to_string_lossy().into_owned();
        let copies: Vec<_> = self
            .copied
            .iter()
            .filter_map(|path| Path::new(path).strip_prefix(&folder).ok())
            .collect();
        let is_tracked = self.git.dir.join(&file).exists() && !self.copied.contains(&file);
        if copies.is_empty() || is_tracked {
            return Ok(());
        }
        let mut patterns = std::fs::read_to_string(self.git.dir.join(&file)).unwrap_or_default() + "\n/.gitignore\n";
        for copy in copies {
            patterns += &format!("/{}\n", copy.to_string_lossy().replace(['[', '\\'], "?"));
        }
        fs_err::create_dir_all(self.git.dir.join(folder))?;
        fs_err::write(self.git.dir.join(&file), patterns)?;
        self.copied.push(file);
        Ok(())
    }

    /// Call this after the set-up command.
    pub fn note_setup_files(&mut self) -> Result<()> {
        self.setup_files = self.untracked()?;
        self.setup_files.retain(|path| !self.copied.contains(path));
        Ok(())
    }

    pub fn lacks_setup_files(&self) -> bool {
        self.setup_files
            .iter()
            .any(|path| self.git.dir.join(path).symlink_metadata().is_err())
    }

    /// Once they are committed, moving to another commit would delete them.
    fn spare_setup_files(&self) -> Result<()> {
        if !self.setup_files.is_empty() {
            let forget = self.git.command(["update-index", "--force-remove", "-z", "--stdin"]);
            forget.input(self.setup_files.join("\0") + "\0").text()?;
        }
        Ok(())
    }

    fn untracked(&self) -> Result<Vec<String>> {
        self.git.names(["ls-files", "-z", "--others", "--exclude-standard"])
    }

    /// Notes whose work this holds, since the agent may leave the branch and hank may be killed.
    pub fn note_branch(&self, branch: &str) -> Result<()> {
        write_atomic(&self.beside("branch"), branch)
    }

    /// Leaves all of the work on the noted branch, committing the `unfinished` paths, and lets go of that branch.
    pub fn park(&self, unfinished: &[String]) -> Result<()> {
        let Ok(branch) = std::fs::read_to_string(self.beside("branch")) else {
            return Ok(());
        };
        let git_dir = Project::at(&self.git.dir)?.git_dir().to_owned();
        // Nothing is at work here any more, so a lock is one that a killed git left.
        let _ = std::fs::remove_file(git_dir.join("index.lock"));
        submodules::keep_commits(&self.git)?;
        // Mid-rebase, HEAD lacks commits that the branch still has.
        if ["rebase-merge", "rebase-apply"]
            .iter()
            .any(|name| git_dir.join(name).exists())
        {
            self.git.run(["rebase", "--abort"])?;
        } else if !unfinished.is_empty() {
            let add = self
                .git
                .command(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
            add.input(unfinished.join("\0") + "\0").text()?;
            let commit = self
                .git
                .command(NO_HOOKS)
                .args(["commit", "--quiet", "--allow-empty", "--no-gpg-sign"]);
            commit.args(["-m", UNFINISHED]).text()?;
        }
        let head = self.git.run(["rev-parse", "HEAD"])?;
        self.git.run(["update-ref", "--no-deref", "HEAD", &head])?;
        self.move_branch(&branch, &head)?;
        Ok(fs_err::remove_file(self.beside("branch"))?)
    }

    /// The agent may have left its branch: to look at an older commit, or to begin again. That loses no commit.
    fn move_branch(&self, branch: &str, head: &str) -> Result<()> {
        let reference = format!("refs/heads/{branch}");
        match self.git.resolve(&reference) {
            Some(tip) if tip == head || self.git.is_ancestor(head, &tip) => return Ok(()),
            Some(tip) if !self.git.is_ancestor(&tip, head) => {
                self.git.run(["update-ref", &format!("refs/hank/kept/{tip}"), &tip])?;
            }
            _ => {}
        }
        self.git
            .run(["update-ref", "--create-reflog", &reference, head])
            .map(drop)
    }

    /// Call [`Self::park`] first if it holds work.
    pub fn remove(self, project: &Project) -> Result<()> {
        let _alone = REGISTRY.lock();
        // git refuses to remove a worktree that has submodules, but forgets one whose folder is gone.
        fs_err::remove_dir_all(self.git.dir.parent().unwrap_or(&self.git.dir))?;
        let _ = Git::new(&project.work_tree)
            .command(["worktree", "remove", "--force", "--force"])
            .args([&self.git.dir])
            .text();
        let _ = std::fs::remove_dir(Self::home(project));
        Ok(())
    }
}
