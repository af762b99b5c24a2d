//! `--undo`: reverts a task's changes in one commit and marks it blocked, or else changes nothing.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::plan;
use super::regression::Checker;
use crate::config::Settings;
use crate::model::event::TaskUndone;
use crate::model::file_edit::FileEdit;
use crate::model::task::TaskState;
use crate::model::text::{count, one_line};
use crate::report::tasks::TaskList;
use crate::report::tasks::diff::not_content;
use crate::report::tasks::row::{Standing, TaskRow};
use crate::sources::mark::mark;
use crate::system::files::write_atomic;
use crate::system::git::revert::Revert;
use crate::system::git::{Git, exclude};
use crate::system::process::stop::Stop;
use crate::system::project::lock::{self, RunLock};
use crate::system::project::{Project, settings_guard};
use crate::system::records::recorder::Recorder;

pub struct Undo<'a> {
    pub project: &'a Project,
    pub settings: &'a Settings,
    /// The file given with `--plan`.
    pub plan: Option<&'a Path>,
    pub stop: &'a Stop,
}

impl Undo<'_> {
    /// A run's agents and tests work on the same files and branch, so an undo does not go on beside one.
    pub fn run(&self, wanted: &str) -> Result<String> {
        ensure!(
            lock::holder(self.project).is_none(),
            "a run is going on here. Undo the task once it has ended, or end it first with `hank --stop .`"
        );
        let _lock = RunLock::acquire(self.project)?;
        let tasks = TaskList::load(self.project, self.plan)?;
        let task = tasks.find(wanted)?;
        let name = format!("\"{}\"", one_line(&task.title, 100));
        let unchanged = || format!("{name} was not undone, and nothing has changed");
        let revert = self.prepare(&tasks, task).with_context(unchanged)?;
        let checker = Checker::new(self.project, self.settings, self.stop);
        revert.apply().with_context(unchanged)?;
        let undone = self.check_and_commit(&revert, &checker, &tasks, task);
        if undone.is_err() {
            revert.take_back().with_context(|| {
                format!("{name} was not undone, and its revert is still staged. Look at it with `git status`")
            })?;
        }
        let undone = undone.with_context(unchanged)?;
        exclude::ignore_records(self.project)?;
        Recorder::open(self.project, |_, _| {})?.emit(TaskUndone {
            task: task.title.clone(),
            key: task.key.clone(),
            commit: undone.commit.clone(),
        })?;
        let mark = if tasks.plan.is_remote() {
            "Its issue is as it was."
        } else {
            "The plan now has it as blocked."
        };
        Ok(format!(
            "Undid {name} in commit {} ({}). {} {mark} To have it done again: `hank --retry {} --say \"…\"`",
            &undone.commit[..7],
            count(revert.paths.len(), "file"),
            undone.verdict,
            task.id
        ))
    }

    fn prepare(&self, tasks: &TaskList, task: &TaskRow) -> Result<Revert> {
        require_landed_commits(task)?;
        ensure!(
            settings_guard::changes(self.project)?.is_empty(),
            ".hankrc changed during the last run, and its verify command would be run. Put it back, or accept it with \
             `hank --accept-settings`"
        );
        let git = Git::new(&self.project.root);
        git.require_identity()?;
        let ranges = git.ranges(task.commits.iter().map(|commit| commit.id.as_str()))?;
        let revert = Revert::prepare(self.project, &ranges, &not_content(&tasks.plan));
        // After a rebase the commits have other names, but their changes can still be taken back.
        let takes_effect = revert.as_ref().is_ok_and(|revert| !revert.paths.is_empty());
        if !takes_effect && ranges.iter().any(|range| !git.is_ancestor(&range.to, "HEAD")) {
            bail!("its commits are not on this branch. Switch to the branch where it landed");
        }
        revert
    }

    fn check_and_commit(&self, revert: &Revert, checker: &Checker, tasks: &TaskList, task: &TaskRow) -> Result<Undone> {
        let verdict = checker.require_no_harm(revert)?;
        let mut edits = Vec::new();
        if !tasks.plan.is_remote() {
            let mut source = plan::open(self.project, &tasks.plan)?;
            edits = mark(&mut *source, &task.key, &task.title, TaskState::Blocked)?;
        }
        let commit = revert.commit(&edits, &message(task));
        if commit.is_err() {
            put_back(&edits)?;
        }
        Ok(Undone {
            commit: commit?,
            verdict,
        })
    }
}

struct Undone {
    commit: String,
    /// A sentence on what verification found.
    verdict: &'static str,
}

fn require_landed_commits(task: &TaskRow) -> Result<()> {
    if task.can_undo() {
        return Ok(());
    }
    if task.undo_commit.is_some() {
        bail!("it has been undone already");
    }
    if let Some(url) = &task.pull_request {
        bail!("its work is in a pull request. Close or revert that: {url}");
    }
    if let Some(branch) = &task.branch {
        bail!("its work never landed. To discard it, run `git branch -D {branch}`");
    }
    match &task.parent {
        Some(whole) if task.state == Standing::Landed => bail!("it landed as a part of task {whole}. Undo that"),
        _ => bail!("hank has landed no commit for it"),
    }
}

fn message(task: &TaskRow) -> String {
    let commits: String = task
        .commits
        .iter()
        .map(|commit| format!("This reverts commit {}.\n", commit.id))
        .collect();
    format!("revert: {}\n\n{commits}", one_line(&task.title, 60))
}

fn put_back(edits: &[FileEdit]) -> Result<()> {
    for edit in edits.iter().rev() {
        if fs_err::read(&edit.path)? == edit.after {
            write_atomic(&edit.path, &edit.before)?;
        }
    }
    Ok(())
}
