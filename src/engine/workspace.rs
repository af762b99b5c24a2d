//! A work tree as a run follows it: what changed in each step, whether that was new, and whose it is.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

use super::record::TaskRecord;
use super::since_base::SinceBase;
use crate::policy::authorship::ReflogEntry;
use crate::policy::ownership::{Actor, Ownership, Uncommitted, is_bookkeeping};
use crate::system::files::{read_state, write_state};
use crate::system::git::Git;
use crate::system::git::exclude::is_record;
use crate::system::git::head::operation_in_progress;
use crate::system::git::history::History;
use crate::system::git::plan_paths::PlanPaths;
use crate::system::git::snapshot::{Scanner, Snapshot};
use crate::system::sandbox::placeholders;

/// Between two steps that follow at once, nobody has had time to change anything.
const FRESH_FOR: Duration = Duration::from_millis(100);

/// From a commit, or the beginning, to `HEAD`.
#[derive(PartialEq)]
struct Range {
    from: Option<String>,
    head: Option<String>,
}

pub struct Workspace {
    /// At the top of the work tree.
    pub git: Git,
    /// The project's root inside it.
    pub root: PathBuf,
    pub now: Snapshot,
    /// Of the project content.
    pub fingerprint: u64,
    pub ownership: Ownership,
    scanner: Scanner,
    /// `None` if something may have changed since.
    looked_at: Option<Instant>,
    /// The commits that were last listed, and their range.
    history: Option<(Range, History)>,
    since_base: Option<SinceBase>,
    /// The tracked files that a verify command has been seen to rewrite.
    rewritten: HashSet<String>,
    plan_paths: PlanPaths,
    seen: HashSet<u64>,
    /// Where the ownership is kept for the next run. `None` for a second view.
    store: Option<PathBuf>,
    /// What the user was in the middle of, which is not the agent's to finish.
    users_operation: Option<&'static str>,
}

/// What one step did.
#[derive(Clone, Debug, Default)]
pub struct Change {
    pub content: bool,
    /// The content is one that this workspace has not held before.
    pub novel: bool,
    /// The content files that it changed and left uncommitted.
    pub paths: Vec<String>,
}

impl Workspace {
    /// `last_actor` is whoever was at work since the stored ownership was written.
    pub fn open(top: &Path, root: &Path, store: PathBuf, plan_paths: &PlanPaths, last_actor: Actor) -> Result<Self> {
        let mut workspace = Self {
            git: Git::new(top),
            root: root.to_owned(),
            now: Snapshot::default(),
            fingerprint: 0,
            ownership: read_state(&store).unwrap_or_default(),
            looked_at: None,
            history: None,
            since_base: None,
            rewritten: HashSet::new(),
            scanner: Scanner::new(top),
            plan_paths: plan_paths.clone(),
            seen: HashSet::new(),
            store: Some(store),
            users_operation: operation_in_progress(top).filter(|_| last_actor == Actor::User),
        };
        workspace.look(last_actor)?;
        Ok(workspace)
    }

    /// For looking at the work tree while an agent is in it. Nothing that it sees is stored.
    pub fn second_view(&self) -> Self {
        Self {
            git: self.git.clone(),
            root: self.root.clone(),
            now: self.now.clone(),
            fingerprint: self.fingerprint,
            ownership: self.ownership.clone(),
            looked_at: None,
            history: None,
            since_base: None,
            rewritten: HashSet::new(),
            scanner: Scanner::new(&self.git.dir),
            plan_paths: self.plan_paths.clone(),
            seen: HashSet::new(),
            store: None,
            users_operation: self.users_operation,
        }
    }

    /// Asks git what `actor` has done since the last look.
    pub fn look(&mut self, actor: Actor) -> Result<Change> {
        let is_content = |path: &str| is_content(path, &self.plan_paths);
        let mut after = self.scanner.scan(&is_content)?;
        // Where the records are tracked, hank's own writing would look like a change.
        after.dirty.retain(|path, _| !is_record(path));
        if self.store.is_none() {
            for name in placeholders::present(&self.root)
                .iter()
                .filter_map(|path| self.name_of(path))
            {
                after.dirty.remove(&name);
            }
        }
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
        if after.head != self.now.head {
            self.since_base = None;
        }
        self.now = after;
        self.looked_at = Some(Instant::now());
        if self.ownership != before {
            self.store_ownership()?;
        }
        Ok(change)
    }

    /// Takes in what the user may have done since the last look. Returns whether it had to look.
    pub fn catch_up(&mut self) -> Result<bool> {
        let is_fresh = self.is_fresh();
        if !is_fresh {
            self.look(Actor::User)?;
        }
        Ok(!is_fresh)
    }

    pub fn is_fresh(&self) -> bool {
        self.looked_at.is_some_and(|at| at.elapsed() < FRESH_FOR)
    }

    /// hank itself has changed something, so the next step must look again.
    pub fn mark_outdated(&mut self) {
        self.looked_at = None;
    }

    /// What an agent has just done, with its commits. git is asked for all of it at once.
    pub fn look_at_call(&mut self, record: &TaskRecord) -> Result<(Change, History)> {
        let git = self.git.clone();
        let from = self.now.head.clone();
        let (change, history, since_base) = std::thread::scope(|scope| {
            let since_base = scope.spawn(|| SinceBase::ask(&git, record));
            let history = scope.spawn(|| git.history(from.as_deref(), "HEAD"));
            (
                self.look(Actor::Agent),
                history.join().unwrap_or_default(),
                since_base.join().ok(),
            )
        });
        self.since_base = since_base;
        let head = self.now.head.clone();
        self.history = Some((Range { from, head }, history.clone()));
        Ok((change?, history))
    }

    /// See [`Git::staged_since`].
    pub fn staged_since(&self, base: &str) -> Result<Vec<PathBuf>> {
        match self.since_base.as_ref().and_then(|known| known.staged(base)) {
            Some(staged) => Ok(staged),
            None => self.git.staged_since(base),
        }
    }

    /// What has moved `HEAD` to where it was at the last look.
    pub fn reflog_since(&self, since: Timestamp) -> Vec<ReflogEntry> {
        let known = self.since_base.as_ref().and_then(|known| known.reflog(since));
        known.unwrap_or_else(|| self.git.reflog_since(since))
    }

    /// The commits since `base`, as of the last look.
    pub fn history_since(&mut self, base: Option<&str>) -> History {
        let range = Range {
            from: base.map(str::to_owned),
            head: self.now.head.clone(),
        };
        if let Some((_, history)) = self.history.as_ref().filter(|(known, _)| *known == range) {
            return history.clone();
        }
        let history = self.git.history(base, range.head.as_deref().unwrap_or("HEAD"));
        self.history = Some((range, history.clone()));
        history
    }

    /// Counts these among what a loop left uncommitted, unless they hold the user's own changes.
    pub fn charge_to_agent(&mut self, paths: &[String]) -> Result<()> {
        let Ownership { users, left, .. } = &mut self.ownership;
        left.extend(paths.iter().filter(|path| !users.contains(*path)).cloned());
        self.store_ownership()
    }

    /// Takes in the untracked files that the verify command created during a call.
    pub fn note_generated(&mut self, paths: BTreeSet<String>) -> Result<()> {
        if paths.is_subset(&self.ownership.generated) {
            return Ok(());
        }
        self.ownership.generated.extend(paths);
        self.store_ownership()
    }

    fn store_ownership(&self) -> Result<()> {
        match &self.store {
            Some(file) => write_state(file, &self.ownership),
            None => Ok(()),
        }
    }

    /// Notes files that changed while a verify command ran. Returns whether they all have before, which shows that the
    /// command changes them, and not the user.
    pub fn note_rewritten(&mut self, paths: &[String]) -> bool {
        let seen_before = !paths.is_empty() && paths.iter().all(|path| self.rewritten.contains(path));
        self.rewritten.extend(paths.iter().cloned());
        seen_before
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
            self.store_ownership()?;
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

    /// As of the last look.
    pub fn content_paths(&self) -> impl Iterator<Item = &Path> {
        self.now.paths().filter(|path| {
            let name = path.to_string_lossy();
            self.is_content(&name) && !self.ownership.generated.contains(&*name)
        })
    }

    /// A file's path from the top.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        Some(path.strip_prefix(&self.git.dir).ok()?.to_string_lossy().into_owned())
    }
}

fn is_content(path: &str, plan_paths: &PlanPaths) -> bool {
    !is_bookkeeping(path) && !plan_paths.covers(path)
}
