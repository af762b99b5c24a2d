//! The merge queue: puts accepted branches on top of the user's, verifies that very tree, and only then fast-forwards.

use anyhow::Result;

use super::close::{close, proof_of};
use super::target::Target;
use crate::engine::check::{FailedCheck, Passed, Rerun};
use crate::engine::context::Marks;
use crate::engine::place::{PreparedWorktree, dependencies};
use crate::engine::record::{Baseline, Landed, TaskRecord};
use crate::engine::services::Services;
use crate::model::error_category::ErrorCategory;
use crate::model::event::{TaskLanded, TaskReturned};
use crate::model::task::TaskState;
use crate::model::text::{listing, one_line};
use crate::policy::failure::signature;
use crate::policy::scheduler::{Job, LandingReport, LandingResult, Setback};
use crate::system::git::Locked;
use crate::system::git::ignored::Uncopyable;
use crate::system::git::worktree::{Origin, Replayed, submodules};
use crate::system::process::stop::Stopped;

/// How often a batch is put together again because the user has committed meanwhile.
const TRIES: usize = 10;

pub struct MergeQueue<'a> {
    services: Services<'a>,
    target: &'a Target,
    prepared: PreparedWorktree<'a>,
    /// Of the batch that is under way.
    report: LandingReport,
}

#[derive(Clone)]
struct Candidate<'a> {
    job: &'a Job,
    record: TaskRecord,
}

/// A candidate that replayed cleanly, with the commits before and after it.
struct Layer<'a> {
    candidate: Candidate<'a>,
    below: String,
    top: String,
}

/// Why a stack did not land.
enum Trouble {
    Fails(Box<FailedCheck>),
    Obstructed(String),
}

impl<'a> MergeQueue<'a> {
    pub fn new(services: Services<'a>, target: &'a Target) -> Self {
        Self {
            services,
            target,
            prepared: PreparedWorktree::new(services.context, 0),
            report: LandingReport::default(),
        }
    }

    pub fn land(&mut self, jobs: &[Job]) -> Result<()> {
        let mut batch = Vec::new();
        for job in jobs {
            let record = self.services.records.get(job.key())?;
            batch.push(Candidate { job, record });
        }
        self.land_batch(batch)
    }

    /// What the last landing decided, which stands even if the rest of it ended in an error.
    pub fn take_report(&mut self) -> LandingReport {
        std::mem::take(&mut self.report)
    }

    /// Why work cannot be verified in a worktree, if hank can see a reason.
    pub fn obstacle(&mut self) -> Result<Option<String>> {
        match self.prepared.prepare_at(&self.target.head()?, Marks::default()) {
            Ok(_) => self.prepared.obstacle(Marks::default()),
            Err(error) if error.is::<Uncopyable>() && !error.is::<Stopped>() => Ok(Some(format!("{error:#}"))),
            Err(error) => Err(error),
        }
    }

    /// Verifies the user's branch as a worktree has it.
    pub fn check_base(&mut self) -> Result<Option<FailedCheck>> {
        if self.services.context.verify_command().is_none() {
            return Ok(None);
        }
        let head = self.target.head()?;
        let workspace = self.prepared.prepare_at(&head, Marks::default())?;
        let (baseline, failed) = self.services.verifier.baseline(workspace, Marks::default())?;
        self.services.verifier.note_commit(head, baseline);
        Ok(failed)
    }

    /// A batch that fails is split, until the candidate at fault stands alone.
    fn land_batch(&mut self, mut batch: Vec<Candidate>) -> Result<()> {
        for _ in 0..TRIES {
            if batch.is_empty() || self.report.base_fails {
                return Ok(());
            }
            self.services.context.stop.check()?;
            let base = self.target.head()?;
            let (layers, clashing) = self.stack(&base, batch)?;
            batch = layers
                .iter()
                .map(|layer| layer.candidate.clone())
                .chain(clashing.clone())
                .collect();
            if layers.is_empty() {
                return Ok(());
            }
            let trouble = match self.verify(&layers)? {
                Err(failed) => Trouble::Fails(failed),
                Ok(_) if self.drop_withdrawn(&mut batch)? || self.target.head()? != base => continue,
                Ok((passed, baseline)) => match self.fast_forward(&layers, &passed)? {
                    Ok(()) => {
                        self.close(layers, &passed, baseline)?;
                        return self.land_batch(clashing);
                    }
                    Err(_) if self.target.head()? != base => continue,
                    Err(why) => Trouble::Obstructed(why),
                },
            };
            self.blame(layers, trouble)?;
            // These may have clashed only with a candidate that did not land.
            return self.land_batch(clashing);
        }
        for candidate in batch {
            self.decide(
                &candidate,
                LandingResult::Obstructed("your branch keeps moving".to_owned()),
            );
        }
        Ok(())
    }

    /// Replays the batch on `base`. Also returns the candidates that conflict with what was stacked before them.
    fn stack<'b>(&mut self, base: &str, batch: Vec<Candidate<'b>>) -> Result<(Vec<Layer<'b>>, Vec<Candidate<'b>>)> {
        self.prepared.switch(base)?;
        let mut layers: Vec<Layer> = Vec::new();
        let mut clashing = Vec::new();
        for candidate in batch {
            let below = layers.last().map_or(base, |layer| &layer.top).to_owned();
            let record = &candidate.record;
            let origin = Origin {
                base: record.base.as_deref(),
                dropped_bases: &record.dropped_bases,
            };
            match self.prepared.worktree.replay(&below, &record.branch, origin)? {
                Replayed::Clean => layers.push(Layer {
                    candidate,
                    below,
                    top: self.prepared.worktree.git.run(["rev-parse", "HEAD"])?,
                }),
                Replayed::Conflict(paths) if layers.is_empty() => self.return_conflicted(candidate, &paths)?,
                Replayed::Conflict(_) => clashing.push(candidate),
            }
        }
        Ok((layers, clashing))
    }

    fn verify(&mut self, layers: &[Layer]) -> Result<Result<(Passed, Baseline), Box<FailedCheck>>> {
        let verifier = self.services.verifier;
        let marks = Marks::default();
        let base = verifier
            .baseline_of(&layers[0].below)
            .filter(|base| !base.result.failed)
            .unwrap_or_default();
        let mut assessment = verifier.assess(self.prepared.prepare(marks)?, &base, Rerun::Once, marks)?;
        let category = assessment.failure.as_ref().map(|failed| failed.failure.category);
        // The candidates may have added a dependency since this worktree was set up.
        if category == Some(ErrorCategory::DependencyError)
            && self.services.context.settings.worktree_setup_command.is_some()
        {
            self.prepared.run_setup_command(marks)?;
            verifier.forget_missing_dependencies();
            assessment = verifier.assess(self.prepared.prepare(marks)?, &base, Rerun::Never, marks)?;
        }
        let passed = match assessment.into_pass() {
            Ok(passed) => passed,
            Err(failed) => return Ok(Err(failed)),
        };
        let checks: Vec<_> = layers
            .iter()
            .flat_map(|layer| layer.candidate.record.checks.clone())
            .collect();
        let failing = verifier.failing_check(self.prepared.workspace()?, &checks, Rerun::Once, marks)?;
        Ok(failing.map_or(Ok(passed), |failed| Err(Box::new(failed))))
    }

    /// The user may have ticked, deleted or closed a task while it was being verified. Returns whether they had.
    fn drop_withdrawn(&mut self, batch: &mut Vec<Candidate>) -> Result<bool> {
        let plan = self.services.tasks.sync()?;
        let is_open = |key: &str| plan.board.find(key).is_some_and(|task| task.state == TaskState::Open);
        let withdrawn: Vec<_> = batch
            .extract_if(.., |candidate| !is_open(&candidate.record.key))
            .collect();
        for candidate in &withdrawn {
            self.decide(candidate, LandingResult::Withdrawn);
        }
        Ok(!withdrawn.is_empty())
    }

    /// The inner error says what is in the way.
    fn fast_forward(&mut self, layers: &[Layer], passed: &Passed) -> Result<Result<(), String>> {
        let records = self.services.records;
        let git = &self.target.git;
        let top = layers.last().map_or("", |layer| &layer.top);
        for layer in layers {
            let mut record = layer.candidate.record.clone();
            record.plan = self.services.tasks.latest().texts;
            record.landed = Some(Landed {
                top: top.to_owned(),
                commits: git.history(Some(&layer.below), &layer.top).commits,
                proof: proof_of(&record, passed),
            });
            records.save(&record)?;
        }
        dependencies::before_landing(self.services.context, &layers[0].below)?;
        match self.target.fast_forward(top) {
            // Stopped in the user's hook, git may have moved the branch. The next run looks.
            Err(error) if error.is::<Stopped>() || error.is::<Locked>() => Err(error),
            Err(error) => {
                layers
                    .iter()
                    .try_for_each(|layer| records.save(&layer.candidate.record))?;
                Ok(Err(one_line(&format!("{error:#}"), 300)))
            }
            Ok(()) => {
                // So that `git submodule update` finds what a worker committed there. It is kept either way.
                let _ = submodules::fetch_kept(git);
                Ok(Ok(()))
            }
        }
    }

    fn close(&mut self, layers: Vec<Layer>, passed: &Passed, baseline: Baseline) -> Result<()> {
        let services = self.services;
        services.context.detect_again();
        for Layer { candidate, .. } in layers {
            let job = candidate.job;
            let record = services.records.get(job.key())?;
            let commits = record.landed.clone().unwrap_or_default().commits;
            let landed = TaskLanded {
                task: job.title(),
                commits: commits.clone(),
            };
            services.context.recorder.emit_in(job.work.loop_number, landed)?;
            let closed = close(services, job, &record, passed, commits)?;
            self.decide(&candidate, LandingResult::Landed(Vec::from_iter(closed.key)));
        }
        services.verifier.note_commit(self.target.head()?, baseline);
        dependencies::install_in_checkout(services.context)
    }

    fn blame(&mut self, mut layers: Vec<Layer>, trouble: Trouble) -> Result<()> {
        if matches!(trouble, Trouble::Fails(_)) && self.check_base()?.is_some() {
            self.report.base_fails = true;
            return Ok(());
        }
        if layers.len() > 1 {
            let second_half = layers.split_off(layers.len() / 2);
            for half in [layers, second_half] {
                self.land_batch(half.into_iter().map(|layer| layer.candidate).collect())?;
            }
            return Ok(());
        }
        match (layers.pop(), trouble) {
            (Some(layer), Trouble::Fails(failed)) => self.return_failed(layer, &failed)?,
            (Some(layer), Trouble::Obstructed(why)) => self.decide(&layer.candidate, LandingResult::Obstructed(why)),
            (None, _) => {}
        }
        Ok(())
    }

    fn return_conflicted(&mut self, mut candidate: Candidate, paths: &[String]) -> Result<()> {
        let target = self.target.short_name()?;
        let reason = format!("it conflicts with `{target}` in {}", listing(paths, 10));
        // A plain rebase would bring back commits that the user has dropped.
        let onto = match &candidate.record.base {
            Some(base) if !self.target.has(base) => format!("--onto {target} {base}"),
            _ => target,
        };
        let setback = Setback {
            signature: signature(&reason),
            note: format!(
                "Your commits did not land, as {reason}. Run `git rebase --autostash {onto}`, resolve the conflicts so \
                 that both sides' work survives, and offer the task again."
            ),
        };
        self.send_back(&mut candidate, reason, &setback)?;
        self.decide(&candidate, LandingResult::Conflict(setback));
        Ok(())
    }

    fn return_failed(&mut self, layer: Layer, failed: &FailedCheck) -> Result<()> {
        let mut candidate = layer.candidate;
        let loop_number = candidate.job.work.loop_number;
        self.services
            .context
            .recorder
            .emit_in(loop_number, failed.event(loop_number))?;
        // The worker has to see the tree that failed.
        let branch = format!("refs/heads/{}", candidate.record.branch);
        self.target.git.run(["update-ref", &branch, &layer.top])?;
        self.services
            .verifier
            .move_base(&mut candidate.record, Some(layer.below));
        let target = self.target.short_name()?;
        let setback = Setback {
            signature: failed.failure.signature.clone(),
            note: format!(
                "Your commits did not land. They are now on top of `{target}`, where:\n\n{}",
                failed.note()
            ),
        };
        self.send_back(&mut candidate, "verification fails with it".to_owned(), &setback)?;
        self.decide(&candidate, LandingResult::Failed(setback));
        Ok(())
    }

    fn send_back(&self, candidate: &mut Candidate, reason: String, setback: &Setback) -> Result<()> {
        let Candidate { job, record } = candidate;
        self.services.branches.unmark_offered(&record.branch)?;
        record.claimed = false;
        record.came_back = true;
        record.failure = Some(setback.note.clone());
        self.services.records.save(record)?;
        let returned = TaskReturned {
            task: job.title(),
            key: record.key.clone(),
            branch: record.branch.clone(),
            reason,
        };
        self.services.context.recorder.emit_in(job.work.loop_number, returned)
    }

    fn decide(&mut self, candidate: &Candidate, result: LandingResult) {
        self.report.results.push((candidate.job.id, result));
    }
}
