//! What follows a loop that has been judged: handing the work in, a second opinion, another loop, or setting it aside.

use super::command::Step;
use super::input::{Claim, Judgement, LoopError};
use super::set_aside::{Reason, denial_ending, describe_denials};
use super::stalls::Next;
use super::start;
use super::state::State;
use super::task_run::{Closes, OpenLoop, Phase};
use crate::model::cost::Purpose;
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::CompletionRefused;
use crate::model::status_block::Progress;
use crate::model::work::Closing;
use crate::policy::circuit_breaker::{self, Observation};
use crate::policy::exit_gate::{Veto, reasons};
use crate::policy::retry::Fault;

/// Second opinions that may refuse a task before it is set aside.
const MOST_REFUSALS: u32 = 2;

pub fn judged(state: &mut State, index: usize, mut judgement: Judgement) {
    follow_plan(state, index, &mut judgement);
    let run = &mut state.runs[index];
    run.phase = Phase::Ready;
    run.notes.append(&mut judgement.notes);
    run.job.work.verified = judgement.verified;
    run.is_unchanged = judgement.is_unchanged;
    let mut outage = false;
    if let Some(open) = &mut run.open_loop {
        outage = open.outage;
        let notes = notes_on_call(open);
        run.notes.splice(0..0, notes);
        open.verified = judgement.verified;
        // A whole plan has no parts to tick, however long it is.
        let is_whole_plan = run.job.task.as_ref().is_some_and(|task| task.is_whole_plan);
        if (judgement.advanced || is_whole_plan) && open.novel {
            run.stalls.no_task = 0;
        }
        open.error = judgement.error.or(open.error.take());
    }
    if state.stopped_by.is_some() {
        return;
    }
    match judgement.claim {
        Claim::Accepted => accept(state, index),
        // A builder that never had its turn has not made the claim again.
        Claim::Doubted if !(outage && run.refusals > 0) => run.job.purpose = Purpose::SecondOpinion,
        Claim::Refused(vetoes) => {
            refuse(state, index, &vetoes);
            closed_nothing(state, index);
        }
        Claim::Doubted | Claim::NotMade => closed_nothing(state, index),
    }
}

fn follow_plan(state: &mut State, index: usize, judgement: &mut Judgement) {
    state.set_aside.follow_rewording(&judgement.reworded);
    let run = &mut state.runs[index];
    run.ticked = judgement.ticked;
    if let Some(task) = judgement.reworded.remove(run.job.key()) {
        run.job.task = Some(task);
    }
    for (task, reason) in std::mem::take(&mut judgement.marked) {
        let run = &mut state.runs[index];
        if task.key == run.job.key() {
            run.status.status = Progress::Blocked;
            run.status.recommendation = reason;
        } else {
            start::set_aside_untried(state, task, &reason);
        }
    }
}

fn notes_on_call(open: &OpenLoop) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(LoopError { message, .. }) = &open.error {
        notes.push(format!(
            "The last call did not finish ({message}). Look at what it left, and go on from there."
        ));
    } else if !open.has_status && open.fault.is_none() {
        notes.push("Your last turn had no whole HANK_STATUS block.".to_owned());
    }
    if !open.denials.is_empty() {
        let denied = describe_denials(&open.denials);
        notes.push(format!("These are not permitted, so find another way: {denied}."));
    }
    notes
}

fn refuse(state: &mut State, index: usize, vetoes: &[Veto]) {
    let run = &mut state.runs[index];
    let reason = reasons(vetoes);
    let note = match &run.job.task {
        Some(_) => format!("The task is not closed, because {reason}."),
        None => format!("The work is not accepted, because {reason}."),
    };
    run.notes.insert(0, note);
    if run.job.task.is_some() || run.status.exit_signal {
        state.commands.emit_in(run.loop_number(), CompletionRefused { reason });
    }
}

/// No readable answer is no pass.
pub fn second_opinion_given(state: &mut State, index: usize, findings: Option<Vec<String>>) {
    let run = &mut state.runs[index];
    run.job.purpose = Purpose::Build;
    let note = match findings {
        Some(findings) if findings.is_empty() => return accept(state, index),
        Some(findings) => findings_note(&findings),
        None => "The task is not closed: hank has doubts about the work, and a reviewer did not clear them.".to_owned(),
    };
    run.notes.push(note);
    run.refusals += 1;
    if run.refusals < MOST_REFUSALS {
        return closed_nothing(state, index);
    }
    run.end_loop(Closes::Nothing, state.now, &mut state.commands);
    let around = state.circumstances(&state.runs[index]);
    let reason = format!("{MOST_REFUSALS} second opinions refused the work");
    let next = if around.has_task {
        state.stalls.trip(reason, around, state.now)
    } else {
        state.stalls.open(reason, state.now);
        Next::OpenBreaker(None)
    };
    act(state, index, next);
}

pub fn findings_note(findings: &[String]) -> String {
    format!(
        "The work is not accepted. A reviewer found these faults. Put them right, or say BLOCKED if the task cannot \
         be done honestly:\n\n- {}",
        findings.join("\n- ")
    )
}

fn accept(state: &mut State, index: usize) {
    let run = &mut state.runs[index];
    let has_task = run.job.task.is_some();
    // Open-ended work that ends on a denial or with BLOCKED ends the run, whatever it changed.
    if !has_task && stops_short(state, index) {
        return;
    }
    let run = &mut state.runs[index];
    let closes = if has_task && run.in_checkout() {
        Closes::Task
    } else {
        Closes::Nothing
    };
    let ended = run.end_loop(closes, state.now, &mut state.commands);
    run.handed_in = match ended {
        Some(ended) => state.stalls.summarise(&ended, state.board.counted),
        None => Observation::default(),
    };
    if has_task && !run.is_unchanged && state.setup.review && state.setup.closing != Closing::Checkbox {
        run.job.purpose = Purpose::Review;
    } else {
        run.start(Phase::Working, Step::HandIn, &mut state.commands);
    }
}

/// In this order: blocked, a denial, the stall rules.
pub fn closed_nothing(state: &mut State, index: usize) {
    if state.runs[index].open_loop.is_none() || stops_short(state, index) {
        return;
    }
    let run = &mut state.runs[index];
    let Some(ended) = run.end_loop(Closes::Nothing, state.now, &mut state.commands) else {
        return;
    };
    state.board_is_stale = true;
    if run.in_checkout() && !ended.outage {
        state.finish.signalled = run.status.exit_signal;
    }
    // hank itself cut the call, at its share of the budget.
    let was_cut = ended.fault == Some(Fault::BudgetShare) && !ended.novel;
    let ends_the_run = ended.outage && state.ending.is_some();
    if !was_cut && !ends_the_run {
        let seen = state.stalls.summarise(&ended, state.board.counted);
        count_failure(state, index, &seen);
    }
}

/// Ends the loop, and the task or else the run, if the agent is blocked or was denied what it needs.
fn stops_short(state: &mut State, index: usize) -> bool {
    let run = &mut state.runs[index];
    let has_task = run.job.task.is_some();
    let Some(open) = &run.open_loop else { return false };
    let reason = if run.status.status == Progress::Blocked {
        match run.status.recommendation.as_str() {
            "" => Reason::new("the agent gave no reason"),
            reason => Reason::new(reason),
        }
    } else if (has_task || !run.status.exit_signal)
        && state.stalls.is_stopped_by_denials(&mut run.stalls, open, has_task)
    {
        Reason::denied(&open.denials)
    } else {
        return false;
    };
    run.end_loop(Closes::Nothing, state.now, &mut state.commands);
    state.stalls.forget_task();
    if !reason.denials.is_empty() {
        state
            .commands
            .emit_in(run.loop_number(), reason.error(run.loop_number()));
        if !has_task || state.stalls.denials_end_the_run() {
            let message = format!("The run cannot go on: {}.", reason.text);
            state.end(denial_ending(
                message,
                &reason.denials,
                &state.setup.settings.extra_tools,
            ));
        }
    } else if !has_task {
        let message = format!("The agent is blocked: {}", reason.text);
        let next = "Answer with `hank --say \"…\"` or in the specs, then run `hank`.";
        state.end(Ending::new(ExitReason::Blocked, message, next));
    }
    if has_task {
        state.put_aside(index, reason);
    }
    true
}

/// The one place that decides what follows a failure.
pub fn count_failure(state: &mut State, index: usize, seen: &Observation) {
    let around = state.circumstances(&state.runs[index]);
    let next = state
        .stalls
        .after_loop(&mut state.runs[index].stalls, seen, around, state.now);
    act(state, index, next);
}

fn act(state: &mut State, index: usize, next: Next) {
    let reason = match next {
        Next::Again => None,
        Next::SetAside(reason) => Some(reason),
        Next::OpenBreaker(reason) => {
            state.end(circuit_breaker::ending(
                &state.stalls.breaker,
                &state.setup.settings.breaker,
            ));
            reason
        }
    };
    if let Some(reason) = reason {
        state.put_aside(index, reason);
    }
}
