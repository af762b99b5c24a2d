//! A worktree of hank's own, outside the project. It is reused from task to task, so that build caches stay warm.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::Git;
use super::exclude::is_record;
use crate::model::text::digest;
use crate::policy::ownership::is_bookkeeping;
use crate::system::files::user_state_dir;
use crate::system::plan_tree::CHECKLIST;
use crate::system::project::Project;

/// git reads every worktree's folder while it adds one, and fails on another that is half made.
static REGISTRY: Mutex<()> = Mutex::new(());
/// Replaying commits is not the user's committing: their hooks have seen each one already.
const NO_HOOKS: [&str; 2] = ["-c", "core.hooksPath=/dev/null"];

pub struct Worktree {
    pub git: Git,
    /// The project's root inside it.
    pub root: PathBuf,
    /// The plan's files, from the top. Like the `copied` ones, they never go into a landing.
    plan_paths: Vec<String>,
    /// hank's files that are untracked or edited in the user's checkout, and so have to be copied in.
    copied: Vec<String>,
}

/// What came of putting a branch's commits on top of another.
#[derive(Debug, PartialEq)]
pub enum Replayed {
    Clean,
    Conflict(Vec<String>),
}

impl Worktree {
    /// Names the worktree; [`Self::switch`] makes it.
    pub fn named(project: &Project, name: &str, plan_paths: &[String]) -> Self {
        // The last part is the checkout's own, as some tools name their output after their folder.
        let top = Self::home(project).join(name).join(project.work_tree.file_name().unwrap_or_default());
        let inner = project.root.strip_prefix(&project.work_tree).unwrap_or(Path::new(""));
        let root = top.join(inner).components().collect();
        Self { root, git: Git::new(top), plan_paths: plan_paths.to_vec(), copied: Vec::new() }
    }

    /// Those that this run, or one that was killed, has made.
    pub fn existing(project: &Project) -> Vec<Self> {
        let entries = std::fs::read_dir(Self::home(project)).into_iter().flatten().flatten();
        entries.map(|entry| Self::named(project, &entry.file_name().to_string_lossy(), &[])).collect()
    }

    fn home(project: &Project) -> PathBuf {
        let state_dir = user_state_dir();
        let state_dir = state_dir.canonicalize().unwrap_or(state_dir);
        state_dir.join("worktrees").join(digest(project.root.as_os_str().as_encoded_bytes()))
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
        let (checkout, alone) = (Git::new(&project.work_tree), REGISTRY.lock().unwrap_or_else(PoisonError::into_inner));
        if !self.exists() {
            let add = checkout.command(["worktree", "add", "--force", "--detach", "--no-checkout"]);
            add.args([self.git.dir.as_os_str(), target.as_ref()]).text()?;
        }
        drop(alone);
        for path in self.copied.drain(..) {
            let _ = std::fs::remove_file(self.git.dir.join(path));
        }
        self.git
            .command(NO_HOOKS)
            .args(["checkout", "--quiet", "--force", "--ignore-other-worktrees", target, "--"])
            .text()?;
        let folders = [".hank", ".plan"].map(|name| project.root.join(name).into_os_string());
        let list = ["ls-files", "-z", "--others", "--modified", "--"].map(std::ffi::OsString::from).into_iter();
        self.copied = checkout.names(list.chain(folders).chain(self.plan_paths.iter().map(Into::into)))?;
        self.copied.retain(|path| !is_record(path));
        Ok(())
    }

    /// Adds what a checkout lacks: submodules, and the user's uncommitted prompts, specs and plan.
    pub fn complete(&self, project: &Project) -> Result<()> {
        if self.git.dir.join(".gitmodules").exists() {
            self.git.run(["submodule", "update", "--init", "--recursive", "--force"])?;
        }
        for path in self.copied.iter().filter(|path| project.work_tree.join(path).is_file()) {
            let copy = self.git.dir.join(path);
            fs_err::create_dir_all(copy.parent().unwrap_or(&copy))?;
            fs_err::copy(project.work_tree.join(path), copy)?;
        }
        Ok(fs_err::create_dir_all(&self.root)?)
    }

    /// Notes whose work this holds, since the agent may leave the branch and hank may be killed.
    pub fn note_branch(&self, branch: &str) -> Result<()> {
        Ok(fs_err::write(self.beside("branch"), branch)?)
    }

    /// Leaves all of the work on the noted branch, committing the `unfinished` paths, and lets go of that branch.
    pub fn park(&self, unfinished: &[String]) -> Result<()> {
        let Ok(branch) = std::fs::read_to_string(self.beside("branch")) else { return Ok(()) };
        // Mid-rebase, HEAD lacks commits that the branch still has.
        let git_dir = Project::at(&self.git.dir)?.git_dir().to_owned();
        if ["rebase-merge", "rebase-apply"].iter().any(|name| git_dir.join(name).exists()) {
            self.git.run(["rebase", "--abort"])?;
        } else if !unfinished.is_empty() {
            let add = self.git.command(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
            add.input(unfinished.join("\0") + "\0").text()?;
            let commit = self.git.command(NO_HOOKS).args(["commit", "--quiet", "--allow-empty", "--no-gpg-sign"]);
            commit.args(["-m", "Keep unfinished work"]).text()?;
        }
        let head = self.git.run(["rev-parse", "HEAD"])?;
        self.git.run(["update-ref", "--no-deref", "HEAD", &head])?;
        self.git.run(["update-ref", "--create-reflog", &format!("refs/heads/{branch}"), &head])?;
        Ok(fs_err::remove_file(self.beside("branch"))?)
    }

    /// Puts a branch's commits on top of `HEAD`, one by one and without the kept-out paths. On a conflict, `HEAD` is
    /// left where it was.
    pub fn replay(&self, branch: &str) -> Result<Replayed> {
        let start = self.git.run(["rev-parse", "HEAD"])?;
        let listed = self.git.run([
            "rev-list",
            "--reverse",
            "--topo-order",
            "--parents",
            "--cherry-pick",
            "--right-only",
            &format!("HEAD...{branch}"),
        ])?;
        let commits: Vec<Vec<_>> = listed.lines().map(|line| line.split(' ').collect()).collect();
        // A merge holds resolutions that its parents' commits lack, so such a branch lands as one commit.
        let steps = match commits.iter().find(|ids| ids.len() <= 2) {
            Some(first) if commits.iter().any(|ids| ids.len() > 2) => {
                vec![(["merge", "--squash", "--ff", branch], first[0])]
            }
            _ => commits.iter().map(|ids| (["cherry-pick", "--no-commit", "--allow-empty", ids[0]], ids[0])).collect(),
        };
        for (apply, message_from) in steps {
            let applied = self.git.run(apply);
            let conflicts = self.git.names(["diff", "--name-only", "-z", "--diff-filter=U"])?;
            if conflicts.is_empty() {
                applied?;
            }
            let (dropped, conflicts): (Vec<_>, Vec<_>) = conflicts.into_iter().partition(|path| self.keeps_out(path));
            if !conflicts.is_empty() {
                self.git.run(["reset", "--quiet", "--hard", &start])?;
                return Ok(Replayed::Conflict(conflicts));
            }
            self.commit_staged(message_from, dropped)?;
        }
        Ok(Replayed::Clean)
    }

    fn commit_staged(&self, message_from: &str, conflicted: Vec<String>) -> Result<()> {
        let staged = self.git.names(["diff", "--cached", "--name-only", "-z", "--no-renames"])?;
        // A worker that tidies away the prompts, specs or settings must not do so in the user's checkout.
        let deletes_ours =
            |path: &str| (is_bookkeeping(path) || path.ends_with(".hankrc")) && !self.git.dir.join(path).exists();
        let (mut dropped, kept): (Vec<_>, Vec<_>) =
            staged.into_iter().partition(|path| self.keeps_out(path) || deletes_ours(path));
        dropped.extend(conflicted);
        if !dropped.is_empty() {
            self.git.names(["reset", "--quiet", "HEAD", "--"].into_iter().chain(dropped.iter().map(String::as_str)))?;
        }
        if !kept.is_empty() {
            self.git
                .command(NO_HOOKS)
                .args(["commit", "--quiet", "--allow-empty-message", "-C", message_from])
                .text()?;
        }
        if !dropped.is_empty() {
            self.git.run(["reset", "--quiet", "--hard"])?;
            self.git.names(["clean", "-fdqx", "--"].into_iter().chain(dropped.iter().map(String::as_str)))?;
        }
        Ok(())
    }

    fn keeps_out(&self, path: &str) -> bool {
        // Of a plan that is a folder, only the ticks are hank's. Decisions and specs land like any other file.
        let holds_ticks = |plan: &String| {
            plan == path
                || Path::new(path).starts_with(plan)
                    && ["overview.md", CHECKLIST].iter().any(|name| path.ends_with(name))
        };
        is_record(path) || self.plan_paths.iter().any(holds_ticks) || self.copied.iter().any(|copied| copied == path)
    }

    /// Call [`Self::park`] first if it holds work.
    pub fn remove(self, project: &Project) -> Result<()> {
        let _alone = REGISTRY.lock().unwrap_or_else(PoisonError::into_inner);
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
