//! Runs one command on a workspace, so that its verdict belongs to the very tree that was tested.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::cache::Cache;
use super::first_base::FirstBase;
use super::scripts;
use super::stamps::SuiteTouches;
use super::verdict::{FailedCheck, Verdict};
use crate::engine::context::{Context, Marks};
use crate::engine::workspace::Workspace;
use crate::model::event::{Topic, VerificationStarted, Verified};
use crate::model::text::listing;
use crate::policy::ownership::Actor;
use crate::system::process::stop::Stop;
use crate::system::records::logs;
use crate::system::sandbox::Job;
use crate::system::verify::{self, SuiteRun, VERIFYING};

/// How often a command is run again because someone committed while it ran.
const TRIES: usize = 10;

/// Whether a failure is run once more before it is believed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rerun {
    Once,
    Never,
}

pub struct Suite<'a> {
    pub context: &'a Context,
    pub cache: &'a Mutex<Cache>,
    pub touches: &'a SuiteTouches,
    pub first_base: &'a FirstBase,
    pub command: &'a str,
    /// It is a task's own check, not the verify command.
    pub own_check: bool,
    pub marks: Marks<'a>,
    pub stop: &'a Stop,
    pub timeout: Duration,
}

impl Suite<'_> {
    pub fn known_verdict(&self, workspace: &Workspace) -> Option<Verdict> {
        self.cache.lock().get(self.key(workspace))
    }

    /// `in_doubt` says whether a failure is worth running again.
    pub fn verdict(&self, workspace: &mut Workspace, in_doubt: impl Fn(&Verdict) -> bool) -> Result<Verdict> {
        let first = match self.known_verdict(workspace) {
            Some(known) => known,
            None => self.run_undisturbed(workspace)?,
        };
        // Only the verdict on an unchanged tree has been remembered.
        let tree_is_unchanged = self.known_verdict(workspace).is_some();
        let Some(failed) = first.failure.as_ref() else {
            return Ok(first);
        };
        if first.confirmed || first.timed_out || !tree_is_unchanged || !in_doubt(&first) {
            return Ok(first);
        }
        let key = self.key(workspace);
        let mut second = self.run_undisturbed(workspace)?;
        if key != self.key(workspace) {
            return Ok(second);
        }
        second.confirmed = true;
        self.cache.lock().insert(key, &second);
        if second.failure.is_none() || !in_doubt(&second) {
            self.name_flaky(&first, &second, failed)?;
        }
        Ok(second)
    }

    pub fn name_flaky(&self, first: &Verdict, second: &Verdict, failed: &FailedCheck) -> Result<()> {
        let failing = |verdict: &Verdict| {
            verdict
                .tests
                .iter()
                .flat_map(|tests| tests.failed())
                .collect::<Vec<_>>()
        };
        let still_failing = failing(second);
        let mut flaky = failing(first);
        flaky.retain(|name| !still_failing.contains(name));
        let what = if flaky.is_empty() {
            failed.failure.headline.clone()
        } else {
            listing(&flaky, 5)
        };
        let message = format!(
            "Flaky: `{}` failed and then passed on the same files: {what}",
            self.command
        );
        self.context.recorder.notice(Topic::Warning, message)
    }

    /// A commit that someone makes meanwhile has not been tested, so the command is then run again.
    fn run_undisturbed(&self, workspace: &mut Workspace) -> Result<Verdict> {
        for _ in 0..TRIES {
            let key = self.key(workspace);
            let tested = workspace.fingerprint;
            let head = workspace.now.head.clone();
            let verdict = self.touches.learn_from(workspace, || self.run(workspace));
            let change = workspace.look(Actor::Verification)?;
            let verdict = verdict?;
            if change.content && workspace.now.head != head {
                continue;
            }
            let passed_and_left_output = verdict.failure.is_none() && workspace.fingerprint == tested;
            if !change.content || passed_and_left_output {
                self.cache.lock().insert(key, &verdict);
                self.cache.lock().insert(self.key(workspace), &verdict);
            } else if verdict.failure.is_some() {
                // Were its repairs left uncommitted, the files on disk would pass while the commit fails.
                workspace.charge_to_agent(&change.paths)?;
            } else if workspace.note_rewritten(&change.paths) {
                self.cache.lock().insert(self.key(workspace), &verdict);
            }
            return Ok(verdict);
        }
        bail!(
            "something made a commit each time that `{}` ran, so no commit could be verified",
            self.command
        )
    }

    /// Its verdict is not remembered.
    pub fn run(&self, workspace: &Workspace) -> Result<Verdict> {
        let context = self.context;
        let Marks {
            worker, loop_number, ..
        } = self.marks;
        let command = self.command.to_owned();
        let started = Instant::now();
        self.stop.check()?;
        let start = VerificationStarted {
            worker,
            command: command.clone(),
        };
        context.recorder.emit_in(loop_number, start)?;
        let (log, log_path) = logs::create(&context.project, logs::VERIFY_LOG, &format!("loop{loop_number}"))?;
        let run = self.run_in(&workspace.root, &[], &log)?;
        let verdict = Verdict {
            failure: run.failure.map(|failure| FailedCheck {
                command: command.clone(),
                failure,
                log: log_path.display().to_string(),
            }),
            tests: run.tests.map(|tests| self.cache.lock().share(tests)),
            timed_out: run.timed_out,
            ..Verdict::default()
        };
        let is_excused = !self.own_check && !self.first_base.result_of(&verdict).failed;
        let verified = Verified {
            worker,
            command,
            passed: verdict.failure.is_none() || is_excused,
            duration_ms: started.elapsed().as_millis() as u64,
            log: context.project.relative(&log_path).display().to_string(),
            tests: verdict.tests.as_ref().map(|tests| tests.counts()),
            own_check: self.own_check,
        };
        context.recorder.emit_in(loop_number, verified)?;
        Ok(verdict)
    }

    /// Runs the command and records nothing. Whatever it leaves running is ended.
    pub fn run_in(&self, root: &Path, variables: &[(OsString, OsString)], log: &File) -> Result<SuiteRun> {
        let context = self.context;
        let mut shell = context.shell(self.command, Job::Verify, root, self.marks, log)?;
        shell.envs(variables.iter().cloned()).env(VERIFYING, self.command);
        let run = verify::run(verify::Suite {
            command: shell,
            log,
            root,
            report: context.settings.verify_report.as_deref(),
            timeout: self.timeout,
            stop: self.stop,
        });
        context.end_leftovers(self.marks);
        run
    }

    /// The checkout has ignored files that a worktree lacks, so a verdict on one does not hold for the other. A script in
    /// `.hank/` is no project content, yet editing it can change the verdict.
    pub fn key(&self, workspace: &Workspace) -> u64 {
        let settings = &self.context.settings;
        let in_checkout = workspace.root == self.context.project.root;
        let setting = format!(
            "{} {in_checkout} {:?} {:?}",
            self.command, settings.exports, settings.verify_report
        );
        let names = scripts::names(self.command, &workspace.root);
        let texts = names.iter().filter_map(|name| scripts::read(&workspace.root, name));
        let hash = |key, text: String| xxh3_64_with_seed(text.as_bytes(), key);
        texts.chain([setting]).fold(workspace.fingerprint, hash)
    }
}
