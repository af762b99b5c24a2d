//! A work tree as a lane follows it: what changed in each step, whether that was new, and whose it is.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::verification::Verdicts;
use crate::policy::ownership::{Actor, Ownership, Uncommitted, is_bookkeeping};
use crate::system::files::{read_state, write_state};
use crate::system::git::Git;
use crate::system::git::exclude::is_record;
use crate::system::git::snapshot::{Scanner, Snapshot};
use crate::system::project::operation_in_progress;

pub struct Workspace {
    /// At the top of the work tree.
    pub git: Git,
    /// The project's root inside it.
    pub root: PathBuf,
    pub now: Snapshot,
    /// Of the project content.
    pub fingerprint: u64,
    pub ownership: Ownership,
    pub verdicts: Verdicts,
    scanner: Scanner,
    plan_paths: Vec<String>,
    seen: HashSet<u64>,
    /// Where the ownership is kept for the next run.
    store: PathBuf,
    /// What the user was in the middle of, which is not the agent's to finish.
    users_operation: Option<&'static str>,
}

/// What one step did.
#[derive(Clone, Debug, Default)]
pub struct Change {
    /// A commit, or an edit to any file, the plan included.
    pub anything: bool,
    pub content: bool,
    /// The content is one that this workspace has not held before.
    pub novel: bool,
    /// The content files that it changed and left uncommitted.
    pub paths: Vec<String>,
}

impl Change {
    pub fn add(&mut self, later: Self) {
        self.anything |= later.anything;
        self.content |= later.content;
        self.novel |= later.novel;
        self.paths.extend(later.paths);
    }
}

impl Workspace {
    /// `last_actor` is whoever was at work since the stored ownership was written.
    pub fn open(top: &Path, root: &Path, store: PathBuf, plan_paths: &[String], last_actor: Actor) -> Result<Self> {
        let mut workspace = Self {
            git: Git::new(top),
            root: root.to_owned(),
            now: Snapshot::default(),
            fingerprint: 0,
            ownership: read_state(&store).unwrap_or_default(),
            verdicts: Verdicts::default(),
            scanner: Scanner::new(top),
            plan_paths: plan_paths.to_vec(),
            seen: HashSet::new(),
            store,
            users_operation: operation_in_progress(top).filter(|_| last_actor == Actor::User),
        };
        workspace.look(last_actor)?;
        Ok(workspace)
    }

    /// Asks git what `actor` has done since the last look.
    pub fn look(&mut self, actor: Actor) -> Result<Change> {
        let is_content = |path: &str| is_content(path, &self.plan_paths);
        let mut after = self.scanner.scan(&is_content)?;
        // Where the records are tracked, hank's own writing would look like a change.
        after.dirty.retain(|path, _| !is_record(path));
        let files = after
            .dirty
            .iter()
            .filter(|(path, _)| is_content(path))
            .map(|(path, file)| {
                let earlier = self.now.dirty.get(path);
                let changed = earlier.is_none_or(|earlier| earlier.hash != file.hash);
                Uncommitted {
                    path,
                    changed,
                    untracked: file.untracked,
                    new: earlier.is_none(),
                }
            });
        let (files, before): (Vec<_>, _) = (files.collect(), self.ownership.clone());
        self.ownership.update(actor, &files);
        let fingerprint =
            |ownership: &Ownership| after.fingerprint(|path| is_content(path) && !ownership.generated.contains(path));
        // Judged by the files that counted before, so that committing a generated file is not progress.
        let comparable = fingerprint(&before);
        let changed = files
            .iter()
            .filter(|file| file.changed && !self.ownership.generated.contains(file.path));
        let change = Change {
            anything: after.head != self.now.head || after.dirty != self.now.dirty,
            content: comparable != self.fingerprint,
            novel: self.seen.insert(comparable),
            paths: changed.map(|file| file.path.to_owned()).collect(),
        };
        self.fingerprint = if before.generated == self.ownership.generated {
            comparable
        } else {
            fingerprint(&self.ownership)
        };
        self.seen.insert(self.fingerprint);
        self.now = after;
        if self.ownership != before {
            write_state(&self.store, &self.ownership)?;
        }
        Ok(change)
    }

    /// Starts on another task: nothing that is here is that task's doing.
    pub fn start_afresh(&mut self) -> Result<()> {
        self.seen.clear();
        self.ownership.left.clear();
        self.look(Actor::User).map(drop)
    }

    /// The agent names paths from where it works, or from the top as git and hank do.
    pub fn disown(&mut self, names: &[String]) -> Result<Vec<String>> {
        let from_root = names.iter().filter_map(|name| self.name_of(&self.root.join(name)));
        let disowned = self
            .ownership
            .disown(&names.iter().cloned().chain(from_root).collect::<Vec<_>>());
        if !disowned.is_empty() {
            write_state(&self.store, &self.ownership)?;
        }
        Ok(disowned)
    }

    pub fn uncommitted(&self) -> Vec<String> {
        self.ownership.left.iter().cloned().collect()
    }

    /// The git command that an agent left halfway. Its tree may well be clean.
    pub fn unfinished(&self) -> Option<&'static str> {
        operation_in_progress(&self.git.dir).filter(|&found| Some(found) != self.users_operation)
    }

    pub fn is_content(&self, path: &str) -> bool {
        is_content(path, &self.plan_paths)
    }

    /// A file's path from the top.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        Some(path.strip_prefix(&self.git.dir).ok()?.to_string_lossy().into_owned())
    }
}

fn is_content(path: &str, plan_paths: &[String]) -> bool {
    !is_bookkeeping(path) && !plan_paths.iter().any(|plan| plan == path)
}
