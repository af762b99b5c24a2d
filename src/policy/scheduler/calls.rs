//! What follows a call: a retry, judging the work, or acting on a reviewer's answer.

use std::time::Duration;

use super::command::Step;
use super::input::CallReport;
use super::set_aside::Reason;
use super::state::State;
use super::task_run::{Closes, Phase};
use super::{agents, loops};
use crate::model::cost::Purpose;
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::{RetryTriggered, Reviewed, WaitStarted};
use crate::model::text::{count, listing};
use crate::policy::retry::{self, Fault, Response, Situation, later};
use crate::policy::roles;

const REVIEW_ROUNDS: u32 = 2;
/// Calls that a review has to give an answer that can be read.
const REVIEW_TRIES: u32 = 2;
pub const TRY_AGAIN: &str = "Its output is in .hank/logs/. Run the same command to try again.";

pub fn ended(state: &mut State, index: usize, call: CallReport) {
    state.limits.calls_of_unknown_cost += u32::from(call.cost_usd.is_none());
    if call.found_unpriced {
        agents::found_unpriced(state, call.role);
    }
    let run = &mut state.runs[index];
    run.add_call(&call);
    run.phase = Phase::Ready;
    if state.stopped_by.is_some() {
        return;
    }
    if let Some(fault) = call.fault
        && will_retry(state, index, fault, &call)
    {
        return;
    }
    let run = &mut state.runs[index];
    let outage = run.open_loop.as_ref().is_some_and(|open| open.outage);
    let out_of_money = call.fault == Some(Fault::BudgetShare) && call.status.is_none() && call.findings.is_none();
    match run.job.purpose {
        Purpose::Build => run.start(Phase::Working, Step::Judge(run.status.clone()), &mut state.commands),
        // The question stands, and the limits decide whether it is asked again.
        _ if out_of_money => drop(run.end_loop(Closes::Nothing, state.now, &mut state.commands)),
        Purpose::SecondOpinion | Purpose::Review if outage => loops::closed_nothing(state, index),
        Purpose::SecondOpinion => loops::second_opinion_given(state, index, call.findings),
        Purpose::Review => review_given(state, index, call.findings),
        Purpose::Plan | Purpose::Import | Purpose::DryRun => single_loop_ended(state, index, call),
    }
}

fn will_retry(state: &mut State, index: usize, fault: Fault, call: &CallReport) -> bool {
    let response = respond(state, index, fault, call);
    let run = &mut state.runs[index];
    let number = run.loop_number();
    let open = run.open_loop.get_or_insert_default();
    let strategy = match response {
        Response::Conclude => return false,
        Response::Halt(ending) => {
            open.outage = true;
            state.end(ending);
            return false;
        }
        Response::Retry { .. } if fault.spoils_session() => "reset_session",
        Response::Retry { .. } | Response::AwaitReset { .. } => "wait_and_retry",
    };
    let retry = RetryTriggered {
        category: fault
            .category()
            .map(|category| category.to_string())
            .unwrap_or_default(),
        attempt: open.repeats + 1,
        strategy: strategy.to_owned(),
        number,
    };
    state.commands.emit_in(number, retry);
    match response {
        Response::AwaitReset { until } => state.limits.budget.hold_until(until),
        Response::Retry { after } if !after.is_zero() => {
            let until = later(state.now, after);
            run.phase = Phase::Backoff(until);
            let wait = WaitStarted {
                worker: run.job.worker(),
                reason: fault.wait_reason().to_owned(),
                until: Some(until),
            };
            state.commands.emit_in(number, wait);
        }
        _ => {}
    }
    true
}

fn respond(state: &mut State, index: usize, fault: Fault, call: &CallReport) -> Response {
    let settings = &state.setup.settings;
    let situation = Situation {
        agent: roles::title(settings, call.role),
        login_advice: &call.login_advice,
        repeats: state.runs[index].open_loop.as_ref().map_or(0, |open| open.repeats),
        resumed: call.resumed,
        message: call.error.as_ref().map_or("", |error| &error.message),
        wait_on_usage_limit: settings.wait_on_usage_limit || agents::has_fallback(state),
        now: state.now,
    };
    let response = retry::respond(fault, &situation, &settings.retry);
    if agents::give_up_fallback(state, fault, call, &response) {
        return Response::Retry { after: Duration::ZERO };
    }
    if let Response::AwaitReset { .. } = response {
        agents::announce_fallback(state);
    }
    response
}

fn single_loop_ended(state: &mut State, index: usize, call: CallReport) {
    state.runs[index].end_loop(Closes::Nothing, state.now, &mut state.commands);
    state.remove_run(index);
    if call.fault.is_some_and(|fault| fault != Fault::BudgetShare) {
        if state.ending.is_none() {
            let message = format!("The agent did not finish: {}", call.error.unwrap_or_default().message);
            state.end(Ending::new(ExitReason::AgentError, message, TRY_AGAIN));
        }
    } else if let Some(ending) = call.ending {
        state.end(ending);
    }
}

/// `--review` looks at each issue before it closes, and at a plan's work as a whole.
fn review_given(state: &mut State, index: usize, findings: Option<Vec<String>>) {
    let run = &mut state.runs[index];
    run.end_loop(Closes::Nothing, state.now, &mut state.commands);
    let Some(findings) = findings else {
        run.unreadable_reviews += 1;
        if run.unreadable_reviews >= REVIEW_TRIES {
            let message = "The review gave no verdict that could be read, so the work has not passed it.";
            state.end(Ending::new(ExitReason::AgentError, message, TRY_AGAIN));
        }
        return;
    };
    run.reviews += 1;
    run.unreadable_reviews = 0;
    let round = run.reviews;
    let reviewed = Reviewed {
        round,
        findings: findings.clone(),
    };
    state.commands.emit_in(run.loop_number(), reviewed);
    let remaining = format!(
        "{} left after {REVIEW_ROUNDS} rounds of review: {}",
        count(findings.len(), "finding"),
        listing(&findings, 5)
    );
    let out_of_rounds = !findings.is_empty() && round >= REVIEW_ROUNDS;
    if run.job.task.is_none() {
        state.remove_run(index);
        state.finish.reviews = round;
        state.finish.reviewed = findings.is_empty();
        state.finish.check = None;
        if out_of_rounds {
            let next = "They are in the plan. Read them, then run `hank --review`.";
            state.end(Ending::new(ExitReason::Blocked, remaining, next));
        }
        return;
    }
    run.job.purpose = Purpose::Build;
    if findings.is_empty() {
        run.reviews = 0;
        run.start(Phase::Working, Step::HandIn, &mut state.commands);
    } else if out_of_rounds {
        state.put_aside(index, Reason::new(remaining));
    } else {
        run.notes = vec![loops::findings_note(&findings)];
    }
}
