//! Lets a call start, or holds it for a while, or finds that a limit has been reached.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::command::Commands;
use crate::config::{Budget, Settings};
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::{WaitEnded, WaitStarted};
use crate::model::text::{count, dollars};
use crate::policy::budget::SharedBudget;
use crate::policy::ledger::{Admission, USAGE_LIMIT_WAIT};
use crate::policy::retry::later;

/// How soon to ask again for money that is promised to calls in flight, perhaps in another repository.
pub const ASK_AGAIN: Duration = Duration::from_millis(100);

pub struct Limits {
    pub budget: Arc<SharedBudget>,
    is_default_budget: bool,
    max_loops: Option<u32>,
    deadline: Option<Timestamp>,
    pub loops: u32,
    pub calls_of_unknown_cost: u32,
    /// Set once the agent turns out to be one that the budget cannot hold.
    pub unenforceable: Option<Ending>,
    wait_on_usage_limit: bool,
    /// The wait that is on show.
    waiting: Option<WaitStarted>,
}

/// Why a call may not start.
pub enum Held {
    Until(Timestamp),
    Limit(Ending),
}

impl Limits {
    pub fn new(settings: &Settings, budget: Arc<SharedBudget>, deadline: Option<Timestamp>) -> Self {
        Self {
            budget,
            is_default_budget: settings.budget == Budget::Default,
            max_loops: settings.max_loops,
            deadline,
            loops: 0,
            calls_of_unknown_cost: 0,
            unenforceable: None,
            wait_on_usage_limit: settings.wait_on_usage_limit,
            waiting: None,
        }
    }

    /// For a call that needs this many more loops, counting those that are promised to other tasks.
    pub fn admit(&mut self, new_loops: u32, now: Timestamp, commands: &mut Commands) -> Result<(), Held> {
        if let Some(ending) = self.reached(new_loops, now) {
            return Err(Held::Limit(ending));
        }
        let (reason, until) = match self.budget.peek(now) {
            Admission::Go(_) => return Ok(()),
            Admission::Reserved | Admission::Spent { .. } => return Err(Held::Until(later(now, ASK_AGAIN))),
            Admission::Wait { reason, until } => (reason, until),
        };
        if reason == USAGE_LIMIT_WAIT && !self.wait_on_usage_limit {
            let ending = Ending::new(
                ExitReason::UsageLimit,
                "The usage limit was reached.",
                "Run `hank` after it resets.",
            );
            return Err(Held::Limit(ending));
        }
        if self.deadline.is_some_and(|deadline| deadline <= until) {
            let message = format!("The time limit would pass while waiting for {reason}.");
            let next = "Run `hank` later to carry on.";
            return Err(Held::Limit(Ending::new(ExitReason::MaxTime, message, next)));
        }
        let wait = WaitStarted {
            worker: 0,
            reason,
            until: Some(until),
        };
        if self.waiting.as_ref() != Some(&wait) {
            commands.emit(wait.clone());
            self.waiting = Some(wait);
        }
        Err(Held::Until(until))
    }

    /// The limit, if any, that no waiting would lift.
    pub fn reached(&self, new_loops: u32, now: Timestamp) -> Option<Ending> {
        if let Some(limit) = self.max_loops.filter(|&limit| self.loops + new_loops > limit) {
            let message = format!("The limit of {} was reached.", count(limit, "loop"));
            let next = "Run `hank` to carry on, or raise --max-loops.";
            return Some(Ending::new(ExitReason::MaxLoops, message, next));
        }
        if self.unenforceable.is_some() {
            return self.unenforceable.clone();
        }
        let Admission::Spent { budget_usd } = self.budget.peek(now) else {
            return None;
        };
        let which = if self.is_default_budget {
            "default budget"
        } else {
            "budget"
        };
        let unknown = match self.calls_of_unknown_cost {
            0 => String::new(),
            calls => format!(", counting an estimate for {} of unknown cost", count(calls, "call")),
        };
        let message = format!("The {which} of {} is spent{unknown}.", dollars(budget_usd));
        let next = "Run `hank` to carry on with a new budget, or raise --budget.";
        Some(Ending::new(ExitReason::Budget, message, next))
    }

    /// Returns whether a wait has just ended.
    pub fn end_wait(&mut self, now: Timestamp, commands: &mut Commands) -> bool {
        let ended = self.waiting.take_if(|wait| wait.until <= Some(now)).is_some();
        if ended {
            commands.emit(WaitEnded { worker: 0 });
        }
        ended
    }
}
