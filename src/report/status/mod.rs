//! The `--status --json` object, which is also `status.json`, the notification's body and the viewers' headline.

mod fresh;
pub mod text;

use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::logs::Damage;
use super::spend::Cost;
use crate::model::cost::Tokens;
use crate::model::ending::{ExitReason, RunStatus};
use crate::model::event::{UsageReported, Verified, WaitStarted};
use crate::model::record::write_timestamp;
use crate::model::state::{Breaker, CALL_WINDOW, Circuit, Payer, RunState};
use crate::model::task::Counts;
use crate::system::project::Project;
use crate::system::project::lock;
use crate::system::records::journal;

/// The fields up to `next_reset` are bash Hank's.
#[derive(Clone, Debug, PartialEq, Serialize)]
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
    pub run_id: String,
    /// While the run is alive.
    pub pid: Option<u32>,
    pub started_at: Option<Timestamp>,
    pub duration_ms: u64,
    pub mode: String,
    pub source: String,
    /// Why the run ended, and what to do next.
    pub message: String,
    pub next: String,
    pub cost_usd: f64,
    pub review_cost_usd: f64,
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
    pub commits: usize,
    pub workers: Vec<WorkerStatus>,
    pub wait: Option<WaitStarted>,
    pub last_verification: Option<Verified>,
    /// The repositories that an orchestrating run is working in.
    pub active_repos: Vec<String>,
    #[serde(skip)]
    pub damage: Damage,
    /// Why `tasks` could not be counted afresh.
    #[serde(skip)]
    pub unreadable_plan: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WorkerStatus {
    pub worker: u32,
    #[serde(rename = "loop")]
    pub loop_number: u32,
    pub task: String,
    pub since: Timestamp,
    pub verifying: bool,
}

impl Status {
    /// The latest run as the journal, the lock and the plan tell it now.
    pub fn load(project: &Project) -> Result<Self> {
        // Asked on both sides of the read, so that a run which starts or ends meanwhile is not taken for a crash.
        let before = lock::holder(project);
        let (state, damaged) = journal::latest_state_and_damage(&project.journal())?;
        let mut status = Self::current(
            project,
            &state,
            before.or_else(|| lock::holder(project)),
            Timestamp::now(),
        );
        status.damage.journal = damaged;
        Ok(status)
    }

    /// What the state alone says, reading no file. `holder` is the pid that holds the project's lock.
    pub fn of(project: &Project, state: &RunState, holder: Option<u32>, now: Timestamp) -> Self {
        let unfinished = state.started_at.is_some() && state.ending.is_none();
        let alive = unfinished && holder == Some(state.start.pid);
        let (status, message, next) = match &state.ending {
            Some(ending) => (state.status(), ending.message.as_str(), ending.next.as_str()),
            None if alive || !unfinished => (state.status(), "", ""),
            // Bash Hank records most of its endings nowhere.
            None if state.start.format == 0 => (
                RunStatus::Stopped,
                "The run was bash Hank's, which did not record its end.",
                "Run `hank` to carry on.",
            ),
            None => (
                RunStatus::Crashed,
                "The run was killed.",
                "Run `hank`: it recovers the cost and carries on.",
            ),
        };
        let cut_off = state
            .workers
            .values()
            .filter(|worker| !alive && worker.call.is_some())
            .count() as u32;
        let until = if alive { Some(now) } else { state.updated_at };
        let oldest_call = state
            .carry
            .calls
            .range(now.as_second() - CALL_WINDOW.as_secs()..)
            .next();
        let next_reset =
            oldest_call.and_then(|(second, _)| Timestamp::from_second(second + CALL_WINDOW.as_secs()).ok());
        let workers = state
            .workers
            .iter()
            .filter(|_| alive)
            .map(|(&worker, doing)| WorkerStatus {
                worker,
                loop_number: doing.loop_number,
                task: doing.task.clone(),
                since: doing.since,
                verifying: doing.verifying,
            });
        Self {
            timestamp: state.updated_at.unwrap_or(now),
            loop_count: state.loop_count,
            calls_made_this_hour: state.carry.calls_this_hour(now),
            max_calls_per_hour: state.start.max_calls_per_hour,
            last_action: last_action(status, state),
            status,
            exit_reason: state.ending.as_ref().map(|ending| ending.exit_reason),
            next_reset: next_reset.map(|at| {
                at.to_zoned_datetime(jiff::tz::TimeZone::system())
                    .strftime("%H:%M:%S")
                    .to_string()
            }),
            project: project.root.clone(),
            run_id: state.run_id.clone(),
            pid: holder.filter(|_| alive),
            started_at: state.started_at,
            duration_ms: state
                .started_at
                .zip(until)
                .map_or(0, |(from, to)| milliseconds_between(from, to)),
            mode: state.start.mode.clone(),
            source: state.start.source.clone(),
            message: message.to_owned(),
            next: next.to_owned(),
            cost_usd: state.cost_usd,
            review_cost_usd: state.review_cost_usd,
            unknown_cost_calls: state.unknown_cost_calls + cut_off,
            estimated: false,
            budget_usd: state.start.budget_usd,
            tokens: state.tokens,
            payer: state.payer,
            usage: state.usage.clone(),
            circuit: state.carry.breaker.state,
            breaker: state.carry.breaker.clone(),
            tasks: state.tasks,
            tasks_closed: state.tasks_closed,
            commits: state.commits,
            workers: workers.collect(),
            wait: state
                .waits
                .values()
                .filter(|_| alive)
                .max_by_key(|wait| wait.until)
                .cloned(),
            last_verification: state.last_verification.clone(),
            active_repos: if alive { state.active_repos.clone() } else { Vec::new() },
            damage: Damage::default(),
            unreadable_plan: None,
        }
    }

    pub fn cost(&self) -> Cost {
        Cost {
            cost_usd: self.cost_usd,
            unknown_cost_calls: self.unknown_cost_calls,
            estimated: self.estimated,
        }
    }
}

/// "completed", "halted (budget)".
pub fn result_text(status: RunStatus, reason: Option<ExitReason>) -> String {
    match reason {
        None | Some(ExitReason::ProjectComplete | ExitReason::Interrupted) => status.to_string(),
        Some(reason) => format!("{status} ({})", reason.to_string().replace('_', " ")),
    }
}

/// 0 if `to` is the earlier.
pub fn milliseconds_between(from: Timestamp, to: Timestamp) -> u64 {
    u64::try_from(from.duration_until(to).as_millis()).unwrap_or_default()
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
