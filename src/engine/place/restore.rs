//! Puts back the prompts, specs, plan, settings and logs that an agent in the user's checkout deleted or reverted.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use parking_lot::Mutex;

use crate::engine::context::Context;
use crate::engine::services::Services;
use crate::engine::tasks::Tasks;
use crate::engine::workspace::Workspace;
use crate::model::event::Topic;
use crate::model::task::{Task, TaskState};
use crate::model::text::listing;
use crate::policy::plan_change;
use crate::system::files::plan_text;
use crate::system::git::history::History;
use crate::system::project::backup::Backup;

pub struct Restorer<'a> {
    context: &'a Context,
    tasks: &'a Tasks<'a>,
    backup: &'a Mutex<Backup>,
    /// The backup's hashes, and `HEAD`, when the loop began.
    hashes: HashMap<PathBuf, u64>,
    head: Option<String>,
    /// Tracked files with uncommitted edits, which `git checkout .` would wipe without deleting anything.
    edited: HashMap<PathBuf, Vec<u8>>,
    /// What was put back, for the agent's next prompt.
    restored: Vec<String>,
}

impl<'a> Restorer<'a> {
    pub fn new(services: Services<'a>, backup: &'a Mutex<Backup>) -> Self {
        Self {
            context: services.context,
            tasks: services.tasks,
            backup,
            hashes: HashMap::new(),
            head: None,
            edited: HashMap::new(),
            restored: Vec::new(),
        }
    }

    /// For the agent's next prompt, if anything was put back.
    pub fn take_note(&mut self) -> Option<String> {
        let restored = std::mem::take(&mut self.restored);
        (!restored.is_empty()).then(|| {
            format!(
                "hank put back {}. Never delete or revert these.",
                listing(&restored, 10)
            )
        })
    }

    pub fn before_loop(&mut self, workspace: &Workspace) -> Result<()> {
        let mut backup = self.backup.lock();
        backup.forget_missing();
        backup.refresh()?;
        // A tick that goes with uncommitted code must be free to be discarded with it.
        if workspace.ownership.left.is_empty() || self.hashes.is_empty() {
            let is_edited = |path: &&PathBuf| {
                workspace
                    .name_of(path)
                    .and_then(|name| workspace.now.dirty.get(&name))
                    .is_some_and(|file| !file.untracked)
            };
            let edited = backup
                .files()
                .filter(is_edited)
                .map(|path| Ok((path.clone(), backup.content(path)?)));
            self.edited = edited.collect::<Result<_>>()?;
        }
        self.hashes = backup.hashes();
        self.head.clone_from(&workspace.now.head);
        Ok(())
    }

    /// Returns whether any file was missing.
    pub fn put_back_missing(&mut self, workspace: &Workspace, cut_off: bool) -> Result<bool> {
        self.tasks.follow_move()?;
        let backup = self.backup.lock();
        let hashes = backup.hashes();
        let mut contents = Vec::new();
        for path in backup.missing(cut_off) {
            let blob = |commit: &str| {
                workspace
                    .git
                    .resolve(&format!("{commit}:{}", workspace.name_of(&path)?))
            };
            // The agent may have ticked and committed the file since the backup last saw it.
            let copy_is_old = hashes.get(&path) == self.hashes.get(&path);
            let newer =
                blob("HEAD").filter(|now| copy_is_old && self.head.as_deref().and_then(blob).as_ref() != Some(now));
            let content = match newer {
                Some(blob) => workspace.git.command(["cat-file", "blob", &blob]).bytes()?,
                None => backup.content(&path)?,
            };
            contents.push((path, content));
        }
        drop(backup);
        let any = self.restore(contents, "deleted")?;
        if self.context.recorder.restore_logs()? {
            self.context.recorder.notice(
                Topic::Restored,
                "The cost log or the journal went missing, and was put back whole.",
            )?;
        }
        Ok(any)
    }

    /// Returns whether any edits had been wiped. `history` is the loop's, and `worked_on` its task if it did any work.
    pub fn put_back_reverted(
        &mut self,
        workspace: &Workspace,
        history: &History,
        worked_on: Option<&Task>,
    ) -> Result<bool> {
        let name = |path: &PathBuf| workspace.name_of(path).unwrap_or_default();
        let is_rewritten = |name: &String| history.paths.contains(name) || workspace.now.dirty.contains_key(name);
        let plan_files = self.tasks.files();
        let plans = self
            .edited
            .keys()
            .filter(|path| plan_files.contains(path) && is_rewritten(&name(path)));
        let mut contents: Vec<_> = plans
            .filter_map(|path| Some((path.clone(), self.with_wiped_tasks(workspace, path, worked_on?)?)))
            .collect();
        self.edited.retain(|path, _| !history.paths.contains(&name(path)));
        let is_clean = |path: &PathBuf| !workspace.now.dirty.contains_key(&name(path));
        self.edited.retain(|path, before| {
            !(is_clean(path) && worked_on.is_some_and(|task| only_finished(self.tasks, task, path, before)))
        });
        let reverted = self.edited.iter().filter(|(path, _)| is_clean(path));
        contents.extend(reverted.map(|(path, content)| (path.clone(), content.clone())));
        self.restore(contents, "reverted")
    }

    /// An agent that reverts the plan and then ticks it leaves a changed file without the tasks that were never
    /// committed. Gives the plan with both, if that happened.
    fn with_wiped_tasks(&self, workspace: &Workspace, path: &Path, in_hand: &Task) -> Option<Vec<u8>> {
        let parse = |bytes: &[u8]| Some(self.tasks.source().parse(&plan_text::decode(path, bytes).ok()?));
        let before = &self.edited[path];
        let now = std::fs::read(path).ok()?;
        let board = parse(before)?;
        let mut gone = plan_change::compare(&board, &parse(&now)?).vanished;
        let is_other = |task: &Task| !in_hand.span.contains(&task.span.start);
        gone.retain(is_other);
        if gone.is_empty() {
            return None;
        }
        let blob = format!("{}:{}", self.head.as_ref()?, workspace.name_of(path)?);
        let committed = workspace.git.command(["cat-file", "--filters", &blob]).bytes().ok()?;
        let known: HashSet<_> = parse(&committed)?.tasks.into_iter().map(|task| task.key).collect();
        let added = board
            .in_state(TaskState::Open)
            .filter(|task| !known.contains(&task.key) && is_other(task));
        if !added.eq(&gone) {
            return None;
        }
        // Merging lines can spoil JSON. The plan as it was lacks only this loop's tick.
        let merged = workspace.git.merge_texts(&now, &committed, before).ok();
        let readable = merged.filter(|merged| parse(merged).is_some_and(|board| board.counted));
        Some(readable.unwrap_or_else(|| before.clone()))
    }

    fn restore(&mut self, contents: Vec<(PathBuf, Vec<u8>)>, what_happened: &str) -> Result<bool> {
        let mut names = Vec::new();
        for (path, content) in contents {
            self.backup.lock().put_back(&path, &content)?;
            names.push(self.context.project.relative(&path).display().to_string());
        }
        if !names.is_empty() {
            let message = format!(
                "Put back what was {what_happened} during a loop: {}",
                listing(&names, 10)
            );
            self.context.recorder.notice(Topic::Restored, message)?;
        }
        self.restored.extend_from_slice(&names);
        Ok(!names.is_empty())
    }
}

/// Deleting a finished task that was never committed, or ticking one that the user had unticked, leaves the plan just as
/// `git checkout` would.
fn only_finished(tasks: &Tasks, task: &Task, path: &Path, before: &[u8]) -> bool {
    let solid = |bytes: &[u8]| Vec::from_iter(bytes.iter().copied().filter(|byte| !byte.is_ascii_whitespace()));
    let (Some(above), Some(below), Ok(now)) = (
        before.get(..task.span.start),
        before.get(task.span.end..),
        std::fs::read(path),
    ) else {
        return false;
    };
    let is_ticked = || {
        let board = tasks.source().parse(&String::from_utf8_lossy(&now));
        board.in_state(TaskState::Done).any(|done| done.title == task.title)
    };
    let now = solid(&now);
    let own = now
        .strip_prefix(&solid(above)[..])
        .and_then(|rest| rest.strip_suffix(&solid(below)[..]));
    own.is_some_and(|own| own.is_empty() || is_ticked())
}
