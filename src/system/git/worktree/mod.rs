//! A worktree of hank's own, outside the project. It is reused from task to task, so that build caches stay warm.

mod copies;
mod park;
mod plan_moves;
mod registry;
mod replay;
mod setup_files;
pub mod submodules;
#[cfg(test)]
mod tests;
mod unfinished;

use std::path::{Path, PathBuf};

use anyhow::Result;

use self::registry::REGISTRY;
pub use self::replay::{Origin, Replayed};
pub use self::setup_files::{HOW_TO_COMPLETE, SETUP_LIMIT};
pub use self::unfinished::{UNFINISHED, is_unfinished};
use super::ignored::{IgnoredFiles, reaches_checkout};
use super::plan_paths::PlanPaths;
use super::state_folder::state_folder;
use super::{Git, kept_folders};
use crate::system::files::{tree, write_atomic};
use crate::system::process::child_env::ChildEnv;
use crate::system::project::Project;
use crate::system::project::plan_tree::{CHECKLIST, OVERVIEW};

pub struct Worktree {
    pub git: Git,
    /// The project's root inside it.
    pub root: PathBuf,
    /// Its commits are pushed as they are, so nothing that is copied in may get into them.
    pub publishes: bool,
    /// The user's checkout.
    project: Project,
    /// The plan's files, from the top. Like the `copied` ones, they never go into a landing.
    plan_paths: PlanPaths,
    /// Files that are untracked or edited in the user's checkout, and so have to be copied in.
    copied: Vec<String>,
    /// `None` until the worktree is first used.
    ignored: Option<IgnoredFiles>,
    /// Those of them that have been copied in.
    ignored_copies: Vec<PathBuf>,
    /// What the set-up command made that git would offer to track, and an agent may therefore commit.
    setup_files: Vec<String>,
    /// The kept folder of the branch that was last switched to.
    kept: Option<PathBuf>,
}

impl Worktree {
    /// Names the worktree; [`Self::switch`] makes it.
    pub fn named(project: &Project, name: &str, plan_paths: &PlanPaths) -> Self {
        // The last part is the checkout's own, as some tools name their output after their folder.
        let top = Self::home(project)
            .join(name)
            .join(project.work_tree.file_name().unwrap_or_default());
        let inner = project.root.strip_prefix(&project.work_tree).unwrap_or(Path::new(""));
        Self {
            root: top.join(inner).components().collect(),
            git: Git::new(top),
            publishes: false,
            project: project.clone(),
            plan_paths: plan_paths.clone(),
            copied: Vec::new(),
            ignored: None,
            ignored_copies: Vec::new(),
            setup_files: Vec::new(),
            kept: None,
        }
    }

    /// Those that this run, or one that was killed, has made.
    pub fn existing(project: &Project) -> Vec<Self> {
        let entries = std::fs::read_dir(Self::home(project)).into_iter().flatten().flatten();
        entries
            .map(|entry| Self::named(project, &entry.file_name().to_string_lossy(), &PlanPaths::default()))
            .collect()
    }

    /// The folder of the project's worktrees.
    pub fn home(project: &Project) -> PathBuf {
        state_folder("worktrees", project)
    }

    /// Whether a task's work is in it, and has not been parked.
    pub fn holds_work(&self) -> bool {
        self.noted_branch().is_some() && Project::at(&self.git.dir).is_ok_and(|found| found.work_tree == self.git.dir)
    }

    /// A file of hank's that goes with this worktree but is not in it.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.git.dir.with_file_name(format!(".{name}"))
    }

    /// Why work cannot be verified here, if hank can see a reason, and what to do. Call it once the worktree is complete.
    pub fn obstacle(&self, verify_command: &str, env: &ChildEnv) -> Result<Option<String>> {
        let own_folder = self.root.join(".hank").canonicalize();
        if own_folder.is_ok_and(|folder| !folder.starts_with(&self.git.dir)) {
            let why = "`.hank` is a link out of the repository, so workers would share one plan. Make it a folder";
            return Ok(Some(why.to_owned()));
        }
        reaches_checkout(&self.project, &self.git.dir, verify_command, env)
    }

    /// Checks out a branch or a commit, dropping uncommitted edits: [`Self::park`] first to keep them.
    pub fn switch(&mut self, project: &Project, target: &str) -> Result<()> {
        if !self.git.dir.join(".git").exists() {
            let _alone = REGISTRY.lock();
            let add = Git::new(&project.work_tree).command(["worktree", "add", "--force", "--detach", "--no-checkout"]);
            add.args([self.git.dir.as_os_str(), target.as_ref()]).text()?;
        }
        self.remove_copies();
        self.spare_setup_files()?;
        let checkout = self
            .git
            .command(["-c", "checkout.workers=0", "checkout", "--quiet", "--force"]);
        checkout.args(["--ignore-other-worktrees", target, "--"]).text()?;
        self.copied = self.list_copies()?;
        self.add_ignored_files()?;
        self.kept = None;
        if kept_folders::home(project).exists() {
            self.kept = self
                .git
                .resolve("HEAD")
                .map(|tip| kept_folders::of_branch(project, target, &tip));
        }
        Ok(())
    }

    /// Adds what a checkout lacks: submodules, ignored files, the user's uncommitted prompts, specs and plan, and what
    /// was kept for the branch.
    pub fn complete(&mut self, project: &Project) -> Result<()> {
        submodules::update(&self.git, &Git::new(&project.work_tree))?;
        self.add_ignored_files()?;
        self.make_copies()?;
        if let Some(kept) = self.kept.take() {
            kept_folders::put_back(&kept, &self.git.dir)?;
        }
        Ok(fs_err::create_dir_all(&self.root)?)
    }

    /// Notes whose work this holds, since the agent may leave the branch and hank may be killed.
    pub fn note_branch(&self, branch: &str) -> Result<()> {
        write_atomic(&self.beside("branch"), branch)
    }

    fn noted_branch(&self) -> Option<String> {
        std::fs::read_to_string(self.beside("branch")).ok()
    }

    /// Of a plan that is a folder, only the ticks are hank's. Decisions and specs land like any other file.
    fn holds_ticks(&self, path: &str) -> bool {
        let is_checklist = [OVERVIEW, CHECKLIST].iter().any(|name| path.ends_with(name));
        let mut plans = self.plan_paths.list().into_iter();
        plans.any(|plan| plan == path || is_checklist && Path::new(path).starts_with(plan))
    }

    /// Work that has not been parked, as when its agent broke the worktree, keeps its folder.
    pub fn remove(self, project: &Project) -> Result<()> {
        if let Some(branch) = self.noted_branch().filter(|_| self.git.dir.exists()) {
            let kept = kept_folders::free_name(kept_folders::of_branch(project, &branch, "worktree"));
            kept_folders::move_to(&self.git.dir, &kept)?;
        }
        let _alone = REGISTRY.lock();
        // git refuses to remove a worktree that has submodules, but forgets one whose folder is gone.
        tree::remove(self.git.dir.parent().unwrap_or(&self.git.dir))?;
        let forget = Git::new(&project.work_tree).command(["worktree", "remove", "--force", "--force"]);
        let _ = forget.args([&self.git.dir]).text();
        let _ = std::fs::remove_dir(Self::home(project));
        let _ = std::fs::remove_dir(kept_folders::home(project));
        Ok(())
    }
}
