//! The `--status --json` object, which is also `status.json`, the notification's body and the viewers' headline.

pub mod advice;
mod fresh;
mod hub;
mod left_task;
mod outcome;
pub mod text;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use self::left_task::LeftTask;
use super::layout::clock_time;
pub use super::layout::milliseconds_between;
use super::logs::Damage;
use super::plan::PlanChoice;
use super::spend::Cost;
use crate::model::cost::{Tokens, tidy};
use crate::model::ending::{ExitReason, RunStatus};
use crate::model::event::{UsageReported, Verified, WaitStarted};
use crate::model::record::write_timestamp;
use crate::model::state::{Breaker, CALL_WINDOW, Circuit, Payer, Queued, RunState};
use crate::model::task::Counts;
use crate::system::project::Project;
use crate::system::project::lock;
use crate::system::records::journal;

/// The fields up to `next_reset` are bash Hank's.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Status {
    #[serde(serialize_with = "write_timestamp")]
    pub timestamp: Timestamp,
    pub loop_count: u32,
    pub calls_made_this_hour: u32,
    pub max_calls_per_hour: u32,
    pub last_action: &'static str,
    pub status: RunStatus,
    pub exit_reason: Option<ExitReason>,
    /// The local time at which the oldest call leaves the hourly window.
    pub next_reset: Option<String>,
    pub project: PathBuf,
    /// `PROJECT_NAME`, or else the folder's.
    pub project_name: String,
    pub run_id: String,
    /// While the run is alive.
    pub pid: Option<u32>,
    pub started_at: Option<Timestamp>,
    pub duration_ms: u64,
    pub max_time_ms: Option<u64>,
    pub mode: String,
    pub dry_run: bool,
    pub branch: String,
    pub source: String,
    /// Why the run ended, and what to do next.
    pub message: String,
    pub next: String,
    /// Tasks, cost, whether the branch passes and what is uncommitted, on one line.
    pub outcome: String,
    pub cost_usd: f64,
    /// The mean of the loops that have ended.
    pub cost_per_loop_usd: Option<f64>,
    pub review_cost_usd: f64,
    pub second_opinion_cost_usd: f64,
    pub unknown_cost_calls: u32,
    /// The run was bash Hank's, whose costs have to be inferred.
    pub estimated: bool,
    pub budget_usd: Option<f64>,
    pub tokens: Tokens,
    pub payer: Payer,
    pub usage: UsageReported,
    pub circuit: Circuit,
    pub breaker: Breaker,
    pub tasks: Option<Counts>,
    pub tasks_closed: u32,
    pub set_aside: Vec<LeftTask>,
    /// Work that waits on a branch, though its task is not set aside.
    pub not_landed: Vec<LeftTask>,
    /// The titles of the first tasks that landed on a second opinion, and without verification.
    pub landed_reviewed: Vec<String>,
    pub landed_unverified: Vec<String>,
    /// Whether the checkout passed verification as the run left it. `None` until then, and if that is not known.
    pub passes: Option<bool>,
    pub known_failures: Vec<String>,
    /// The first of the files that its loops left uncommitted.
    pub uncommitted: Vec<String>,
    pub commits: usize,
    pub workers: Vec<WorkerStatus>,
    /// Workers' finished tasks that wait to land.
    pub queued: Vec<Queued>,
    /// Since when a verification that belongs to no loop has been going on.
    pub verifying_since: Option<Timestamp>,
    pub wait: Option<WaitStarted>,
    pub last_verification: Option<Verified>,
    /// The repositories that an orchestrating run is working in.
    pub active_repos: Vec<String>,
    /// The repositories' runs whose figures are included in these.
    pub repo_runs: Vec<String>,
    #[serde(skip)]
    pub damage: Damage,
    /// Why `tasks` could not be counted afresh.
    #[serde(skip)]
    pub unreadable_plan: Option<String>,
    /// How the plan was read.
    pub plan_format: String,
    /// Tasks that are set aside, and that `set_aside` has no room for.
    #[serde(skip)]
    more_set_aside: usize,
    #[serde(skip)]
    format: u32,
    /// The checkout failed verification, and has gained a commit since.
    #[serde(skip)]
    has_moved_on: bool,
    #[serde(skip)]
    tasks_at_end: Option<Counts>,
    /// Calls begun in each second of the last hour.
    #[serde(skip)]
    calls: BTreeMap<i64, u32>,
    /// What `loop_count` and `cost_usd` hold of loops that have not ended.
    #[serde(skip)]
    loops_in_hand: u32,
    #[serde(skip)]
    cost_in_hand_usd: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WorkerStatus {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub agent: String,
    pub worker: u32,
    #[serde(rename = "loop")]
    pub loop_number: u32,
    pub task: String,
    pub since: Timestamp,
    pub verifying: bool,
}

impl Status {
    /// The latest run as the journal, the lock and the plan tell it now. `plan` is the file given with `--plan`.
    pub fn load(project: &Project, plan: Option<&Path>) -> Result<Self> {
        // Asked on both sides of the read, so that a run which starts or ends meanwhile is not taken for a crash.
        let before = lock::holder(project);
        let (state, damaged) = journal::latest_state_and_damage(&project.journal())?;
        let holder = before.or_else(|| lock::holder(project));
        let plan = PlanChoice::new(project, &state.start, plan)?;
        let mut status = Self::current(project, &state, holder, &plan);
        status.damage.journal = damaged;
        Ok(status)
    }

    /// What the state alone says, reading no file. `holder` is the pid that holds the project's lock.
    pub fn of(project: &Project, state: &RunState, holder: Option<u32>, now: Timestamp) -> Self {
        let unfinished = state.started_at.is_some() && state.ending.is_none();
        let alive = unfinished && holder == Some(state.start.pid);
        let mut status = Self {
            timestamp: state.updated_at.unwrap_or(now),
            loop_count: state.loop_count,
            max_calls_per_hour: state.start.max_calls_per_hour,
            status: state.status(),
            project: project.root.clone(),
            project_name: project.name(),
            run_id: state.run_id.clone(),
            started_at: state.started_at,
            max_time_ms: state.start.max_time_ms,
            mode: state.start.mode.clone(),
            dry_run: state.start.dry_run,
            branch: state.start.branch.clone(),
            source: state.start.source.clone(),
            cost_usd: state.cost_usd,
            review_cost_usd: state.review_cost_usd,
            second_opinion_cost_usd: state.second_opinion_cost_usd,
            unknown_cost_calls: state.unknown_cost_calls,
            budget_usd: state.start.budget_usd,
            tokens: state.tokens,
            payer: state.payer,
            usage: state.usage.clone(),
            circuit: state.carry.breaker.state,
            breaker: state.carry.breaker.clone(),
            tasks: state.tasks,
            tasks_closed: state.tasks_closed,
            set_aside: state.leftovers.set_aside.iter().map(LeftTask::set_aside).collect(),
            not_landed: state.leftovers.not_landed.iter().map(LeftTask::not_landed).collect(),
            landed_reviewed: state.leftovers.reviewed.clone(),
            landed_unverified: state.leftovers.unverified.clone(),
            passes: state.leftovers.passes,
            known_failures: state.leftovers.known_failures.clone(),
            uncommitted: state.leftovers.uncommitted.clone(),
            commits: state.commits,
            last_verification: state.last_verification.clone(),
            more_set_aside: state.set_aside.len().saturating_sub(state.leftovers.set_aside.len()),
            format: state.start.format,
            calls: state.carry.calls.clone(),
            ..Self::default()
        };
        if let Some(ending) = &state.ending {
            status.exit_reason = Some(ending.exit_reason);
            status.message.clone_from(&ending.message);
            status.next.clone_from(&ending.next);
            status.tasks_at_end = state.tasks;
        } else if alive {
            status.add_work_in_hand(state);
        } else if unfinished {
            status.note_missing_end(state);
        }
        status.last_action = last_action(status.status, state);
        status.count_loops_in_hand(state);
        status.advance_to(now);
        status.sum_up();
        status
    }

    /// Works out again what changes with the time alone.
    pub fn advance_to(&mut self, now: Timestamp) {
        let window = CALL_WINDOW.as_secs();
        let this_hour = self.calls.range(now.as_second() - window..);
        self.calls_made_this_hour = this_hour.clone().map(|(_, calls)| calls).sum();
        let lapses_at = this_hour
            .min()
            .and_then(|(second, _)| Timestamp::from_second(second + window).ok());
        self.next_reset = lapses_at.map(clock_time);
        let until = if self.pid.is_some() { now } else { self.timestamp };
        self.duration_ms = self.started_at.map_or(0, |from| milliseconds_between(from, until));
    }

    fn add_work_in_hand(&mut self, state: &RunState) {
        self.pid = Some(state.start.pid);
        for (&worker, doing) in &state.workers {
            self.workers.push(WorkerStatus {
                agent: doing.agent.clone(),
                worker,
                loop_number: doing.loop_number,
                task: doing.task.clone(),
                since: doing.since,
                verifying: doing.verifying,
            });
        }
        self.queued.clone_from(&state.queued);
        self.verifying_since = state.verifying_since;
        self.wait = state.waits.values().max_by_key(|wait| wait.until).cloned();
        self.active_repos.clone_from(&state.active_repos);
    }

    fn note_missing_end(&mut self, state: &RunState) {
        let cut_off = state.workers.values().filter(|worker| worker.call.is_some());
        self.unknown_cost_calls += cut_off.count() as u32;
        // Bash Hank records most of its endings nowhere.
        if state.start.format == 0 {
            self.status = RunStatus::Stopped;
            self.message = "The run was bash Hank's, which did not record its end.".to_owned();
            self.next = "Run `hank` to carry on.".to_owned();
        } else {
            self.status = RunStatus::Crashed;
            self.message = "The run was killed.".to_owned();
            self.next = format!("Run `{}`: it recovers the cost and carries on.", state.command());
        }
    }

    /// A loop that is being verified has been paid for, but has not ended. Neither counts toward the mean.
    fn count_loops_in_hand(&mut self, state: &RunState) {
        for worker in state.workers.values().filter(|worker| worker.loop_number > 0) {
            self.loops_in_hand += 1;
            self.cost_in_hand_usd += worker.cost_usd;
        }
        let ended = self.loop_count.saturating_sub(self.loops_in_hand);
        self.cost_per_loop_usd = (ended > 0).then(|| tidy((self.cost_usd - self.cost_in_hand_usd) / f64::from(ended)));
    }

    pub fn cost(&self) -> Cost {
        Cost {
            cost_usd: self.cost_usd,
            unknown_cost_calls: self.unknown_cost_calls,
            estimated: self.estimated,
        }
    }
}

fn last_action(status: RunStatus, state: &RunState) -> &'static str {
    match (status, state.ending.as_ref().map(|ending| ending.exit_reason)) {
        (_, Some(ExitReason::PermissionDenied)) => "permission_denied",
        (_, Some(ExitReason::CircuitOpen)) => "circuit_breaker_open",
        (_, Some(ExitReason::UsageLimit)) => "api_limit_exit",
        (RunStatus::Completed, _) => "graceful_exit",
        (RunStatus::Stopped, _) => "interrupted",
        (RunStatus::Halted | RunStatus::Crashed, _) => "failed",
        (RunStatus::Running, _) => "executing",
        (RunStatus::Waiting | RunStatus::Paused, _) => "waiting",
        (RunStatus::Idle, _) => "none",
    }
}
