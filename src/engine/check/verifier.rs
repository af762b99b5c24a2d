//! Holds a tree against its base, and runs a task's own checks.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use super::cache::Cache;
use super::first_base::FirstBase;
use super::stamps::SuiteTouches;
use super::suite::{Rerun, Suite};
use super::verdict::{Assessment, FailedCheck, Verdict};
use crate::engine::context::{Context, Marks};
use crate::engine::failure::Refusal;
use crate::engine::record::{Baseline, TaskRecord};
use crate::engine::workspace::Workspace;
use crate::model::event::Topic;
use crate::model::state::RunState;
use crate::policy::blame::{self, Standing, SuiteResult};
use crate::proof::ProjectCopy;
use crate::system::process::stop::{Stop, Stopped};
use crate::system::sandbox::Job;

/// How long the suite may take once the run's time is up, to tell whether unfinished work may stay.
const AFTER_TIME_LIMIT: Duration = Duration::from_secs(30);

pub struct Verifier<'a> {
    pub(super) context: &'a Context,
    pub(super) cache: Mutex<Cache>,
    pub(super) touches: SuiteTouches,
    /// Where the base's tests are run, by the root of the workspace that each is a copy of.
    pub(super) copies: Mutex<HashMap<PathBuf, ProjectCopy>>,
    first_base: FirstBase,
    /// The user's latest commits that were verified in a worktree, newest first.
    commits: Mutex<VecDeque<(String, Baseline)>>,
    /// The command was detected at the start, and has never passed here.
    unproven: AtomicBool,
    was_stopped: AtomicBool,
}

impl<'a> Verifier<'a> {
    pub fn new(context: &'a Context, previous: &RunState) -> Self {
        let settings = &context.settings;
        let detected = context.verify_command().filter(|_| settings.verify_command.is_none());
        let unproven = detected.is_some() && detected != previous.carry.proven_verify_command;
        let file = context.project.private_dir.join("verdicts.json");
        Self {
            context,
            cache: Mutex::new(Cache::open(file, previous.ending.is_some(), settings.workers)),
            touches: SuiteTouches::default(),
            copies: Mutex::default(),
            first_base: FirstBase::new(settings.known_failures),
            commits: Mutex::default(),
            unproven: (unproven && !settings.known_failures).into(),
            was_stopped: false.into(),
        }
    }

    /// Verifies a tree that no agent has touched. Returns its failure too, if it has one.
    pub fn baseline(&self, workspace: &mut Workspace, marks: Marks) -> Result<(Baseline, Option<FailedCheck>)> {
        let Some(command) = self.context.verify_command_for(&workspace.root) else {
            return Ok((Baseline::default(), None));
        };
        let verdict = self
            .suite(&command, marks)
            .verdict(workspace, |verdict| self.first_base.result_of(verdict).failed)?;
        if self.first_base.get().is_none() {
            self.begin_with(&command, &verdict)?;
        }
        let result = self.first_base.result_of(&verdict);
        if !result.failed {
            self.unproven.store(false, Ordering::Relaxed);
        }
        let failure = verdict.failure.filter(|_| result.failed);
        Ok((
            Baseline {
                command: Some(command),
                result,
            },
            failure,
        ))
    }

    /// A suite that needs a database must not be blamed on the agent all night.
    pub fn refuse_unproven_command(&self, failed: Option<&FailedCheck>) -> Result<()> {
        let Some(FailedCheck { command, failure, .. }) = failed.filter(|_| self.unproven.load(Ordering::Relaxed))
        else {
            return Ok(());
        };
        let excerpt = failure.excerpt.trim_end().replace('\n', "\n  ");
        let refusal = Refusal {
            message: format!(
                "The detected verify command, `{command}`, fails before any work is done: {}\n  {excerpt}",
                failure.headline
            ),
            next: format!(
                "To have the agent fix it, run `hank --verify {}`. To let those tests go on failing, run `hank \
                 --known-failures`. To use another command, set VERIFY_COMMAND in .hankrc; to go without, run `hank \
                 --verify ''`.",
                shlex::try_quote(command)?
            ),
        };
        Err(refusal.into())
    }

    /// For a run that starts in the middle of a task, whose base cannot be verified again.
    pub fn resume_from(&self, baseline: &Baseline) {
        self.first_base.set(baseline.clone());
    }

    fn begin_with(&self, command: &str, verdict: &Verdict) -> Result<()> {
        let result = SuiteResult {
            failed: verdict.failure.is_some(),
            tests: verdict.tests.clone(),
        };
        self.first_base.set(Baseline {
            command: Some(command.to_owned()),
            result,
        });
        if verdict.failure.is_some() && Job::Verify.is_confined(&self.context.settings) {
            let message = format!(
                "`{command}` fails in the sandbox. If it needs the network or this machine's services, set \
                 VERIFY_SANDBOX=false."
            );
            self.context.recorder.notice(Topic::Warning, message)?;
        }
        match &verdict.failure {
            Some(failed) if self.context.settings.known_failures && self.first_base.result_of(verdict).failed => {
                let refusal = Refusal {
                    message: format!(
                        "--known-failures needs each test's result, with at least one test that passes, and \
                         `{command}` does not give that: {}",
                        failed.failure.headline
                    ),
                    next: "Get the suite to run its tests, or name their JUnit XML in VERIFY_REPORT; then run `hank`."
                        .to_owned(),
                };
                Err(refusal.into())
            }
            _ => Ok(()),
        }
    }

    /// The run's first base. Until there is one, a base that passes.
    pub fn start(&self) -> Baseline {
        self.first_base.get().cloned().unwrap_or_default()
    }

    pub fn assess(&self, workspace: &mut Workspace, base: &Baseline, rerun: Rerun, marks: Marks) -> Result<Assessment> {
        let Some(command) = self.context.verify_command_for(&workspace.root) else {
            return Ok(self.assessment(None, Verdict::default(), base));
        };
        let in_doubt =
            |verdict: &Verdict| rerun == Rerun::Once && self.standing(&command, verdict, base) == Standing::Broken;
        let verdict = self.suite(&command, marks).verdict(workspace, in_doubt);
        if verdict.as_ref().is_err_and(|error| error.is::<Stopped>()) {
            self.was_stopped.store(true, Ordering::Relaxed);
        }
        Ok(self.assessment(Some(command), verdict?, base))
    }

    /// As the run ends. After a time limit the suite gets a moment more, unless it was what ran out of time.
    pub fn assess_last(&self, workspace: &mut Workspace, base: &Baseline, marks: Marks) -> Result<Option<Assessment>> {
        if self.context.stop.ending().is_none() {
            return self.assess(workspace, base, Rerun::Never, marks).map(Some);
        }
        if let Some(command) = self.context.verify_command_for(&workspace.root)
            && !self.was_stopped.load(Ordering::Relaxed)
        {
            let suite = Suite {
                stop: &Stop::default(),
                timeout: AFTER_TIME_LIMIT.min(self.context.settings.verify_timeout),
                ..self.suite(&command, marks)
            };
            suite.verdict(workspace, |_| false)?;
        }
        Ok(self.known(workspace, base))
    }

    /// `None` if the tree has not been verified.
    pub fn known(&self, workspace: &Workspace, base: &Baseline) -> Option<Assessment> {
        let Some(command) = self.context.verify_command_for(&workspace.root) else {
            return Some(self.assessment(None, Verdict::default(), base));
        };
        let verdict = self.suite(&command, Marks::default()).known_verdict(workspace)?;
        Some(self.assessment(Some(command), verdict, base))
    }

    /// Whether no loop has yet been judged by this tree's verdict. From now on one has.
    pub fn is_news(&self, workspace: &Workspace) -> bool {
        let Some(command) = self.context.verify_command_for(&workspace.root) else {
            return false;
        };
        let key = self.suite(&command, Marks::default()).key(workspace);
        let mut cache = self.cache.lock();
        let Some(mut verdict) = cache.get(key) else { return true };
        let is_news = std::mem::take(&mut verdict.is_unjudged);
        cache.insert(key, &verdict);
        is_news
    }

    /// The first of a task's own checks that fails.
    pub fn failing_check(
        &self,
        workspace: &mut Workspace,
        checks: &[String],
        rerun: Rerun,
        marks: Marks,
    ) -> Result<Option<FailedCheck>> {
        for command in checks {
            let suite = Suite {
                own_check: true,
                ..self.suite(command, marks)
            };
            if let Some(failed) = suite
                .verdict(workspace, |verdict| rerun == Rerun::Once && verdict.failure.is_some())?
                .failure
            {
                return Ok(Some(failed));
            }
        }
        Ok(None)
    }

    /// Installing a dependency changes nothing that git can see. Call this whenever one may have been.
    pub fn forget_missing_dependencies(&self) {
        self.cache.lock().forget_missing_dependencies();
    }

    pub fn note_commit(&self, commit: String, baseline: Baseline) {
        let mut commits = self.commits.lock();
        commits.push_front((commit, baseline));
        commits.truncate(4);
    }

    pub fn baseline_of(&self, commit: &str) -> Option<Baseline> {
        let commits = self.commits.lock();
        commits
            .iter()
            .find(|(known, _)| known == commit)
            .map(|(_, baseline)| baseline.clone())
    }

    /// The task's branch now leaves the user's at `base`.
    pub fn move_base(&self, record: &mut TaskRecord, base: Option<String>) {
        if base == record.base {
            return;
        }
        if let Some(baseline) = base.as_ref().and_then(|base| self.baseline_of(base)) {
            record.baseline = baseline;
        }
        record.base = base;
    }

    /// Keeps the latest passes for the next run.
    pub fn store(&self) -> Result<()> {
        self.cache.lock().store()
    }

    pub(super) fn suite<'b>(&'b self, command: &'b str, marks: Marks<'b>) -> Suite<'b> {
        Suite {
            context: self.context,
            cache: &self.cache,
            touches: &self.touches,
            first_base: &self.first_base,
            command,
            own_check: false,
            marks,
            stop: &self.context.stop,
            timeout: self.context.settings.verify_timeout,
        }
    }

    /// A base that was verified with another command, or with none, counts as passing.
    fn standing(&self, command: &str, verdict: &Verdict, base: &Baseline) -> Standing {
        let passing = SuiteResult::default();
        let base = if base.command.as_deref() == Some(command) {
            &base.result
        } else {
            &passing
        };
        blame::standing(&self.first_base.result_of(verdict), base)
    }

    pub(super) fn assessment(&self, command: Option<String>, verdict: Verdict, base: &Baseline) -> Assessment {
        let standing = self.standing(command.as_deref().unwrap_or_default(), &verdict, base);
        let result = self.first_base.result_of(&verdict);
        let mut failure = verdict.failure.filter(|_| standing != Standing::Passes);
        if let Some(failed) = &mut failure
            && standing == Standing::Broken
        {
            failed
                .failure
                .name_broken(&blame::broken_beside_old_failures(&result, &base.result));
        }
        Assessment {
            standing,
            command,
            result,
            failure,
        }
    }
}
