//! How a run comes to its end once no task can start: the final check, a repair, the review, and putting work away.

use super::command::{Chore, Leaving};
use super::input::{FinalCheck, Mode};
use super::start;
use super::state::State;
use super::task_run::{Closes, Phase};
use crate::model::cost::Purpose;
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::ExitSignal;
use crate::model::task::TaskState;
use crate::model::work::Closing;

pub const READ_THE_REPORT: &str = "Read what was done with `hank --report`.";

/// Nothing is in hand, and no task is ready. The error is the limit that holds back what is still to do.
pub fn out_of_tasks(state: &mut State) -> Result<(), Ending> {
    let is_plan = state.setup.closing == Closing::Checkbox;
    if give_up_second_tries(state) {
        return Ok(());
    }
    if !is_plan && !state.finish.source_is_exhausted {
        // There is no point in watching for issues that the run could not work on.
        if let Some(limit) = state.limits.reached(1, state.now).filter(|_| state.setup.watch) {
            return Err(limit);
        }
        state.start_chore(Chore::AwaitMore);
        return Ok(());
    }
    let counts = state.set_aside.counts(&state.board).unwrap_or_default();
    let unfinished = counts.open + counts.blocked > 0;
    let untouched = state.limits.loops == 0 && state.closed.is_empty();
    let phase_waits = counts.blocked == 0 && state.board.in_state(TaskState::Open).any(|task| task.held);
    if state.setup.closing == Closing::PullRequest || untouched && !phase_waits && (unfinished || !is_plan) {
        return end_unchecked(state, unfinished, untouched);
    }
    // With workers the plan speaks for itself, as no agent sees the whole of it.
    let agent_decides = state.mode == Mode::Alone || !state.board.counted || !untouched;
    if is_plan && !unfinished && !state.finish.gate_passed && agent_decides && state.finish.check.is_none() {
        return work_in_checkout(state, Purpose::Build);
    }
    match state.finish.check.clone() {
        None => {
            let reviewed = state.finish.reviewed;
            state.start_chore(Chore::FinalCheck { reviewed });
        }
        Some(FinalCheck::Passes { .. }) if untouched && !state.setup.review => {
            return end_unchecked(state, unfinished, untouched);
        }
        Some(FinalCheck::Fails) if counts.blocked == 0 || !state.closed.is_empty() => {
            return work_in_checkout(state, Purpose::Build);
        }
        Some(FinalCheck::FailsAsBefore) if counts.blocked == 0 => return work_in_checkout(state, Purpose::Build),
        Some(_)
            if is_plan && state.setup.review && !state.finish.reviewed && (!unfinished || !state.closed.is_empty()) =>
        {
            state.finish.gate_passed |= untouched;
            return work_in_checkout(state, Purpose::Review);
        }
        Some(FinalCheck::Passes { ending, .. }) if !unfinished => {
            let signal = ExitSignal {
                reason: ending.exit_reason.to_string(),
                number: state.limits.loops,
            };
            state.commands.emit(signal);
            state.end(ending);
        }
        Some(_) => return end_unchecked(state, unfinished, untouched),
    }
    Ok(())
}

/// For the endings that make no claim about the checkout.
fn end_unchecked(state: &mut State, unfinished: bool, untouched: bool) -> Result<(), Ending> {
    let closing = state.setup.closing;
    let ending = if unfinished {
        state
            .set_aside
            .ending(&state.board, closing, &state.setup.settings.extra_tools)
    } else if untouched {
        Ending::new(ExitReason::NothingToDo, "No task is open.", how_to_add_work(closing))
    } else {
        Ending::new(
            ExitReason::ProjectComplete,
            "No issue is left to work on.",
            READ_THE_REPORT,
        )
    };
    state.end(ending);
    Ok(())
}

pub fn how_to_add_work(closing: Closing) -> &'static str {
    match closing {
        Closing::Checkbox => "Add a task to the plan, or run `hank --goal \"…\"`.",
        _ => "Label an issue `hank`, or run `hank --watch` to wait for one.",
    }
}

fn work_in_checkout(state: &mut State, purpose: Purpose) -> Result<(), Ending> {
    if start::admit(state, 1)? {
        start::start_in_checkout(state, None, purpose);
        start::work(state)?;
    }
    Ok(())
}

/// Tells a source that holds claims of the tasks whose second try will not come. Returns whether there were any.
fn give_up_second_tries(state: &mut State) -> bool {
    if state.setup.closing == Closing::Checkbox {
        return false;
    }
    let waiting: Vec<_> = state
        .set_aside
        .0
        .extract_if(.., |aside| aside.reason.second_try)
        .collect();
    let any = !waiting.is_empty();
    for mut aside in waiting {
        let index = state.add_run(Some(aside.task), Purpose::Build);
        state.runs[index].job.work = aside.work;
        aside.reason.second_try = false;
        state.put_aside(index, aside.reason);
    }
    any
}

/// The run has its ending. Loops in flight finish and what they offer still lands; all else is put away.
pub fn wind_down(state: &mut State) {
    if state.stopped_by.is_none() {
        start::land(state);
    }
    let will_land = state.stopped_by.is_none() && state.find_phase(&Phase::Landing).is_some();
    let leaving = match state.stopped_by.as_ref().map(|ending| ending.exit_reason) {
        Some(ExitReason::Interrupted | ExitReason::Error) => Leaving::RunStopped,
        _ => Leaving::RunEnds,
    };
    for index in (0..state.runs.len()).rev() {
        let run = &mut state.runs[index];
        if run.phase.is_busy() || run.phase == Phase::Queued && will_land {
            continue;
        }
        run.end_backoff(&mut state.commands);
        run.end_loop(Closes::Nothing, state.now, &mut state.commands);
        if run.last_site.is_some() {
            state.put_away(index, leaving.clone());
        } else {
            state.remove_run(index);
        }
    }
    if state.runs.is_empty() {
        give_up_second_tries(state);
    }
}
