//! Lets a call start, or holds it for a pause or a limit, or ends the run at one.

use anyhow::Result;
use jiff::Timestamp;

use super::{Dispatcher, Pick};
use crate::config::Budget;
use crate::engine::context::Marks;
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::{Topic, WaitEnded, WaitStarted};
use crate::model::text::{count, dollars};
use crate::policy::ledger::Admission;
use crate::policy::retry::later;
use crate::system::process::stop::POLL;

#[derive(Default)]
pub struct Gatekeeping {
    waiting: Option<WaitStarted>,
    paused: bool,
    tried_verify_command: bool,
}

impl Dispatcher<'_, '_> {
    /// A pause takes hold once the loops in flight have ended.
    pub(super) fn hold_for_pause(&mut self) -> Result<bool> {
        let asked = self.run.follow_pause(!self.anything_in_flight())?;
        if std::mem::replace(&mut self.gate.paused, asked) && !asked {
            self.time_has_passed();
        }
        Ok(asked)
    }

    pub(super) fn admit(&mut self, pick: Pick) -> Result<()> {
        if let Some(ending) = self.loop_limit(&pick) {
            self.reach_limit(ending);
            return Ok(());
        }
        if self
            .gate
            .waiting
            .take_if(|wait| wait.until <= Some(Timestamp::now()))
            .is_some()
        {
            self.time_has_passed();
            return self.run.recorder.emit(WaitEnded { worker: 0 });
        }
        if !std::mem::replace(&mut self.gate.tried_verify_command, true) {
            return self.try_detected_command();
        }
        let now = Timestamp::now();
        match self.run.allowance.peek(now) {
            Admission::Go(_) => self.go(pick)?,
            Admission::Reserved => self.wake_at = Some(later(now, POLL)),
            Admission::Spent { budget_usd } => self.reach_limit(self.budget_spent(budget_usd)),
            Admission::Wait { reason, until } if self.run.deadline.is_some_and(|deadline| deadline <= until) => {
                let message = format!("The time limit would pass while waiting for {reason}.");
                self.reach_limit(Ending::new(
                    ExitReason::MaxTime,
                    message,
                    "Run `hank` later to carry on.",
                ));
            }
            Admission::Wait { reason, until } => {
                self.wake_at = Some(until);
                let wait = WaitStarted {
                    worker: 0,
                    reason,
                    until: Some(until),
                };
                if self
                    .gate
                    .waiting
                    .replace(wait.clone())
                    .is_none_or(|shown| shown != wait)
                {
                    self.run.recorder.emit(wait)?;
                }
            }
        }
        Ok(())
    }

    /// The task is claimed first: a claim that fails must not use up a call.
    fn go(&mut self, pick: Pick) -> Result<()> {
        let lane = match pick {
            Pick::Checkout(task) => self.seat_in_checkout(task)?,
            Pick::Continue(index) => Some(self.crew.idle.remove(index)),
            Pick::Begin(task) => self.seat_in_worktree(task)?,
            Pick::Wait(_) | Pick::Again => None,
        };
        let Some(lane) = lane else { return Ok(()) };
        match self.run.allowance.take(lane.worktree.is_none(), Timestamp::now()) {
            Some(grant) => self.start(lane, grant)?,
            // Another repository of the same hub got there first.
            None => self.put_back(lane),
        }
        Ok(())
    }

    /// There is no point in watching for issues that the run could not work on.
    pub(super) fn limit_on_watching(&self) -> Option<Ending> {
        match self.run.allowance.peek(Timestamp::now()) {
            _ if !self.run.switches.watch => None,
            Admission::Spent { budget_usd } => Some(self.budget_spent(budget_usd)),
            _ => self.loop_limit(&Pick::Again),
        }
    }

    fn loop_limit(&self, pick: &Pick) -> Option<Ending> {
        let lane = match pick {
            Pick::Checkout(_) => self.checkout.as_ref(),
            Pick::Continue(index) => self.crew.idle.get(*index),
            _ => None,
        };
        let retrying = lane.is_some_and(|lane| lane.seat.open_loop.is_some());
        let limit = self
            .run
            .settings
            .max_loops
            .filter(|&limit| self.loops >= limit && !retrying)?;
        let message = format!("The limit of {} was reached.", count(limit, "loop"));
        Some(Ending::new(
            ExitReason::MaxLoops,
            message,
            "Run `hank` to carry on, or raise --max-loops.",
        ))
    }

    /// What is in flight may yet finish the work, so a limit ends the run only when nothing is.
    fn reach_limit(&mut self, ending: Ending) {
        let retry_at = self
            .crew
            .next_retry()
            .filter(|_| ending.exit_reason == ExitReason::MaxLoops);
        if self.anything_in_flight() || retry_at.is_some() {
            self.wake_at = retry_at;
        } else {
            self.end(ending);
        }
    }

    fn budget_spent(&self, budget_usd: f64) -> Ending {
        let which = if self.run.settings.budget == Budget::Default {
            "default budget"
        } else {
            "budget"
        };
        let unknown = match self.run.recorder.state(|state| state.unknown_cost_calls) {
            0 => String::new(),
            calls => format!(", counting an estimate for {} of unknown cost", count(calls, "call")),
        };
        let message = format!("The {which} of {} is spent{unknown}.", dollars(budget_usd));
        Ending::new(
            ExitReason::Budget,
            message,
            "Run `hank` to carry on with a new budget, or raise --budget.",
        )
    }

    /// The user may have edited the plan, or anything else, meanwhile.
    pub(super) fn time_has_passed(&mut self) {
        self.checkout.iter_mut().for_each(|lane| lane.outdated = true);
        self.crew.doubt_base();
        (self.tasks.stale, self.wake_at) = (true, Some(Timestamp::MIN));
    }

    /// A suite that needs a database must not be blamed on the agent all night.
    fn try_detected_command(&mut self) -> Result<()> {
        let (run, Some(lane)) = (self.run, &mut self.checkout) else {
            return Ok(());
        };
        let proven = run.recorder.state(|state| state.carry.proven_verify_command.clone());
        let untried = run.settings.verify_command.is_none() && run.verify_command() != proven;
        let Some(workspace) = lane.workspace.as_mut().filter(|_| untried && run.mission.builds()) else {
            return Ok(());
        };
        if let Some(command) = run.verify_command() {
            run.recorder.notice(
                Topic::Info,
                format!("Trying `{command}` before any work, since it has never passed here"),
            )?;
        }
        let marks = Marks {
            worker: lane.number,
            ..Marks::default()
        };
        if let Some(red) = workspace.verify(run, marks)?.as_ref().and_then(|verdict| verdict.red()) {
            let (command, excerpt) = (&red.command, red.failure.excerpt.trim_end().replace('\n', "\n  "));
            let quoted = shlex::try_quote(command)?;
            let message = format!(
                "The detected verify command, `{command}`, fails before any work is done: {}\n  {excerpt}",
                red.failure.headline
            );
            let next = format!(
                "To have the agent fix it, run `hank --verify {quoted}`. To use another, set VERIFY_COMMAND in .hankrc; \
                 to go without, run `hank --verify ''`."
            );
            self.end(Ending::new(ExitReason::Error, message, next));
        }
        Ok(())
    }
}
