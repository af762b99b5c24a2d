//! Finds the reasons, short of a failure, not to believe that a task is done.

use anyhow::Result;

use super::suite::Suite;
use super::verdict::{Assessment, TestDoubts, Verdict};
use super::verifier::Verifier;
use crate::engine::context::Marks;
use crate::engine::record::TaskRecord;
use crate::engine::workspace::Workspace;
use crate::model::proof::{Doubt, DoubtKind};
use crate::model::task::Task;
use crate::model::text::listing;
use crate::policy::blame::SuiteResult;
use crate::policy::doubts::Verification;
use crate::proof::{Changes, Claim, CopyCommand, check_doubt, ignored_file_doubt, merge_doubt, test_doubts};
use crate::system::process::stop::Stop;
use crate::system::project::Project;
use crate::system::verify::SuiteRun;

/// Those about what was claimed. Work without a task claims only whatever it changed.
pub fn about_claim(task: Option<&Task>, record: &TaskRecord, workspace: &mut Workspace) -> Vec<Doubt> {
    let Some(task) = task else { return Vec::new() };
    let mut doubts = Vec::new();
    if !task.may_change_nothing && !has_changed_content(record, workspace) {
        doubts.push(Doubt {
            kind: DoubtKind::NoChange,
            detail: "the task is claimed as done, but no file of the project changed".to_owned(),
        });
    }
    let others = record.other_ticks();
    if !others.is_empty() {
        let titles = listing(others.iter().map(|tick| &tick.title), 20);
        doubts.push(Doubt {
            kind: DoubtKind::OtherTasks,
            detail: format!("tasks that were not handed out were also ticked or removed: {titles}"),
        });
    }
    doubts
}

/// Those about the tests and the files, between the task's base and the workspace as it is.
pub fn about_work(
    verifier: &Verifier,
    record: &TaskRecord,
    assessment: &Assessment,
    workspace: &Workspace,
    marks: Marks,
) -> Result<Vec<Doubt>> {
    let work = Work {
        verifier,
        record,
        assessment,
        workspace,
        marks,
        stop: &verifier.context.stop,
    };
    let Some(command) = &assessment.command else {
        return work.doubts(None);
    };
    let key = verifier.suite(command, marks).key(workspace);
    let mut verdict = verifier.cache.lock().get(key);
    let doubts = work.doubts(verdict.as_mut())?;
    if let Some(verdict) = &verdict {
        verifier.cache.lock().insert(key, verdict);
    }
    Ok(doubts)
}

/// Committing what was already there, such as the user's own changes, is no change.
fn has_changed_content(record: &TaskRecord, workspace: &mut Workspace) -> bool {
    if !record.changed || record.base_tree == workspace.fingerprint {
        return false;
    }
    let committed = workspace.history_since(record.base.as_deref()).paths;
    committed.iter().any(|path| workspace.is_content(path))
}

/// A task's work, once it has been verified.
pub(super) struct Work<'a> {
    pub verifier: &'a Verifier<'a>,
    pub record: &'a TaskRecord,
    pub assessment: &'a Assessment,
    pub workspace: &'a Workspace,
    pub marks: Marks<'a>,
    pub stop: &'a Stop,
}

impl Work<'_> {
    /// The tree's `verdict` remembers the doubts about its tests, so that the base's tests run once for it.
    pub fn doubts(&self, verdict: Option<&mut Verdict>) -> Result<Vec<Doubt>> {
        let changes = self.changes()?;
        let TaskRecord { base, users, .. } = self.record;
        let known = verdict.as_ref().and_then(|verdict| verdict.doubts.clone());
        let mut doubts = match known {
            Some(known) if known.base == *base && known.users_tree == users.tree => known.doubts,
            _ => self.about_tests(&changes)?,
        };
        if let Some(verdict) = verdict {
            verdict.doubts = Some(TestDoubts {
                base: base.clone(),
                users_tree: users.tree.clone(),
                doubts: doubts.clone(),
            });
        }
        let suite = self.record.baseline.result.tests.as_deref();
        for check in &self.record.checks_failed_at_base {
            doubts.extend(check_doubt(&changes, check, suite)?);
        }
        if let (Some(tip), Some(merged)) = (&self.record.tip_before_merge, base) {
            doubts.extend(merge_doubt(&changes, tip, merged)?);
        }
        doubts.extend(ignored_file_doubt(&changes, &self.record.written)?);
        Ok(doubts)
    }

    fn changes(&self) -> Result<Changes> {
        let Self { record, workspace, .. } = self;
        let base = match &record.base {
            Some(base) => base.clone(),
            None => workspace.git.empty_tree()?,
        };
        let staged = workspace.staged_since(&base)?;
        let mut changes = Changes::with_staged(&Project::at(&workspace.root)?, &base, &staged, &workspace.now)?;
        if let Some(tree) = &record.users.tree {
            changes.start_from_users(&record.users.saved, tree);
        }
        changes.start_from_scripts(&record.scripts);
        changes.leave_out(&record.users.unsaved);
        changes.add_hidden_configuration(record.since, record.baseline.result.tests.as_deref(), &workspace.now);
        Ok(changes)
    }

    fn about_tests(&self, changes: &Changes) -> Result<Vec<Doubt>> {
        let baseline = &self.record.baseline;
        let command = &self.assessment.command;
        // A command that was detected anew may be the task's doing. One that the user named or turned off is not.
        let is_named = self.verifier.context.settings.verify_command.is_some();
        let (verify_command, base) = if is_named && *command != baseline.command {
            (baseline.command.as_ref().and(command.as_ref()), Verification::default())
        } else {
            (baseline.command.as_ref(), verification(&baseline.result))
        };
        let claim = Claim {
            changes,
            verify_command: verify_command.map(String::as_str),
            base,
            now: verification(&self.assessment.result),
            stop: self.stop,
        };
        let root = &self.workspace.root;
        let mut copy = self.verifier.copies.lock().remove(root).unwrap_or_default();
        let doubts = test_doubts(&claim, &mut copy, &mut |command| self.run_in_copy(command));
        self.verifier.copies.lock().insert(root.clone(), copy);
        doubts
    }

    fn run_in_copy(&self, command: &CopyCommand) -> Result<SuiteRun> {
        let suite = Suite {
            stop: self.stop,
            ..self.verifier.suite(&command.line, self.marks)
        };
        suite.run_in(&command.root, &command.variables, &tempfile::tempfile()?)
    }
}

/// A failure that `--known-failures` excuses is still one.
fn verification(result: &SuiteResult) -> Verification<'_> {
    let tests = result.tests.as_deref();
    Verification {
        passed: !result.failed && tests.is_none_or(|tests| tests.counts().failed == 0),
        tests,
    }
}
