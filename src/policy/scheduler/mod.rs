//! Owns every task's state, and decides what a run does next. It does no I/O and reads no clock.
//!
//! A task is taken up at a site, and called and judged until its work is accepted. It is then handed in, and lands.
//! If it cannot be finished it is put away instead, and the run goes on. One worker in the user's checkout and many in
//! worktrees go through the same phases.
//!
//! - `command` and `input`: all that passes between the scheduler and the engine
//! - `state`, `task_run` and `set_aside`: what it knows
//! - `start`, `calls`, `loops`, `results` and `finish`: what it does, in the order of a task's life
//! - `limits` and `stalls`: whether a call may start, and what a failure leads to

mod agents;
mod calls;
mod command;
mod finish;
mod input;
mod limits;
mod loops;
mod results;
mod set_aside;
mod stalls;
mod start;
mod state;
mod task_run;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use jiff::Timestamp;

pub use self::calls::TRY_AGAIN;
pub use self::command::{Attempt, CallOrder, Chore, Command, Job, Leaving, Site, Step, title_of};
pub use self::finish::{READ_THE_REPORT, how_to_add_work};
pub use self::input::{
    CallReport, ChoreDone, Claim, Done, FinalCheck, Input, Judgement, Kept, LandingReport, LandingResult, LoopError,
    Mode, Setback, TakeUp,
};
pub use self::loops::findings_note;
pub use self::set_aside::{SetAsideTask, allow_hint};
pub use self::state::Setup;
use self::state::{Pause, State};
use crate::model::breaker::Breaker;
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::{Paused, RunEnded, TaskSync, Unpaused};
use crate::model::task::{Board, TaskState};
use crate::model::work::Closing;
use crate::policy::circuit_breaker;

/// How many tasks of each kind the run's last event names.
const TITLES_KEPT: usize = 50;

pub struct Scheduler {
    state: State,
    /// As the journal has it.
    breaker: Breaker,
}

impl Scheduler {
    pub fn new(setup: Setup) -> Self {
        Self {
            breaker: setup.breaker.clone(),
            state: State::new(setup),
        }
    }

    pub fn step(&mut self, input: Input, now: Timestamp) -> Vec<Command> {
        let state = &mut self.state;
        state.now = now;
        state.wake_at = None;
        receive(state, input);
        for event in circuit_breaker::events(&self.breaker, &state.stalls.breaker, state.limits.loops) {
            state.commands.emit_in(state.limits.loops, event);
        }
        self.breaker.clone_from(&state.stalls.breaker);
        if state.ending.is_none() {
            advance(state);
        }
        if state.ending.is_some() {
            state.wake_at = None;
            finish::wind_down(state);
            count_for_the_last_time(state);
        }
        std::mem::take(&mut state.commands.0)
    }

    /// When to send [`Input::Tick`], if nothing else has come by then. It is always after the last step.
    pub fn wake_at(&self) -> Option<Timestamp> {
        self.state.wake_at
    }

    /// The scheduler's share of the run's last event, once nothing is in hand or in flight.
    pub fn outcome(&self) -> Option<RunEnded> {
        let state = &self.state;
        if !state.runs.is_empty() || state.is_busy() {
            return None;
        }
        let mut ending = state.ending.clone()?;
        if ending.exit_reason != ExitReason::PermissionDenied
            && let Some(hint) = allow_hint(&state.set_aside.denials(), &state.setup.settings.extra_tools)
        {
            ending.next += &format!("\nA denied command set a task aside. {hint}");
        }
        let titles = |wanted| {
            let tasks = state.set_aside.in_state(&state.board, wanted);
            tasks.into_iter().take(TITLES_KEPT).map(title_of).collect()
        };
        let accepted = match &state.finish.check {
            Some(FinalCheck::Passes { accepted, .. }) if ending.exit_reason == ExitReason::ProjectComplete => {
                Some(accepted.clone())
            }
            _ => None,
        };
        Some(RunEnded {
            ending,
            open: titles(TaskState::Open),
            optional: titles(TaskState::Optional),
            blocked: titles(TaskState::Blocked),
            set_aside: state
                .set_aside
                .0
                .iter()
                .take(TITLES_KEPT)
                .map(SetAsideTask::event)
                .collect(),
            accepted,
            ..RunEnded::default()
        })
    }
}

fn receive(state: &mut State, input: Input) {
    match input {
        Input::Tick => state.board_is_stale |= start::board_is_old(state),
        Input::Done(id, done) => {
            if let Some(index) = state.runs.iter().position(|run| run.job.id == id) {
                step_done(state, index, done);
            }
        }
        Input::LandingEnded(report) => results::landing_ended(state, report),
        Input::ChoreDone(done) => chore_done(state, done),
        Input::Pause => state.pause = Pause::Asked,
        Input::Unpause => {
            if state.pause == Pause::Holding {
                state.commands.emit(Unpaused {});
            }
            state.pause = Pause::No;
            state.board_is_stale = true;
            state.finish.check = None;
        }
        Input::Retry(key) => {
            state.set_aside.take(&key);
            if let Some(times) = state.closed.get_mut(&key) {
                *times = 0;
            }
            state.board_is_stale = true;
        }
        Input::Stop(ending) => stop(state, ending),
    }
}

fn stop(state: &mut State, ending: Ending) {
    state.stopped_by = Some(ending.clone());
    state.end(ending);
}

fn step_done(state: &mut State, index: usize, done: Done) {
    match done {
        Done::TakenUp(result) => results::taken_up(state, index, result),
        Done::Called(call) => calls::ended(state, index, *call),
        Done::Judged(judgement) => loops::judged(state, index, *judgement),
        Done::HandedIn(result) => results::handed_in(state, index, result),
        Done::PutAway(kept) => results::put_away(state, index, kept),
        Done::CutShort => results::cut_short(state, index),
    }
}

fn chore_done(state: &mut State, done: ChoreDone) {
    state.chore = None;
    match done {
        ChoreDone::Board(board) => follow_board(state, board),
        ChoreDone::Base(mode) => {
            state.mode = mode;
            state.board_is_stale = true;
        }
        ChoreDone::FinalCheck(check) => {
            state.finish.check = Some(check);
            state.board_is_stale = true;
        }
        ChoreDone::MoreTasks => state.board_is_stale = true,
        ChoreDone::NoMoreTasks => state.finish.source_is_exhausted = true,
        ChoreDone::CutShort => {}
    }
}

fn follow_board(state: &mut State, board: Arc<Board>) {
    state.board = board;
    state.board_read_at = state.now;
    // A tick is only a claim until its task closes.
    for run in state.runs.iter().filter(|run| run.ticked) {
        let tasks = &mut Arc::make_mut(&mut state.board).tasks;
        if let Some(task) = tasks.iter_mut().find(|task| task.key == run.job.key()) {
            task.state = TaskState::Open;
        }
    }
    // While this board was being read a task may have been put away, and the board may not say so yet.
    if !state.board_is_stale && !state.runs.iter().any(|run| run.ticked || run.in_checkout()) {
        state.set_aside.follow(&state.board);
    }
}

fn advance(state: &mut State) {
    state.board_is_stale |= state.limits.end_wait(state.now, &mut state.commands);
    let is_working = state.runs.iter().any(|run| run.phase.is_busy());
    if state.pause == Pause::Asked && !is_working {
        state.pause = Pause::Holding;
        state.commands.emit(Paused {});
    }
    // Nothing is decided on a board that may be out of date. The checkout's own loop reads the plan for itself.
    let checkout_is_busy = state.runs.iter().any(|run| run.in_checkout() && run.phase.is_busy());
    if state.board_is_stale && state.chore.is_none() && !checkout_is_busy {
        state.board_is_stale = false;
        state.start_chore(Chore::ReadBoard);
    }
    if state.board_is_stale || state.chore == Some(Chore::ReadBoard) {
        start::go_on_without_board(state);
        return;
    }
    report_counts(state);
    start::drop_unwanted(state);
    start::land(state);
    if state.pause != Pause::No || state.chore.is_some() {
        return;
    }
    let mut result = start::work(state);
    if result.is_ok() && state.runs.is_empty() && !state.is_busy() && state.wake_at.is_none() {
        result = finish::out_of_tasks(state);
    }
    // What is in flight, or will be retried, may yet finish the work.
    let may_go_on = state.is_busy() || state.wake_at.is_some();
    if let Err(limit) = result
        && !may_go_on
    {
        state.end(limit);
    }
}

/// Putting work away changes the plan. Issues are not asked for again, since the network may be why the run ends.
fn count_for_the_last_time(state: &mut State) {
    if !state.runs.is_empty() || state.is_busy() || state.reported.is_none() {
        return;
    }
    if state.board_is_stale && state.setup.closing == Closing::Checkbox {
        state.board_is_stale = false;
        state.start_chore(Chore::ReadBoard);
    } else {
        report_counts(state);
    }
}

fn report_counts(state: &mut State) {
    let tasks = state.set_aside.counts(&state.board);
    let sync = TaskSync {
        source: state.setup.settings.source.to_string(),
        issue_count: tasks.unwrap_or_default().open,
        tasks,
    };
    if state.reported.as_ref() != Some(&sync) {
        state.commands.emit(sync.clone());
        state.reported = Some(sync);
    }
}
