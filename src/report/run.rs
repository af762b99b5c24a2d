//! One run in the journal: when it began, how it ended, where its events are, and what it cost.

use std::ops::{Range, RangeInclusive};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::layout::milliseconds_between;
use super::line::result_text;
use super::logs::events::Glance;
use super::spend::Cost;
use crate::model::ending::{ExitReason, RunStatus};
use crate::model::event::{Event, RunStarted};
use crate::model::state::bash_hank_ending;

/// Bash Hank writes a call's cost row some seconds after the call's last event.
const COST_ROW_DELAY: SignedDuration = SignedDuration::from_mins(2);

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Run {
    pub id: String,
    pub started_at: Timestamp,
    pub duration_ms: u64,
    pub status: RunStatus,
    pub exit_reason: Option<ExitReason>,
    pub mode: String,
    pub source: String,
    pub branch: String,
    pub workers: u32,
    pub dry_run: bool,
    pub bash_hank: bool,
    pub loops: u32,
    pub tasks_closed: u32,
    /// Complete only in the lists that read the cost log.
    #[serde(flatten)]
    pub cost: Cost,
    /// Where its events are in the journal.
    #[serde(skip)]
    pub bytes: Range<u64>,
    /// The cost rows without a run id that were written in this period are its own.
    #[serde(skip)]
    pub(super) costs_until: Timestamp,
    #[serde(skip)]
    pub(super) calls_in_flight: u32,
    #[serde(skip)]
    pub(super) pid: u32,
    #[serde(skip)]
    pub(super) ended: bool,
}

/// Bash Hank gave its runs no id, so each is named after its start.
pub fn bash_hank_id(started_at: Timestamp) -> String {
    started_at.strftime("bash-%Y%m%d-%H%M%S").to_string()
}

/// When bash Hank wrote the cost rows of a run whose events span this time.
pub fn cost_period(started_at: Timestamp, last_event: Timestamp) -> RangeInclusive<Timestamp> {
    started_at..=last_event.checked_add(COST_ROW_DELAY).unwrap_or(last_event)
}

impl Run {
    /// "completed", "halted (budget)".
    pub fn result(&self) -> String {
        result_text(self.status, self.exit_reason)
    }

    pub fn cost_period(&self) -> RangeInclusive<Timestamp> {
        self.started_at..=self.costs_until
    }

    /// Whether an event among its bytes is its own, and not that of a later, unrecorded run of bash Hank's.
    pub fn owns(&self, run_id: &str) -> bool {
        self.bash_hank || run_id == self.id
    }

    /// A run without rows keeps the figure in its journal: a hub's rows are in its repositories.
    pub fn set_cost(&mut self, logged: Option<Cost>) {
        match logged {
            Some(cost) => self.cost = cost,
            None if self.bash_hank => self.cost.unknown_cost_calls = self.loops,
            None => {}
        }
        self.cost.unknown_cost_calls += self.calls_in_flight;
    }

    pub(super) fn begin(id: String, glance: &Glance, start: RunStarted) -> Self {
        let bash_hank = start.format == 0;
        Self {
            id,
            started_at: glance.timestamp,
            status: if bash_hank {
                RunStatus::Stopped
            } else {
                RunStatus::Crashed
            },
            mode: start.mode,
            source: start.source,
            branch: start.branch,
            workers: start.workers,
            dry_run: start.dry_run,
            bash_hank,
            bytes: glance.offset..u64::MAX,
            costs_until: *cost_period(glance.timestamp, glance.timestamp).end(),
            pid: start.pid,
            ..Self::default()
        }
    }

    pub(super) fn give_way_to(&mut self, next: &Glance) {
        self.bytes.end = next.offset;
        self.costs_until = self.costs_until.min(
            next.timestamp
                .checked_sub(SignedDuration::from_nanos(1))
                .unwrap_or_default(),
        );
    }

    pub(super) fn apply(&mut self, glance: &Glance, event: Option<&Event>) {
        if !self.ended && !is_aftermath(glance.kind) {
            self.duration_ms = milliseconds_between(self.started_at, glance.timestamp);
            self.costs_until = *cost_period(self.started_at, glance.timestamp).end();
        }
        match glance.kind {
            // Bash Hank starts one loop more than it runs.
            "loop_start" if !self.bash_hank && !self.ended => self.loops += 1,
            "loop_complete" if self.bash_hank => self.loops += 1,
            "task_closed" => self.tasks_closed += 1,
            "call_start" => self.calls_in_flight += 1,
            "call_complete" => self.calls_in_flight = self.calls_in_flight.saturating_sub(1),
            _ => {}
        }
        let ending = match event {
            Some(Event::RunEnded(end)) => {
                self.loops = end.loops;
                self.cost = Cost::exactly(end.cost_usd);
                Some(end.ending.exit_reason)
            }
            Some(Event::RepoCompleted(repo)) => return self.add_repo(repo.loops, repo.cost_usd),
            Some(Event::RepoBlocked(repo)) => return self.add_repo(repo.loops, repo.cost_usd),
            Some(event) if self.bash_hank => bash_hank_ending(event).map(|ending| ending.exit_reason),
            _ => None,
        };
        if let Some(reason) = ending {
            self.status = reason.status();
            self.exit_reason = ending;
            self.ended = true;
        }
    }

    fn add_repo(&mut self, loops: u32, cost_usd: f64) {
        self.loops = self.loops.saturating_add(loops);
        self.cost.add(Cost::exactly(cost_usd));
    }
}

/// Events that a later command may write under a killed run's id, days after it. They do not lengthen it.
fn is_aftermath(kind: &str) -> bool {
    matches!(
        kind,
        "call_complete" | "notice" | "session_reset" | "breaker_update" | "task_undone" | "task_reopened"
    )
}
