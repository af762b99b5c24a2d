//! The task source, as the threads of a run share it. Whatever it edits in the plan is committed by itself.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use super::context::Context;
use crate::model::event::{TaskReworded, Topic};
use crate::model::file_edit::FileEdit;
use crate::model::task::{Board, Task};
use crate::model::text::{clip, listing};
use crate::policy::scheduler::title_of;
use crate::sources::{Brief, Claim, Closing, PlanTexts, Source, Work};
use crate::system::files::{read_state, write_state};
use crate::system::git::Git;
use crate::system::project::backup::Backup;

/// How long a task in hand waits for a source that is busy with another, before its next loop goes ahead without it.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

pub struct Tasks<'a> {
    context: &'a Context,
    backup: &'a Mutex<Backup>,
    pub closing: Closing,
    source: Mutex<Box<dyn Source>>,
    /// These two are kept here so that nobody waits for the source to learn them.
    files: Mutex<Vec<PathBuf>>,
    latest: Mutex<Plan>,
    /// A task stays claimed between its first try and its second.
    claims: Mutex<BTreeMap<String, Claim>>,
    /// What each claimed task was last told.
    briefs: Mutex<BTreeMap<String, Brief>>,
    edited_checks: Mutex<BTreeMap<String, EditedChecks>>,
}

/// The tasks at one moment.
#[derive(Clone, Default)]
pub struct Plan {
    pub board: Arc<Board>,
    pub texts: PlanTexts,
}

/// A task's checks before a build loop changed them, and after.
#[derive(Clone, Serialize, Deserialize)]
struct EditedChecks {
    original: Vec<String>,
    as_left: Vec<String>,
}

/// Whether hank has just changed the checkout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edited {
    Yes,
    No,
}

impl<'a> Tasks<'a> {
    pub fn new(context: &'a Context, backup: &'a Mutex<Backup>, source: Box<dyn Source>) -> Self {
        Self {
            context,
            backup,
            files: Mutex::new(source.files()),
            closing: source.closing(),
            source: Mutex::new(source),
            latest: Mutex::default(),
            claims: Mutex::default(),
            briefs: Mutex::default(),
            edited_checks: Mutex::new(read_state(&edited_checks_file(context)).unwrap_or_default()),
        }
    }

    /// A source may wait for a long time, and whoever wants it meanwhile waits too.
    pub fn source(&self) -> MutexGuard<'_, Box<dyn Source>> {
        self.source.lock()
    }

    pub fn sync(&self) -> Result<Plan> {
        let mut source = self.source();
        let plan = Plan {
            board: Arc::new(source.sync()?),
            texts: source.texts(),
        };
        self.latest.lock().clone_from(&plan);
        self.note_files(source.files())?;
        Ok(plan)
    }

    pub fn latest(&self) -> Plan {
        self.latest.lock().clone()
    }

    pub fn files(&self) -> Vec<PathBuf> {
        self.files.lock().clone()
    }

    /// Finds a plan that a commit has moved, before it is taken for deleted.
    pub fn follow_move(&self) -> Result<()> {
        if self.closing != Closing::Checkbox {
            return Ok(());
        }
        let mut source = self.source();
        source.follow_move();
        self.note_files(source.files())
    }

    /// In its new place, the plan is guarded and is no project content.
    fn note_files(&self, files: Vec<PathBuf>) -> Result<()> {
        let old = std::mem::replace(&mut *self.files.lock(), files.clone());
        if old == files {
            return Ok(());
        }
        for file in &files {
            if let Ok(name) = file.strip_prefix(&self.context.project.work_tree) {
                self.context.plan_paths.add(name.to_string_lossy().into_owned());
            }
        }
        self.backup.lock().follow_move(&old, files)
    }

    /// The plan, as the agent should name it.
    pub fn plan_name(&self) -> String {
        let file = self.files().into_iter().next().unwrap_or_default();
        self.context.project.relative(&file).display().to_string()
    }

    pub fn claim(&self, task: &Task) -> Result<Claim> {
        if let Some(claim) = self.claims.lock().get(&task.key) {
            return Ok(claim.clone());
        }
        let claim = self.source().claim(task)?;
        if claim != Claim::Elsewhere {
            self.claims.lock().insert(task.key.clone(), claim.clone());
        }
        Ok(claim)
    }

    /// Call this before the source is told how the task ended.
    pub fn drop_claim(&self, key: &str) {
        self.claims.lock().remove(key);
        self.briefs.lock().remove(key);
    }

    pub fn brief(&self, task: Option<&Task>) -> Result<Brief> {
        let Some(task) = task else {
            return self.source().brief(None);
        };
        let known = self.briefs.lock().get(&task.key).cloned();
        let brief = match (self.source.try_lock_for(LONGEST_WAIT), known) {
            (Some(mut source), _) => source.brief(Some(task))?,
            (None, Some(known)) => known,
            (None, None) => self.source().brief(Some(task))?,
        };
        self.briefs.lock().insert(task.key.clone(), brief.clone());
        Ok(brief)
    }

    /// Tells the source of a loop that left the task open. If it is busy, the next report covers this loop too.
    pub fn report(&self, task: &Task, work: &Work) -> Result<()> {
        match self.source.try_lock_for(LONGEST_WAIT) {
            Some(mut source) => source.report(task, work),
            None => Ok(()),
        }
    }

    /// Has the source edit the plan, and commits those edits alone. If a hook refuses, they stay uncommitted.
    pub fn edit(&self, message: &str, edit: impl FnOnce(&mut dyn Source) -> Result<Vec<FileEdit>>) -> Result<Edited> {
        self.follow_move()?;
        let edits = edit(self.source().as_mut())?;
        if edits.is_empty() {
            return Ok(Edited::No);
        }
        let project = &self.context.project;
        if let Err(error) = Git::new(&project.work_tree).commit_edits(&edits, message) {
            let files: HashSet<_> = edits
                .iter()
                .map(|edit| project.relative(&edit.path).display().to_string())
                .collect();
            let message = format!("{} was updated but not committed: {error:#}", listing(&files, 3));
            self.context.recorder.notice(Topic::Warning, message)?;
        }
        Ok(Edited::Yes)
    }

    /// Lets the source bring its own bookkeeping up to date. It starts the next phase only on a pass.
    pub fn settle(&self, passes: bool) -> Result<Edited> {
        self.edit("chore: update the plan's progress", |source| source.settle(passes))
    }

    /// As the user or the planning loop left them, whatever a build loop has done to the plan since.
    pub fn checks_of(&self, task: &Task) -> Vec<String> {
        match self.edited_checks.lock().get(&task.key) {
            Some(edited) if edited.as_left == task.checks => edited.original.clone(),
            _ => task.checks.clone(),
        }
    }

    /// Lets the reports follow a task whose title a loop has changed.
    pub fn note_rewording(&self, former_key: &str, task: &Task) -> Result<()> {
        self.context.recorder.emit(TaskReworded {
            task: title_of(task),
            key: task.key.clone(),
            former_key: former_key.to_owned(),
        })
    }

    /// Notes what a build loop made of a task.
    pub fn keep_checks(&self, before: &Task, after: &Task) -> Result<()> {
        let edited = EditedChecks {
            original: self.checks_of(before),
            as_left: after.checks.clone(),
        };
        if edited.original == self.checks_of(after) {
            return Ok(());
        }
        let mut all = self.edited_checks.lock();
        all.insert(after.key.clone(), edited);
        write_state(&edited_checks_file(self.context), &*all)
    }
}

/// A Conventional Commits subject about one task.
pub fn commit_message(verb: &str, task: &Task) -> String {
    format!("chore: {verb} \"{}\"", clip(&title_of(task), 50))
}

fn edited_checks_file(context: &Context) -> PathBuf {
    context.project.private_dir.join("edited-checks.json")
}
