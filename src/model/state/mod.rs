//! The latest run, folded from its events. The engine, `--status`, the monitor and the dashboard share this fold.
//!
//! Its size does not grow with the length of the run, so it fits in a checkpoint.

mod fold;
mod tasks;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use super::breaker::{Breaker, Circuit};
use super::cost::{Purpose, Tokens};
use super::ending::{Ending, ExitReason, RunStatus};
pub use super::event::{CALL_WINDOW, Carry};
use super::event::{
    CallStarted, Event, LoopCompleted, RunStarted, TaskBlocked, TaskReturned, UsageReported, Verified, WaitStarted,
};
pub use super::session::{Payer, Session};
use super::task::{Board, Counts, Task, TaskState};
use super::text::{digest, one_line};

/// A worker with a loop in hand.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Worker {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub agent: String,
    pub loop_number: u32,
    pub task: String,
    pub key: String,
    pub purpose: Purpose,
    pub since: Timestamp,
    /// The call in flight.
    pub call: Option<CallStarted>,
    pub verifying: bool,
    /// What the loop's calls have cost so far.
    pub cost_usd: f64,
}

/// A worker's finished task that has yet to reach the user's branch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Queued {
    pub task: String,
    pub key: String,
    pub since: Timestamp,
    /// It was waiting when the latest verification of a landing began.
    pub in_verification: bool,
}

/// How a run left the project. Until it has ended, only the lists of tasks are known. See [`RunEnded`](super::event::RunEnded).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Leftovers {
    pub set_aside: Vec<TaskBlocked>,
    /// Work that waits on a branch, though its task is not set aside.
    pub not_landed: Vec<TaskReturned>,
    /// The titles of the first tasks that landed on a second opinion, and without verification.
    pub reviewed: Vec<String>,
    pub unverified: Vec<String>,
    pub head: String,
    pub passes: Option<bool>,
    pub uncommitted: Vec<String>,
    pub known_failures: Vec<String>,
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
    pub second_opinion_cost_usd: f64,
    pub idle_cost_usd: f64,
    /// Calls whose spend could not be recovered; `cost_usd` leaves them out.
    pub unknown_cost_calls: u32,
    pub tokens: Tokens,
    pub recent_loop_costs: Vec<f64>,
    pub payer: Payer,
    pub usage: UsageReported,
    pub tasks: Option<Counts>,
    pub tasks_closed: u32,
    /// The first of the tasks that are set aside, by [`identity`]. The plan still has them open.
    pub set_aside: BTreeSet<String>,
    pub commits: usize,
    pub workers: BTreeMap<u32, Worker>,
    /// By worker; 0 is the run itself.
    pub waits: BTreeMap<u32, WaitStarted>,
    pub paused: bool,
    pub last_verification: Option<Verified>,
    /// Repositories that an orchestrating run is working in.
    pub active_repos: Vec<String>,
    /// Oldest first.
    pub queued: Vec<Queued>,
    /// Since when a verification that belongs to no loop has been going on: of the base, a landing or the final commit.
    pub verifying_since: Option<Timestamp>,
    /// The first of the rules that would allow what was denied.
    pub denied_rules: BTreeSet<String>,
    /// By key, the part of `commits` that would leave the branch if its task were set aside.
    pub commits_in_hand: BTreeMap<String, usize>,
    /// The key of a serial run's task in hand. It outlasts a signal and a kill, which move nothing in the checkout.
    pub key_in_checkout: Option<String>,
    /// The breaker has been closed since the run ended.
    pub was_reset: bool,
    /// A loop has written the plan.
    pub has_planned: bool,
    pub leftovers: Leftovers,
}

impl Leftovers {
    pub fn names_branch(&self, branch: &str) -> bool {
        self.set_aside.iter().any(|task| task.branch == branch)
            || self.not_landed.iter().any(|task| task.branch == branch)
    }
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
            None if !self.waits.is_empty() && !busy && self.verifying_since.is_none() => RunStatus::Waiting,
            None => RunStatus::Running,
        }
    }

    /// What to type to carry this run on.
    pub fn command(&self) -> &str {
        if !self.has_planned && !self.start.planning_command.is_empty() {
            &self.start.planning_command
        } else if self.start.command.is_empty() {
            "hank"
        } else {
            &self.start.command
        }
    }

    /// The worker that has this loop in hand.
    pub fn worker_in_loop(&self, number: u32) -> Option<u32> {
        let mut workers = self.workers.iter();
        let (&worker, _) = workers.find(|(_, doing)| number > 0 && doing.loop_number == number)?;
        Some(worker)
    }

    /// The tick of the task in hand is only the agent's claim, so that task and its parts are still open.
    pub fn without_claim<'a>(&self, board: &'a Board) -> Cow<'a, Board> {
        let mut truthful = Cow::Borrowed(board);
        let claimed = self.key_in_checkout.as_ref().and_then(|key| board.find(key));
        if let Some(claimed) = claimed.filter(|task| task.state == TaskState::Done) {
            for (task, read) in truthful.to_mut().tasks.iter_mut().zip(&board.tasks) {
                let is_part = board.ancestors(read).any(|whole| whole.key == claimed.key);
                if task.state == TaskState::Done && (is_part || task.key == claimed.key) {
                    task.state = TaskState::Open;
                }
            }
        }
        truthful
    }

    pub fn has_set_aside(&self, task: &Task) -> bool {
        !self.set_aside.is_empty()
            && (self.set_aside.contains(&task.key) || self.set_aside.contains(&identity(&task.title, "")))
    }
}

impl LoopCompleted {
    /// Work with no task in hand has no closing to wait for. Nor has any in records of format 1, which have no keys.
    pub fn is_accepted_as_it_ends(&self) -> bool {
        self.key.is_empty() && (self.verified != Some(false) || !self.task.is_empty())
    }
}

/// A task's key. Records of format 1 have none, so there it is a digest of the title's start: they shorten long ones.
pub fn identity(title: &str, key: &str) -> String {
    if key.is_empty() {
        format!("title:{}", digest(one_line(title, 200)))
    } else {
        whole_key(key).to_owned()
    }
}

/// A round on an issue's pull request has a key of its own, such as `#12.1@abc`, but is work on that issue.
pub fn whole_key(key: &str) -> &str {
    match key.split_once('.') {
        Some((issue, _)) if issue.starts_with('#') => issue,
        _ => key,
    }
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
