//! Puts back the prompts, specs, plan, settings and logs that an agent in the user's checkout deleted or reverted.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::context::Run;
use super::workspace::Workspace;
use crate::model::event::Topic;
use crate::model::plan;
use crate::model::task::{Task, TaskState};
use crate::model::text::listing;
use crate::policy::plan_change;
use crate::system::git::history::History;

#[derive(Default)]
pub struct Keepsakes {
    /// The backup's hashes, and `HEAD`, when the loop began.
    hashes: HashMap<PathBuf, u64>,
    head: Option<String>,
    /// Tracked files with uncommitted edits, which `git checkout .` would wipe without deleting anything.
    edited: HashMap<PathBuf, Vec<u8>>,
    /// What was put back, for the agent's next prompt.
    pub restored: Vec<String>,
}

impl Keepsakes {
    pub fn before_loop(&mut self, run: &Run, workspace: &Workspace) -> Result<()> {
        let mut backup = run.backup.lock();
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
        (self.hashes, self.head) = (backup.hashes(), workspace.now.head.clone());
        Ok(())
    }

    /// Returns whether any file was missing.
    pub fn put_back_missing(&mut self, run: &Run, workspace: &Workspace, cut_off: bool) -> Result<bool> {
        let backup = run.backup.lock();
        let (mut contents, hashes) = (Vec::new(), backup.hashes());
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
        let any = self.restore(run, contents, "deleted")?;
        if run.recorder.restore_logs()? {
            run.recorder.notice(
                Topic::Restored,
                "The cost log or the journal went missing, and was put back whole.",
            )?;
        }
        Ok(any)
    }

    /// Returns whether any edits had been wiped. `history` is the loop's, and `worked_on` its task if it did any work.
    pub fn put_back_reverted(
        &mut self,
        run: &Run,
        workspace: &Workspace,
        history: &History,
        worked_on: Option<&Task>,
    ) -> Result<bool> {
        let name = |path: &PathBuf| workspace.name_of(path).unwrap_or_default();
        let is_rewritten = |name: &String| history.paths.contains(name) || workspace.now.dirty.contains_key(name);
        let plans = self
            .edited
            .keys()
            .filter(|path| run.plan_paths.contains(&name(path)) && is_rewritten(&name(path)));
        let mut contents: Vec<_> = plans
            .filter_map(|path| Some((path.clone(), self.with_wiped_tasks(workspace, path, worked_on?)?)))
            .collect();
        self.edited.retain(|path, _| !history.paths.contains(&name(path)));
        let is_clean = |path: &PathBuf| !workspace.now.dirty.contains_key(&name(path));
        self.edited
            .retain(|path, before| !(is_clean(path) && worked_on.is_some_and(|task| only_lost(task, path, before))));
        let reverted = self.edited.iter().filter(|(path, _)| is_clean(path));
        contents.extend(reverted.map(|(path, content)| (path.clone(), content.clone())));
        self.restore(run, contents, "reverted")
    }

    /// An agent that reverts the plan and then ticks it leaves a changed file without the tasks that were never
    /// committed. Gives the plan with both, if that happened.
    fn with_wiped_tasks(&self, workspace: &Workspace, path: &Path, in_hand: &Task) -> Option<Vec<u8>> {
        let (before, now) = (
            str::from_utf8(&self.edited[path]).ok()?,
            std::fs::read_to_string(path).ok()?,
        );
        let board = plan::parse(before);
        let mut gone = plan_change::compare(&board, &plan::parse(&now)).vanished;
        let is_other = |task: &Task| !in_hand.span.contains(&task.span.start);
        gone.retain(is_other);
        gone.first()?;
        let blob = format!("{}:{}", self.head.as_ref()?, workspace.name_of(path)?);
        let committed =
            String::from_utf8(workspace.git.command(["cat-file", "--filters", &blob]).bytes().ok()?).ok()?;
        let known: HashSet<_> = plan::parse(&committed).tasks.into_iter().map(|task| task.key).collect();
        let added = board
            .in_state(TaskState::Open)
            .filter(|task| !known.contains(&task.key) && is_other(task));
        added
            .eq(&gone)
            .then(|| workspace.git.merge_texts(&now, &committed, before).ok())?
    }

    fn restore(&mut self, run: &Run, contents: Vec<(PathBuf, Vec<u8>)>, what_happened: &str) -> Result<bool> {
        let mut names = Vec::new();
        for (path, content) in contents {
            run.backup.lock().put_back(&path, &content)?;
            names.push(run.project.relative(&path).display().to_string());
        }
        if !names.is_empty() {
            let message = format!(
                "Put back what was {what_happened} during a loop: {}",
                listing(&names, 10)
            );
            run.recorder.notice(Topic::Restored, message)?;
        }
        self.restored.extend_from_slice(&names);
        Ok(!names.is_empty())
    }
}

/// Deleting a finished task that was never committed leaves the plan just as `git checkout` would.
fn only_lost(task: &Task, path: &Path, before: &[u8]) -> bool {
    let solid = |byte: &&u8| !byte.is_ascii_whitespace();
    let rest = before
        .iter()
        .take(task.span.start)
        .chain(before.iter().skip(task.span.end));
    std::fs::read(path).is_ok_and(|now| rest.filter(solid).eq(now.iter().filter(solid)))
}
