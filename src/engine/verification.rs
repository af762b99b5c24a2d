//! Verifies a workspace, once per distinct tree.

use std::collections::{HashSet, VecDeque};
use std::time::Instant;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::context::{Marks, Run};
use super::workspace::Workspace;
use crate::model::error_category::ErrorCategory;
use crate::model::event::{VerificationStarted, Verified};
use crate::policy::failure::Failure;
use crate::policy::ownership::Actor;
use crate::policy::tampering::named_files;
use crate::system::files::{DOCUMENT_LIMIT, read_text};
use crate::system::process;
use crate::system::records::logs;
use crate::system::verify;

const FAILURES_KEPT: usize = 32;

#[derive(Clone, Debug)]
pub enum Verdict {
    Passed,
    Failed(Box<Red>),
}

/// A failed verification.
#[derive(Clone, Debug)]
pub struct Red {
    pub command: String,
    pub failure: Failure,
    pub log: String,
}

#[derive(Default)]
pub struct Verdicts {
    passed: HashSet<u64>,
    failed: VecDeque<(u64, Verdict)>,
}

impl Verdict {
    pub fn red(&self) -> Option<&Red> {
        match self {
            Self::Passed => None,
            Self::Failed(red) => Some(red),
        }
    }
}

impl Red {
    /// The failure that an earlier run left, if the command is still the same and its log is still there.
    pub fn recall(run: &Run, Verified { command, log, .. }: &Verified) -> Option<Self> {
        let log = run.project.root.join(log);
        let command = run.verify_command().filter(|now| now == command)?;
        let failure = verify::digest(&std::fs::File::open(&log).ok()?).ok()?;
        Some(Self {
            command,
            failure,
            log: log.display().to_string(),
        })
    }

    /// For the next prompt.
    pub fn note(&self) -> String {
        let Self { command, failure, log } = self;
        let excerpt = failure.excerpt.replace('\n', "\n    ");
        format!(
            "## Verification failed\n\n`{command}`: {}\n\n    {excerpt}\n\nIts whole output is in {log}. Fix the cause first.",
            failure.headline
        )
    }
}

impl Verdicts {
    fn get(&self, key: u64) -> Option<Verdict> {
        let failed = || {
            self.failed
                .iter()
                .find(|(known, _)| *known == key)
                .map(|(_, verdict)| verdict.clone())
        };
        self.passed.contains(&key).then_some(Verdict::Passed).or_else(failed)
    }

    fn insert(&mut self, key: u64, verdict: &Verdict) {
        if verdict.red().is_none() {
            self.passed.insert(key);
        } else {
            self.failed.push_front((key, verdict.clone()));
            self.failed.truncate(FAILURES_KEPT);
        }
    }
}

impl Workspace {
    /// The verdict on this tree, if it has had one.
    pub fn known_verdict(&self, run: &Run) -> Option<Verdict> {
        self.verdicts.get(self.verdict_key(&run.verify_command()?))
    }

    /// `None` without a verify command.
    pub fn verify(&mut self, run: &Run, marks: Marks) -> Result<Option<Verdict>> {
        let Some(command) = run.verify_command() else {
            return Ok(None);
        };
        let key = self.verdict_key(&command);
        // Installing a dependency changes nothing that git can see.
        let may_have_changed = |red: &Red| red.failure.category == ErrorCategory::DependencyError;
        if let Some(known) = self
            .verdicts
            .get(key)
            .filter(|known| !known.red().is_some_and(may_have_changed))
        {
            return Ok(Some(known));
        }
        let verdict = self.run_command(run, &command, marks);
        run.sweep(marks);
        self.look(Actor::Verification)?;
        let verdict = verdict?;
        self.verdicts.insert(key, &verdict);
        self.verdicts.insert(self.verdict_key(&command), &verdict);
        Ok(Some(verdict))
    }

    fn run_command(&self, run: &Run, command: &str, marks: Marks) -> Result<Verdict> {
        let (
            Marks {
                worker, loop_number, ..
            },
            started,
        ) = (marks, Instant::now());
        run.stop.check()?;
        run.recorder.emit_in(
            loop_number,
            VerificationStarted {
                worker,
                command: command.to_owned(),
            },
        )?;
        let (file, path) = logs::create(&run.project, logs::VERIFY_LOG, &format!("loop{loop_number}"))?;
        let mut shell = process::shell(command, &self.root, &file)?;
        run.child_env(marks).apply(&mut shell);
        let failure = verify::run(verify::Suite {
            command: shell,
            log: &file,
            root: &self.root,
            report: run.settings.verify_report.as_deref(),
            timeout: run.settings.verify_timeout,
            stop: &run.stop,
        })?
        .failure;
        let log = run.project.relative(&path).display().to_string();
        let (passed, duration_ms) = (failure.is_none(), started.elapsed().as_millis() as u64);
        run.recorder.emit_in(
            loop_number,
            Verified {
                worker,
                command: command.to_owned(),
                passed,
                duration_ms,
                log,
                ..Default::default()
            },
        )?;
        let red = |failure| {
            Verdict::Failed(Box::new(Red {
                command: command.to_owned(),
                failure,
                log: path.display().to_string(),
            }))
        };
        Ok(failure.map_or(Verdict::Passed, red))
    }

    /// A script in `.hank/` is no project content, yet editing it can change the verdict.
    fn verdict_key(&self, command: &str) -> u64 {
        let scripts = named_files(command).into_iter().filter(|name| !self.is_content(name));
        let texts = scripts.filter_map(|name| read_text(&self.root.join(name), DOCUMENT_LIMIT).ok().flatten());
        texts
            .chain([command.to_owned()])
            .fold(self.fingerprint, |key, text| xxh3_64_with_seed(text.as_bytes(), key))
    }
}
