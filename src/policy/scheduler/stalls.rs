//! Decides what follows a loop that closed nothing: another loop, setting the task aside, or opening the breaker.

use jiff::Timestamp;

use super::command::Attempt;
use super::set_aside::Reason;
use super::task_run::OpenLoop;
use crate::config::BreakerSettings;
use crate::model::breaker::{Breaker, Circuit};
use crate::model::text::count;
use crate::policy::circuit_breaker::{Observation, observe};

pub struct Stalls {
    limits: BreakerSettings,
    /// The project's, which outlives the run.
    pub breaker: Breaker,
    /// First tries that have tripped a rule since a task last closed.
    tripped: u32,
    productive_loops: u64,
    productive_tokens: u64,
}

/// What bears on the decision, besides the loop itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Circumstances {
    pub has_task: bool,
    pub in_checkout: bool,
    pub attempt: Attempt,
    pub another_is_ready: bool,
    pub another_is_in_hand: bool,
    pub closed_any: bool,
    /// A model or an effort is set for second tries.
    pub has_retry_settings: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Next {
    Again,
    SetAside(Reason),
    /// With the reason for setting the task aside too, if it was that task's rule.
    OpenBreaker(Option<Reason>),
}

impl Circumstances {
    pub fn second_tries_are_made(&self) -> bool {
        self.closed_any || self.has_retry_settings
    }
}

impl Stalls {
    pub fn new(limits: BreakerSettings, breaker: Breaker) -> Self {
        Self {
            limits,
            breaker,
            tripped: 0,
            productive_loops: 0,
            productive_tokens: 0,
        }
    }

    /// What the rules are to know of a loop.
    pub fn summarise(&mut self, ended: &OpenLoop, counted_plan: bool) -> Observation {
        let usual_output_tokens = self.productive_tokens.checked_div(self.productive_loops);
        if ended.novel {
            self.productive_loops += 1;
            self.productive_tokens += ended.output_tokens;
        }
        let mut error_signature = ended.error.as_ref().map(|error| error.signature.clone());
        if ended.outage {
            // One outage may show itself in many ways.
            error_signature = Some("outage".to_owned());
        }
        Observation {
            progress: ended.novel,
            task_closed: false,
            counted_plan,
            error_signature,
            outage: ended.outage,
            output_tokens: ended.fault.is_none().then_some(ended.output_tokens),
            usual_output_tokens,
        }
    }

    /// A task closed, or the exit gate passed.
    pub fn reset(&mut self) {
        if self.breaker.state != Circuit::Open {
            self.breaker = Breaker::default();
            self.tripped = 0;
        }
    }

    /// The task in the checkout goes on counting where the last run stopped.
    pub fn carried_over(&self) -> Breaker {
        Breaker {
            same_error: self.breaker.same_error,
            error_signature: self.breaker.error_signature.clone(),
            no_task: self.breaker.no_task,
            ..Breaker::default()
        }
    }

    /// `own` holds the task's counts.
    pub fn after_loop(&mut self, own: &mut Breaker, seen: &Observation, around: Circumstances, now: Timestamp) -> Next {
        if self.breaker.state != Circuit::Open {
            self.breaker = observe(&self.breaker, seen, &self.limits_for_run(seen, around), now);
        }
        if self.breaker.state == Circuit::Open {
            return Next::OpenBreaker(None);
        }
        if !around.has_task || seen.outage {
            return Next::Again;
        }
        *own = observe(own, seen, &self.limits, now);
        if own.state == Circuit::Open {
            return self.trip(own.reason.clone(), around, now);
        }
        // One loop short of the breaker, so that the next idle loop is another task's.
        let is_idle = self.limits.no_progress > 1 && own.no_progress + 1 >= self.limits.no_progress;
        if is_idle && (around.another_is_ready || around.attempt == Attempt::Second) {
            let reason = format!("{} in a row made no progress", count(own.no_progress, "loop"));
            return self.trip(reason, around, now);
        }
        Next::Again
    }

    /// One stalled task is that task's trouble. Several in a row, or the only one, are the run's.
    pub fn trip(&mut self, text: String, around: Circumstances, now: Timestamp) -> Next {
        let is_first = around.attempt == Attempt::First;
        self.tripped += u32::from(is_first);
        let is_last = !around.another_is_ready && !around.another_is_in_hand;
        let will_try_again = is_first && around.second_tries_are_made();
        let reason = Reason {
            second_try: is_first,
            ..Reason::new(text)
        };
        if self.limits.no_progress > 0 && self.tripped >= self.limits.no_progress {
            self.open(format!("{} in a row stalled", count(self.tripped, "task")), now);
        } else if is_last && !around.closed_any && !will_try_again {
            self.open(reason.text.clone(), now);
        } else {
            self.forget_task();
            return Next::SetAside(reason);
        }
        Next::OpenBreaker(Some(reason))
    }

    /// What counted against a task that has been set aside does not count against the next.
    pub fn forget_task(&mut self) {
        self.breaker.same_error = 0;
        self.breaker.no_task = 0;
        self.breaker.declining = 0;
        self.breaker.denied = 0;
    }

    /// Whether enough loops in a row were denied something and made no progress.
    pub fn is_stopped_by_denials(&mut self, own: &mut Breaker, ended: &OpenLoop, has_task: bool) -> bool {
        let counts = if has_task { own } else { &mut self.breaker };
        let stopped = !ended.denials.is_empty() && !ended.novel;
        counts.denied = if stopped { counts.denied + 1 } else { 0 };
        self.limits.permission_denials > 0 && counts.denied >= self.limits.permission_denials
    }

    /// Counts a loop that denials stopped, and says whether so many have been idle that the run should end.
    pub fn denials_end_the_run(&mut self) -> bool {
        self.breaker.no_progress += 1;
        let ends = self.limits.no_progress > 0 && self.breaker.no_progress >= self.limits.no_progress;
        if ends {
            // The remedy is a rule, and the next run must not have to wait for a cool-down.
            self.breaker.no_progress = 0;
        }
        ends
    }

    pub fn open(&mut self, reason: String, now: Timestamp) {
        self.breaker.state = Circuit::Open;
        self.breaker.reason = reason;
        self.breaker.opened_at = Some(now);
    }

    /// With a task in hand most rules are that task's, and open the breaker only through [`Self::trip`].
    fn limits_for_run(&self, seen: &Observation, around: Circumstances) -> BreakerSettings {
        let mut limits = self.limits.clone();
        if !around.has_task {
            return limits;
        }
        limits.no_task = 0;
        limits.output_decline_percent = 0;
        let on_trial = self.breaker.opened_at.is_some();
        if !seen.outage && !on_trial {
            limits.same_error = 0;
        }
        if !around.in_checkout {
            limits.no_progress = 0;
        }
        limits
    }
}
