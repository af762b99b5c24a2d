//! The latest run, folded from its events. The engine, `--status`, the monitor and the dashboard share this fold.
//!
//! Its size does not grow with the length of the run, so it fits in a checkpoint.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::cost::{Purpose, Tokens, tidy};
use super::ending::{Ending, ExitReason, RunStatus};
use super::event::{CallCompleted, CallStarted, Event, RunStarted, UsageReported, Verified, WaitStarted};
use super::record::Record;
use super::task::Counts;
use super::text::{digest, one_line};

/// How far back the hourly call limit looks.
pub const CALL_WINDOW: SignedDuration = SignedDuration::from_hours(1);
const RECENT_LOOPS: usize = 60;
const MOST_SET_ASIDE: usize = 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Circuit {
    #[default]
    Closed,
    HalfOpen,
    Open,
}

/// The circuit breaker. Each counter is of loops in a row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Breaker {
    pub state: Circuit,
    pub reason: String,
    pub opened_at: Option<Timestamp>,
    pub no_progress: u32,
    pub same_error: u32,
    pub error_signature: String,
    pub no_task: u32,
    pub declining: u32,
    pub denied: u32,
}

/// A conversation of the CLI.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub id: String,
    /// The running totals that the CLI last reported for it.
    pub total_cost_usd: f64,
    pub total_tokens: Tokens,
    pub context_tokens: u64,
    pub last_used: Timestamp,
    /// The model that was last asked for by name. The CLI keeps to it when a resumed call names none.
    pub named_model: Option<String>,
    /// Digests of the standing texts (prompt, notes, specs) that it already holds.
    pub told: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Payer {
    ApiKey,
    Subscription,
    #[default]
    #[serde(other)]
    Unknown,
}

/// What outlives a run. Each run's first event holds it, so start-up never reads further back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Carry {
    /// Calls begun in each second (Unix time) of the last hour.
    pub calls: BTreeMap<i64, u32>,
    pub breaker: Breaker,
    /// See [`RunEnded`](super::event::RunEnded).
    pub context: Option<String>,
    pub accepted: Option<String>,
    pub session: Option<Session>,
    /// The verify command that last passed here.
    pub proven_verify_command: Option<String>,
    /// The latest verification, if it failed.
    pub failed_verification: Option<Verified>,
}

impl Carry {
    pub fn calls_this_hour(&self, now: Timestamp) -> u32 {
        self.calls
            .range(now.as_second() - CALL_WINDOW.as_secs()..)
            .map(|(_, calls)| calls)
            .sum()
    }

    pub fn count_call(&mut self, now: Timestamp) {
        self.calls = self.calls.split_off(&(now.as_second() - CALL_WINDOW.as_secs()));
        *self.calls.entry(now.as_second()).or_default() += 1;
    }
}

/// A worker with a loop in hand.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Worker {
    pub loop_number: u32,
    pub task: String,
    pub purpose: Purpose,
    pub since: Timestamp,
    /// The call in flight.
    pub call: Option<CallStarted>,
    pub verifying: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunState {
    /// Empty before the first run, and for bash Hank's runs.
    pub run_id: String,
    pub started_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    /// The run's first event, less its carry.
    pub start: RunStarted,
    pub ending: Option<Ending>,
    pub carry: Carry,
    pub loop_count: u32,
    pub cost_usd: f64,
    pub review_cost_usd: f64,
    pub idle_cost_usd: f64,
    /// Calls whose spend could not be recovered; `cost_usd` leaves them out.
    pub unknown_cost_calls: u32,
    pub tokens: Tokens,
    pub recent_loop_costs: Vec<f64>,
    pub payer: Payer,
    pub usage: UsageReported,
    pub tasks: Option<Counts>,
    pub tasks_closed: u32,
    /// Digests of the first titles that the agent reported as blocked. The plan still has them open.
    pub set_aside: BTreeSet<String>,
    pub commits: usize,
    pub workers: BTreeMap<u32, Worker>,
    /// By worker; 0 is the run itself.
    pub waits: BTreeMap<u32, WaitStarted>,
    pub paused: bool,
    pub last_verification: Option<Verified>,
    /// Repositories that an orchestrating run is working in.
    pub active_repos: Vec<String>,
}

impl RunState {
    /// What the journal says. Only the lock can tell whether a run that never ended is alive or crashed.
    pub fn status(&self) -> RunStatus {
        let busy = self
            .workers
            .values()
            .any(|worker| worker.call.is_some() || worker.verifying);
        match &self.ending {
            Some(ending) => ending.exit_reason.status(),
            None if self.started_at.is_none() => RunStatus::Idle,
            None if self.paused => RunStatus::Paused,
            None if !self.waits.is_empty() && !busy => RunStatus::Waiting,
            None => RunStatus::Running,
        }
    }

    pub fn has_set_aside(&self, title: &str) -> bool {
        !self.set_aside.is_empty() && self.set_aside.contains(&title_digest(title))
    }

    pub fn apply(&mut self, record: &Record) {
        let now = record.timestamp;
        let ended = self.ending.is_some();
        match &record.event {
            Event::RunStarted(start) => return self.begin(record, start),
            Event::Checkpoint(checkpoint) => return *self = (*checkpoint.state).clone(),
            Event::RunEnded(end) => {
                self.ending = Some(end.ending.clone());
                self.carry.context = end.context.clone().or(self.carry.context.take());
                self.carry.accepted = end.accepted.clone().or(self.carry.accepted.take());
                (self.workers, self.waits, self.paused, self.active_repos) = Default::default();
            }
            Event::ExitSignal(_) | Event::CircuitChanged(_) if self.start.format == 0 => {
                self.ending = bash_hank_ending(&record.event).or(self.ending.take());
            }
            Event::TaskSync(sync) => self.tasks = sync.tasks,
            Event::LoopStarted(start) => {
                self.loop_count = self.loop_count.max(start.number);
                let (task, purpose) = (start.task.clone(), start.purpose);
                let worker = Worker {
                    loop_number: start.number,
                    task,
                    purpose,
                    since: now,
                    ..Worker::default()
                };
                self.workers.insert(start.worker, worker);
            }
            Event::CallStarted(call) => {
                self.carry.count_call(now);
                self.workers.entry(call.worker).or_default().call = Some(call.clone());
            }
            Event::CallCompleted(call) => self.complete_call(call),
            Event::VerificationStarted(start) => self.update_worker(start.worker, |worker| worker.verifying = true),
            Event::Verified(verified) => {
                self.update_worker(verified.worker, |worker| worker.verifying = false);
                if verified.passed {
                    self.carry.proven_verify_command = Some(verified.command.clone());
                }
                self.carry.failed_verification = Some(verified.clone()).filter(|verified| !verified.passed);
                self.last_verification = Some(verified.clone());
            }
            Event::LoopCompleted(done) => {
                self.workers.remove(&done.worker);
                self.commits += done.commits.len();
                if done.progress == Some(false) {
                    self.idle_cost_usd = tidy(self.idle_cost_usd + done.cost_usd);
                }
                self.recent_loop_costs.push(done.cost_usd);
                self.recent_loop_costs
                    .drain(..self.recent_loop_costs.len().saturating_sub(RECENT_LOOPS));
            }
            Event::TaskClosed(_) => self.tasks_closed += 1,
            Event::TaskBlocked(blocked) if self.set_aside.len() < MOST_SET_ASIDE => {
                self.set_aside.insert(title_digest(&blocked.task));
            }
            Event::TaskLanded(landed) => self.commits += landed.commits.len(),
            Event::WaitStarted(wait) => drop(self.waits.insert(wait.worker, wait.clone())),
            Event::WaitEnded(wait) => drop(self.waits.remove(&wait.worker)),
            Event::Paused(_) => self.paused = true,
            Event::Unpaused(_) => self.paused = false,
            Event::BreakerUpdated(update) => self.carry.breaker = update.breaker.clone(),
            Event::SessionReset(_) => self.carry.session = None,
            Event::PayerLearned(learned) => (self.payer, self.start.budget_usd) = (learned.payer, learned.budget_usd),
            Event::UsageReported(usage) => self.usage = usage.clone(),
            Event::RepoStarted(started) => self.active_repos.push(started.repo.clone()),
            Event::RepoCompleted(done) => self.complete_repo(&done.repo, done.loops, done.cost_usd),
            Event::RepoBlocked(blocked) => self.complete_repo(&blocked.repo, blocked.loops, blocked.cost_usd),
            _ => {}
        }
        // A reset made days later does not lengthen the run.
        if !ended {
            self.updated_at = Some(now);
        }
    }

    fn begin(&mut self, record: &Record, start: &RunStarted) {
        let mut start = start.clone();
        *self = Self {
            run_id: record.run_id.clone(),
            started_at: Some(record.timestamp),
            updated_at: Some(record.timestamp),
            carry: *std::mem::take(&mut start.carry),
            start,
            ..Self::default()
        };
    }

    fn update_worker(&mut self, number: u32, change: impl FnOnce(&mut Worker)) {
        if let Some(worker) = self.workers.get_mut(&number) {
            change(worker);
        }
    }

    fn complete_call(&mut self, call: &CallCompleted) {
        self.update_worker(call.worker, |worker| worker.call = None);
        self.tokens = self.tokens.plus(call.tokens);
        let cost = call.cost_usd.unwrap_or_default();
        self.cost_usd = tidy(self.cost_usd + cost);
        self.unknown_cost_calls += u32::from(call.cost_usd.is_none());
        if call.purpose == Purpose::Review {
            self.review_cost_usd = tidy(self.review_cost_usd + cost);
        }
        if call.session.is_some() {
            self.carry.session.clone_from(&call.session);
        }
    }

    fn complete_repo(&mut self, name: &str, loops: u32, cost_usd: f64) {
        self.active_repos.retain(|active| active != name);
        self.loop_count += loops;
        self.cost_usd = tidy(self.cost_usd + cost_usd);
    }
}

/// Of its start only, as the journal shortens long titles.
fn title_digest(title: &str) -> String {
    digest(one_line(title, 200))
}

/// Bash Hank has no event for the end of a run, but it stops after these.
pub fn bash_hank_ending(event: &Event) -> Option<Ending> {
    let (reason, why) = match event {
        Event::ExitSignal(exit) if exit.reason == "permission_denied" => (ExitReason::PermissionDenied, &exit.reason),
        Event::ExitSignal(exit) => (ExitReason::ProjectComplete, &exit.reason),
        Event::CircuitChanged(change) if change.to_state == Circuit::Open => (ExitReason::CircuitOpen, &change.reason),
        _ => return None,
    };
    Some(Ending::new(
        reason,
        format!("The run was bash Hank's, and its reason was: {why}."),
        "Run `hank` to carry on.",
    ))
}
