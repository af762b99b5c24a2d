//! Hands over to the fallback and gives it up, and notices an agent that a budget cannot hold.

use super::input::CallReport;
use super::state::State;
use crate::config::Budget;
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::{Notice, Topic};
use crate::model::session::Role;
use crate::policy::retry::{Fault, Response};
use crate::policy::roles;

pub fn has_fallback(state: &State) -> bool {
    state.limits.budget.own().has_fallback
}

/// Says once for each usage limit, however many workers meet it, that the fallback carries on.
pub fn announce_fallback(state: &mut State) {
    if has_fallback(state) && state.limits.budget.own().usage_limit_ends(state.now).is_none() {
        let name = roles::title(&state.setup.settings, Role::Fallback);
        let message = format!("Claude is at its usage limit, so {name} carries on until the reset.");
        state.commands.emit(Notice::new(Topic::Info, message));
    }
}

/// Trouble with the fallback is no reason to end the night, since Claude will be back. Returns whether it was given up.
pub fn give_up_fallback(state: &mut State, fault: Fault, call: &CallReport, response: &Response) -> bool {
    let cannot_work = match response {
        Response::Halt(_) | Response::AwaitReset { .. } => true,
        Response::Conclude => fault.is_outage() || !call.replied,
        Response::Retry { .. } => false,
    };
    if call.role != Role::Fallback || !cannot_work {
        return false;
    }
    retire_fallback(state, call.error.as_ref().map_or("", |error| &error.message));
    true
}

fn retire_fallback(state: &mut State, reason: &str) {
    if std::mem::take(&mut state.limits.budget.own().has_fallback) {
        let name = roles::title(&state.setup.settings, Role::Fallback);
        let message = format!("The fallback, {name}, makes no more calls in this run: {reason}");
        state.commands.emit(Notice::new(Topic::Warning, message));
    }
}

/// The call has shown that its agent reports no dollars.
pub fn found_unpriced(state: &mut State, role: Role) {
    let reason = format!("{} reports no cost", roles::title(&state.setup.settings, role));
    match (state.setup.settings.budget, role) {
        (Budget::Unlimited, _) => {}
        (Budget::Default, _) => {
            let message = format!("{reason}, so only the limits on loops and time hold it.");
            state.commands.emit(Notice::new(Topic::Warning, message));
        }
        (Budget::Usd(_), Role::Fallback) => retire_fallback(state, "it reports no cost, so the budget cannot hold it"),
        (Budget::Usd(_), Role::Main) => {
            let message = format!("{reason}, so the budget cannot hold it.");
            let next = "Leave out --budget and MAX_COST_USD, and limit the run with --max-loops or --max-time.";
            state.limits.unenforceable = Some(Ending::new(ExitReason::Budget, message, next));
        }
    }
}
