//! What a viewer shows.

use jiff::Timestamp;
use serde::Serialize;

use super::plan::{self, PlanRow, ShownTask};
use super::recent::{Entry, RecentHistory};
use crate::report::logs::Damage;
use crate::report::status::Status;

/// Its size is bounded, and its lists hold only text that is safe in a terminal.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub status: Status,
    /// That of the repository in which an orchestrating run is at work.
    pub at_work: Option<Status>,
    pub max_loops: Option<u32>,
    pub pause_requested: bool,
    /// Why a file could not be read. The rest is then as it was last seen.
    pub problem: Option<String>,
    pub damage: Damage,
    pub loop_costs: Vec<f64>,
    pub jobs: Vec<Job>,
    pub activity: Vec<Step>,
    pub plan: Vec<PlanRow>,
    /// The first of the tasks that are set aside, blocked or undone.
    pub stuck: Vec<ShownTask>,
    pub recent: RecentHistory,
}

/// A worker's loop in hand, a task that waits to land, or a verification of the run's own.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Job {
    pub who: String,
    /// Empty outside a loop, and in a run that has only Claude.
    pub agent: String,
    /// 0 outside a loop.
    #[serde(rename = "loop")]
    pub loop_number: u32,
    pub task: String,
    pub since: Timestamp,
    pub stage: Stage,
    pub verifying: bool,
    pub latest: Option<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Working,
    Verifying,
    WaitingToLand,
}

/// An [`Activity`], with its worker named.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Step {
    pub timestamp: Timestamp,
    pub who: String,
    pub tool: Option<String>,
    pub text: String,
}

impl View {
    /// The status of the run that calls the agent. It is the one with limits, waits, a breaker and a verify command.
    pub fn caller(&self) -> &Status {
        self.at_work.as_ref().unwrap_or(&self.status)
    }

    /// Adds the work that is going on in one of an orchestrating run's repositories.
    pub(super) fn include(&mut self, name: &str, repo: View) {
        self.jobs.extend(repo.jobs);
        self.activity.extend(repo.activity);
        self.activity.sort_by_key(|step| step.timestamp);
        let this_run = repo
            .recent
            .events
            .into_iter()
            .filter(|entry| Some(entry.timestamp) >= repo.status.started_at);
        self.recent.events.extend(this_run.map(|entry| Entry {
            text: format!("{name}: {}", entry.text),
            ..entry
        }));
        self.recent
            .events
            .make_contiguous()
            .sort_by_key(|entry| entry.timestamp);
        self.plan.extend(plan::under(name, repo.plan));
        self.loop_costs = repo.loop_costs;
        self.max_loops = repo.max_loops;
        self.recent.timeline = repo.recent.timeline;
        self.recent.idle_loops = repo.recent.idle_loops;
        self.recent.repeated_error = repo.recent.repeated_error;
        self.at_work = Some(repo.status);
    }
}
