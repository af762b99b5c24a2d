//! What follows when a task has been taken up, handed in or put away.

use super::command::{Attempt, Leaving, Step};
use super::input::{Kept, LandingReport, LandingResult, Mode, Setback, TakeUp};
use super::loops;
use super::set_aside::{Reason, SetAsideTask};
use super::state::State;
use super::task_run::Phase;
use crate::model::cost::Purpose;
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::{CompletionRefused, SessionReset, TaskReturned};
use crate::model::status_block::StatusBlock;
use crate::model::task::TaskState;
use crate::model::work::Closing;
use crate::policy::circuit_breaker::Observation;
use crate::policy::exit_gate::{self, Evidence, GateVerdict, reasons};

pub fn taken_up(state: &mut State, index: usize, result: TakeUp) {
    let run = &mut state.runs[index];
    run.phase = Phase::Ready;
    match result {
        TakeUp::Ready(notes) => run.notes.extend(notes),
        TakeUp::Unjudged(notes) => {
            run.notes.extend(notes);
            if state.stopped_by.is_none() {
                run.start(Phase::Working, Step::Judge(StatusBlock::default()), &mut state.commands);
            }
        }
        TakeUp::Elsewhere => drop(state.remove_run(index)),
        TakeUp::Forbidden(denial) => {
            let reason = Reason {
                text: format!("the agent may not run its check, `{}`", denial.input),
                denials: vec![denial],
                ..Reason::default()
            };
            state.put_aside(index, reason);
        }
    }
}

pub fn landing_ended(state: &mut State, report: LandingReport) {
    for run in &mut state.runs {
        if run.phase == Phase::Landing {
            run.phase = Phase::Queued;
        }
    }
    if report.base_fails {
        state.mode = Mode::Unknown;
    }
    for (id, result) in report.results {
        if let Some(index) = state.runs.iter().position(|run| run.job.id == id) {
            handed_in(state, index, result);
        }
    }
}

pub fn handed_in(state: &mut State, index: usize, result: LandingResult) {
    state.board_is_stale = true;
    let run = &mut state.runs[index];
    match result {
        LandingResult::Landed(closed) => landed(state, index, closed),
        LandingResult::Queued => {
            run.phase = Phase::Queued;
            run.job.site = None;
        }
        // Losing a race to land is nobody's failure.
        LandingResult::Conflict(setback) if !run.redoing => {
            run.phase = Phase::Conflicted;
            run.notes.push(setback.note);
        }
        LandingResult::Conflict(setback) => came_back(state, index, setback),
        LandingResult::Failed(setback) => {
            run.redoing = false;
            came_back(state, index, setback);
        }
        LandingResult::Obstructed(why) => {
            let reason = Reason::new(format!("it cannot land: {why}"));
            run.start(
                Phase::Leaving(Some(reason)),
                Step::PutAway(Leaving::Waits),
                &mut state.commands,
            );
        }
        LandingResult::Withdrawn => state.put_away(index, Leaving::Waits),
    }
}

fn came_back(state: &mut State, index: usize, setback: Setback) {
    let run = &mut state.runs[index];
    run.phase = if run.job.site.is_some() {
        Phase::Ready
    } else {
        Phase::Returned
    };
    run.notes.push(setback.note);
    let seen = Observation {
        error_signature: Some(setback.signature),
        ..run.handed_in.clone()
    };
    loops::count_failure(state, index, &seen);
}

fn landed(state: &mut State, index: usize, closed: Vec<String>) {
    let run = &state.runs[index];
    let has_task = run.job.task.is_some();
    if has_task || run.handed_in.progress {
        state.finish.reviewed = false;
    }
    for key in closed {
        state.set_aside.take(&key);
        *state.closed.entry(key).or_default() += 1;
    }
    // The agent can speak for the whole plan only from the checkout, and only if it was called.
    let has_a_say = run.in_checkout() && state.setup.closing == Closing::Checkbox;
    let closed_without_call = has_task && run.job.work.loops == 0;
    state.finish.gate_passed = !has_a_say || closed_without_call || passes_gate(state, index);
    let run = &mut state.runs[index];
    let passes = run.job.work.verified != Some(false);
    if run.in_checkout() {
        state.checkout_notes.append(&mut run.notes);
        if state.mode == Mode::AloneForNow && passes {
            state.mode = Mode::Unknown;
        }
    }
    if has_task || state.finish.gate_passed && has_a_say {
        state.stalls.reset();
    } else if run.job.work.loops > 0 && !(run.handed_in.outage && state.ending.is_some()) {
        let seen = run.handed_in.clone();
        loops::count_failure(state, index, &seen);
    }
    state.remove_run(index);
}

/// Also tells the agent why not, where it gave the signal or should have.
fn passes_gate(state: &mut State, index: usize) -> bool {
    let run = &state.runs[index];
    // The board is from before the task closed.
    let mut open = state.set_aside.in_state(&state.board, TaskState::Open);
    open.retain(|task| {
        let is_part = state.board.is_part_of(task, run.job.key());
        !is_part && !task.is_group && !state.closed.contains_key(&task.key)
    });
    let evidence = Evidence {
        status: run.status.clone(),
        closing_prose: run.closing_prose.clone(),
        signalled_before: state.finish.signalled,
        open_tasks: state.board.counted.then_some(open.len()),
        verified: run.job.work.verified,
    };
    state.finish.signalled = run.status.exit_signal;
    let verdict = exit_gate::judge(&evidence);
    let run = &mut state.runs[index];
    match &verdict {
        GateVerdict::Refuse(vetoes) => {
            let reason = reasons(vetoes);
            run.notes
                .insert(0, format!("You said that all the work is done, but {reason}."));
            state.commands.emit_in(run.loop_number(), CompletionRefused { reason });
        }
        GateVerdict::Continue if evidence.open_tasks == Some(0) && !run.status.exit_signal => {
            let note = "Every task is ticked. If nothing is left, say so with `EXIT_SIGNAL: true`.";
            run.notes.push(note.to_owned());
        }
        GateVerdict::Continue | GateVerdict::Complete => {}
    }
    verdict == GateVerdict::Complete
}

pub fn put_away(state: &mut State, index: usize, kept: Kept) {
    let run = state.remove_run(index);
    if let Kept::Stuck(why) = &kept {
        let message = format!("Work that has not been accepted is still in your checkout, because {why}.");
        let next = "Revert or finish it yourself, then run `hank`.";
        state.end(Ending::new(ExitReason::Blocked, message, next));
    }
    if let (Phase::Leaving(None), Kept::OnBranch { branch, .. }) = (&run.phase, &kept) {
        let returned = TaskReturned {
            task: run.job.title(),
            key: run.job.key().to_owned(),
            branch: branch.clone(),
            reason: why_it_waits(state, run.job.key()).to_owned(),
        };
        state.commands.emit_in(run.loop_number(), returned);
    }
    let had_session = run.in_checkout() && run.job.purpose == Purpose::Build && state.setup.session.is_some();
    let loop_number = run.loop_number();
    let (Phase::Leaving(Some(reason)), Some(task)) = (run.phase, run.job.task) else {
        return;
    };
    if had_session && (run.job.work.loops > 0 || run.job.attempt == Attempt::Second) {
        state.setup.session = None;
        let reason = "a task was set aside".to_owned();
        state.commands.emit(SessionReset { reason });
    }
    let aside = SetAsideTask {
        task,
        reason,
        kept,
        work: run.job.work,
    };
    if run.job.site.is_some() || run.last_site.is_some() {
        state.commands.emit_in(loop_number, aside.event());
    }
    state.set_aside.0.push(aside);
}

fn why_it_waits(state: &State, key: &str) -> &'static str {
    if state.ending.is_some() {
        "the run ended before it was accepted"
    } else if state.board.find(key).is_some_and(|task| task.state == TaskState::Open) {
        "it goes on in your checkout"
    } else {
        "it is no longer an open task"
    }
}

/// A step that did not finish. The run is ending, and puts the task away if it has not tried to yet.
pub fn cut_short(state: &mut State, index: usize) {
    match state.runs[index].phase {
        Phase::Leaving(_) => put_away(state, index, Kept::Nowhere),
        _ => state.runs[index].phase = Phase::Ready,
    }
}
