//! `hank check`, done by the run for an agent that is still at work.
//!
//! The agent can change any file at any moment. So a verdict is kept only if nothing was touched while the suite ran,
//! and the run takes it over only when the call has ended.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::doubts::Work;
use super::scripts;
use super::stamps::Stamps;
use super::suite::Suite;
use super::verdict::{Assessment, FailedCheck, Verdict};
use super::verifier::Verifier;
use crate::engine::context::Marks;
use crate::engine::record::{Branches, TaskRecord};
use crate::engine::workspace::Workspace;
use crate::model::error_category::ErrorCategory;
use crate::model::proof::Doubt;
use crate::policy::blame::Standing;
use crate::policy::ownership::Actor;
use crate::proof::CheckOutcome;
use crate::system::process::stop::Stop;

const ABOUT_DOUBTS: &str = "If you claim the task like this, a second opinion will judge these doubts. Where the task \
    calls for the change, go on. Otherwise undo it and fix the cause. If a test contradicts the task, say BLOCKED.";
const FAILED_BEFORE: &str = "Verification failed before your task too, and you have broken nothing that hank can see. \
    Mend it if it belongs to the task.";

pub struct AgentCheck<'a> {
    verifier: &'a Verifier<'a>,
    record: TaskRecord,
    /// A view of its own, so that the run still sees the call as one step.
    workspace: Workspace,
    marks: Marks<'a>,
    stop: &'a Stop,
    latest: Option<Checked>,
    /// Those of the check that is under way, by their keys in the cache.
    verdicts: Vec<(u64, Verdict)>,
}

struct Checked {
    before: Stamps,
    verdicts: Vec<(u64, Verdict)>,
}

impl<'a> AgentCheck<'a> {
    pub fn new(
        verifier: &'a Verifier<'a>,
        record: TaskRecord,
        workspace: Workspace,
        marks: Marks<'a>,
        stop: &'a Stop,
    ) -> Self {
        Self {
            verifier,
            record,
            workspace,
            marks: marks.beside_agent(),
            stop,
            latest: None,
            verdicts: Vec::new(),
        }
    }

    /// For a worker, which may have rebased its branch.
    pub fn follow_base(&mut self, branches: &Branches) {
        let record = &mut self.record;
        let base = branches.fork_point("HEAD", &record.branch, record.base.as_deref());
        self.verifier.move_base(record, base);
    }

    /// `written` is what the agent's edit tools have written in this call.
    pub fn run(&mut self, written: &[PathBuf]) -> Result<CheckOutcome> {
        self.workspace.look(Actor::Agent)?;
        self.record.written.extend(written.iter().cloned());
        self.latest.take_if(|latest| !latest.before.others_remain());
        let command = self.verifier.context.verify_command_for(&self.workspace.root);
        let commands = command.iter().chain(&self.record.checks);
        let root = &self.workspace.root;
        let scripts = commands.flat_map(|command| scripts::names(command, root));
        let scripts: Vec<_> = scripts.map(|name| root.join(name)).collect();
        let mut before = Stamps::of(&self.workspace, &scripts);
        before.add_inputs(&self.workspace, written);

        self.verdicts.clear();
        let tested = self.workspace.fingerprint;
        let outcome = self.outcome(command)?;
        self.workspace.look(Actor::Verification)?;
        self.latest = None;
        if self.workspace.fingerprint == tested && self.verifier.touches.explain(&before) {
            let verdicts = std::mem::take(&mut self.verdicts);
            self.latest = Some(Checked { before, verdicts });
        }
        Ok(outcome)
    }

    /// Gives the run the latest verdicts, if they still hold. Returns the files that the suite created.
    pub fn finish(self) -> BTreeSet<String> {
        if let Some(latest) = self.latest.filter(|latest| latest.before.others_remain()) {
            let mut cache = self.verifier.cache.lock();
            for (key, verdict) in &latest.verdicts {
                cache.insert(*key, verdict);
            }
        }
        self.workspace.ownership.generated
    }

    fn outcome(&mut self, command: Option<String>) -> Result<CheckOutcome> {
        let verdict = match &command {
            Some(command) => self.verdict(&self.suite(command))?,
            None => Verdict::default(),
        };
        let assessment = self.verifier.assessment(command, verdict, &self.record.baseline);
        let mut outcome = outcome_of(&assessment);
        if assessment.standing() == Standing::Broken {
            return Ok(outcome);
        }
        if let Some(failed) = self.failing_check()? {
            return Ok(CheckOutcome {
                command: Some(failed.command),
                failure: Some(failed.failure),
                ..CheckOutcome::default()
            });
        }
        if outcome.command.is_none() {
            outcome.command = self.record.checks.last().cloned();
            outcome.passed = outcome.command.is_some();
        }
        if outcome.failure.is_some() {
            outcome.notes.push(FAILED_BEFORE.to_owned());
        }
        outcome.doubts = self.doubts(&assessment)?;
        if !outcome.doubts.is_empty() {
            outcome.notes.push(ABOUT_DOUBTS.to_owned());
        }
        Ok(outcome)
    }

    fn failing_check(&mut self) -> Result<Option<FailedCheck>> {
        for command in self.record.checks.clone() {
            let suite = Suite {
                own_check: true,
                ..self.suite(&command)
            };
            if let Some(failed) = self.verdict(&suite)?.failure {
                return Ok(Some(failed));
            }
        }
        Ok(None)
    }

    fn doubts(&mut self, assessment: &Assessment) -> Result<Vec<Doubt>> {
        let work = Work {
            verifier: self.verifier,
            record: &self.record,
            assessment,
            workspace: &self.workspace,
            marks: self.marks,
            stop: self.stop,
        };
        let of_suite = self.verdicts.first_mut().filter(|_| assessment.command.is_some());
        work.doubts(of_suite.map(|(_, verdict)| verdict))
    }

    /// A failure is always run again, since the agent may have mended what git cannot see.
    fn verdict(&mut self, suite: &Suite) -> Result<Verdict> {
        let key = suite.key(&self.workspace);
        let mut earlier = self.latest.iter().flat_map(|latest| &latest.verdicts);
        let known = match earlier.find(|(known, _)| *known == key) {
            Some((_, verdict)) => Some(verdict.clone()),
            None => suite.known_verdict(&self.workspace),
        };
        let verdict = match known {
            Some(known) if known.failure.is_none() => known,
            known => self.run_again(suite, known.unwrap_or_default())?,
        };
        self.verdicts.push((key, verdict.clone()));
        Ok(verdict)
    }

    fn run_again(&self, suite: &Suite, earlier: Verdict) -> Result<Verdict> {
        let verdict = Verdict {
            is_unjudged: true,
            ..suite.run(&self.workspace)?
        };
        if let Some(failed) = &earlier.failure
            && failed.failure.category == ErrorCategory::TestFailure
            && verdict.failure.is_none()
        {
            suite.name_flaky(&earlier, &verdict, failed)?;
        }
        Ok(verdict)
    }

    fn suite<'b>(&self, command: &'b str) -> Suite<'b>
    where
        'a: 'b,
    {
        Suite {
            stop: self.stop,
            ..self.verifier.suite(command, self.marks)
        }
    }
}

fn outcome_of(assessment: &Assessment) -> CheckOutcome {
    CheckOutcome {
        passed: assessment.verified() == Some(true),
        tests: assessment.result.tests.as_ref().map(|tests| tests.counts()),
        command: assessment.command.clone(),
        failure: assessment.failure.as_ref().map(|failed| failed.failure.clone()),
        ..CheckOutcome::default()
    }
}
