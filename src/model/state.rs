//! The latest run, folded from its events. The engine, `--status`, the monitor and the dashboard share this fold.
//!
//! Its size does not grow with the length of the run, so it fits in a checkpoint.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use super::breaker::{Breaker, Circuit};
use super::cost::{Purpose, Tokens, tidy};
use super::ending::{Ending, ExitReason, RunStatus};
pub use super::event::{CALL_WINDOW, Carry};
use super::event::{
    CallCompleted, CallStarted, Event, LoopCompleted, LoopStarted, RunEnded, RunStarted, TaskBlocked, TaskClosed,
    TaskReturned, UsageReported, Verified, WaitStarted,
};
use super::proof::Proof;
use super::record::Record;
pub use super::session::{Payer, Session};
use super::task::{Counts, Task};
use super::text::{digest, one_line};

const RECENT_LOOPS: usize = 60;
const MOST_SET_ASIDE: usize = 1000;
const MOST_DESCRIBED: usize = 100;
const MOST_DENIED_RULES: usize = 100;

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
}

/// How a run left the project. Until it has ended, only the lists of tasks are known. See [`RunEnded`].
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

    pub fn has_set_aside(&self, task: &Task) -> bool {
        !self.set_aside.is_empty()
            && (self.set_aside.contains(&task.key) || self.set_aside.contains(&identity(&task.title, "")))
    }

    pub fn apply(&mut self, record: &Record) {
        match &record.event {
            Event::RunStarted(start) => self.begin(record, start),
            Event::Checkpoint(checkpoint) => {
                if let Ok(state) = Self::deserialize(&checkpoint.state) {
                    *self = state;
                }
            }
            event => {
                // A reset made days later does not lengthen the run.
                if self.ending.is_none() {
                    self.updated_at = Some(record.timestamp);
                }
                self.apply_to_work(event, record.timestamp);
                self.apply_to_tasks(event, record.timestamp);
                self.apply_to_run(event);
            }
        }
    }

    fn apply_to_work(&mut self, event: &Event, now: Timestamp) {
        match event {
            Event::LoopStarted(start) => self.start_loop(start, now),
            Event::CallStarted(call) => {
                self.carry.count_call(now);
                let worker = self.workers.entry(call.worker).or_default();
                worker.agent.clone_from(&call.agent);
                worker.call = Some(call.clone());
            }
            Event::CallCompleted(call) => self.complete_call(call),
            Event::VerificationStarted(start) => match self.workers.get_mut(&start.worker) {
                Some(worker) => worker.verifying = true,
                None => self.verifying_since = Some(now),
            },
            Event::Verified(verified) => self.complete_verification(verified),
            Event::LoopCompleted(done) => self.complete_loop(done),
            Event::PermissionDenied(denial)
                if !denial.rule.is_empty() && self.denied_rules.len() < MOST_DENIED_RULES =>
            {
                self.denied_rules.insert(denial.rule.clone());
            }
            _ => {}
        }
    }

    fn apply_to_tasks(&mut self, event: &Event, now: Timestamp) {
        match event {
            Event::TaskSync(sync) => self.tasks = sync.tasks,
            Event::TaskQueued(queued) => self.queued.push(Queued {
                task: queued.task.clone(),
                key: queued.key.clone(),
                since: now,
            }),
            Event::TaskLanded(landed) => self.commits += landed.commits.len(),
            Event::TaskReturned(returned) => {
                self.take_up(&returned.task, &returned.key);
                self.commits -= self.commits_in_hand.remove(&returned.key).unwrap_or_default();
                if self.leftovers.not_landed.len() < MOST_DESCRIBED {
                    self.leftovers.not_landed.push(returned.clone());
                }
            }
            Event::TaskClosed(closed) => self.close(closed),
            Event::TaskBlocked(blocked) => {
                self.take_up(&blocked.task, &blocked.key);
                self.commits -= self.commits_in_hand.remove(&blocked.key).unwrap_or_default();
                if self.leftovers.set_aside.len() < MOST_DESCRIBED && !blocked.task.is_empty() {
                    self.leftovers.set_aside.push(blocked.clone());
                }
                if self.set_aside.len() < MOST_SET_ASIDE && !blocked.task.is_empty() {
                    self.set_aside.insert(identity(&blocked.task, &blocked.key));
                }
            }
            Event::TaskReopened(reopened) => {
                self.take_up(&reopened.task, &reopened.key);
                // As after any other change, an open breaker then allows a trial.
                self.carry.context = None;
            }
            _ => {}
        }
    }

    fn close(&mut self, closed: &TaskClosed) {
        self.take_up(&closed.task, &closed.key);
        self.commits_in_hand.remove(&closed.key);
        self.tasks_closed += 1;
        let titles = match closed.proof {
            Some(Proof::Reviewed) => &mut self.leftovers.reviewed,
            Some(Proof::Unverified) => &mut self.leftovers.unverified,
            _ => return,
        };
        if titles.len() < MOST_DESCRIBED {
            titles.push(closed.task.clone());
        }
    }

    fn apply_to_run(&mut self, event: &Event) {
        match event {
            Event::RunEnded(end) => self.end(end),
            Event::ExitSignal(_) | Event::CircuitChanged(_) if self.start.format == 0 => {
                self.ending = bash_hank_ending(event).or(self.ending.take());
            }
            Event::WaitStarted(wait) => {
                self.waits.insert(wait.worker, wait.clone());
            }
            Event::WaitEnded(wait) => {
                self.waits.remove(&wait.worker);
            }
            Event::Paused(_) => self.paused = true,
            Event::Unpaused(_) => self.paused = false,
            Event::BreakerUpdated(update) => {
                self.carry.breaker = update.breaker.clone();
                self.was_reset = self.ending.is_some() && update.breaker.state == Circuit::Closed;
            }
            Event::SessionReset(_) => self.carry.session = None,
            Event::PayerLearned(learned) => {
                self.payer = learned.payer;
                self.start.budget_usd = learned.budget_usd;
            }
            Event::UsageReported(usage) => self.usage = usage.clone(),
            Event::RepoStarted(started) => self.active_repos.push(started.repo.clone()),
            Event::RepoCompleted(done) => self.complete_repo(&done.repo, done.loops, done.cost_usd),
            Event::RepoBlocked(blocked) => self.complete_repo(&blocked.repo, blocked.loops, blocked.cost_usd),
            _ => {}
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

    fn end(&mut self, end: &RunEnded) {
        self.ending = Some(end.ending.clone());
        self.carry.context = end.context.clone().or(self.carry.context.take());
        self.carry.accepted = end.accepted.clone().or(self.carry.accepted.take());
        if self.start.format >= 2 {
            self.leftovers.set_aside.clone_from(&end.set_aside);
        }
        self.leftovers.head.clone_from(&end.head);
        self.leftovers.passes = end.passes;
        self.leftovers.uncommitted.clone_from(&end.uncommitted);
        self.leftovers.known_failures.clone_from(&end.known_failures);
        self.workers.clear();
        self.waits.clear();
        self.active_repos.clear();
        self.queued.clear();
        self.paused = false;
        self.verifying_since = None;
    }

    /// The task no longer waits to land, and is no longer set aside.
    fn take_up(&mut self, title: &str, key: &str) {
        let names = [identity(title, key), identity(title, "")];
        let is_other = |title: &str, key: &str| !names.contains(&identity(title, key));
        self.queued.retain(|queued| is_other(&queued.task, &queued.key));
        self.leftovers.set_aside.retain(|task| is_other(&task.task, &task.key));
        self.leftovers.not_landed.retain(|task| is_other(&task.task, &task.key));
        for name in &names {
            self.set_aside.remove(name);
        }
    }

    fn start_loop(&mut self, start: &LoopStarted, now: Timestamp) {
        self.loop_count = self.loop_count.max(start.number);
        self.take_up(&start.task, &start.key);
        let worker = Worker {
            loop_number: start.number,
            agent: start.agent.clone(),
            task: start.task.clone(),
            key: start.key.clone(),
            purpose: start.purpose,
            since: now,
            ..Worker::default()
        };
        self.workers.insert(start.worker, worker);
    }

    fn complete_loop(&mut self, done: &LoopCompleted) {
        self.workers.remove(&done.worker);
        self.has_planned |= done.purpose == Purpose::Plan && !done.has_errors;
        self.commits += done.commits.len();
        if done.is_accepted_as_it_ends() {
            self.commits_in_hand.remove(&done.key);
        } else if !done.commits.is_empty() {
            *self.commits_in_hand.entry(done.key.clone()).or_default() += done.commits.len();
        }
        if done.progress == Some(false) {
            self.idle_cost_usd = tidy(self.idle_cost_usd + done.cost_usd);
        }
        self.recent_loop_costs.push(done.cost_usd);
        let too_old = self.recent_loop_costs.len().saturating_sub(RECENT_LOOPS);
        self.recent_loop_costs.drain(..too_old);
    }

    fn complete_verification(&mut self, verified: &Verified) {
        match self.workers.get_mut(&verified.worker) {
            Some(worker) => worker.verifying = false,
            None => self.verifying_since = None,
        }
        if verified.own_check {
            return;
        }
        if verified.passed {
            self.carry.proven_verify_command = Some(verified.command.clone());
        }
        self.last_verification = Some(verified.clone());
    }

    fn complete_call(&mut self, call: &CallCompleted) {
        let cost = call.cost_usd.unwrap_or_default();
        if let Some(worker) = self.workers.get_mut(&call.worker) {
            worker.call = None;
            worker.cost_usd = tidy(worker.cost_usd + cost);
        }
        self.tokens = self.tokens.plus(call.tokens);
        self.cost_usd = tidy(self.cost_usd + cost);
        self.unknown_cost_calls += u32::from(call.cost_usd.is_none());
        match call.purpose {
            Purpose::Review => self.review_cost_usd = tidy(self.review_cost_usd + cost),
            Purpose::SecondOpinion => self.second_opinion_cost_usd = tidy(self.second_opinion_cost_usd + cost),
            _ => {}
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
