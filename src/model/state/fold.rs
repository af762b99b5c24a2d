//! What each event does to the state.

use jiff::Timestamp;
use serde::Deserialize;

use super::{Circuit, RunState, Worker, bash_hank_ending};
use crate::model::cost::{Purpose, tidy};
use crate::model::ending::ExitReason;
use crate::model::event::{CallCompleted, Event, LoopCompleted, LoopStarted, RunEnded, RunStarted, Verified};
use crate::model::record::Record;

const RECENT_LOOPS: usize = 60;
const MOST_DENIED_RULES: usize = 100;

impl RunState {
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
                None => {
                    self.verifying_since = Some(now);
                    for queued in &mut self.queued {
                        queued.in_verification = true;
                    }
                }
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
        if !matches!(end.ending.exit_reason, ExitReason::Interrupted | ExitReason::Error) {
            self.key_in_checkout = None;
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

    fn start_loop(&mut self, start: &LoopStarted, now: Timestamp) {
        self.loop_count = self.loop_count.max(start.number);
        self.take_up(&start.task, &start.key);
        if self.start.workers <= 1 && start.purpose == Purpose::Build {
            self.key_in_checkout = Some(start.key.clone());
        }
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
