//! What starts next: a landing, the next call of a task in hand, or a new task.

use std::time::Duration;

use super::command::{Attempt, CallOrder, Chore, Command, Leaving, Site, Step};
use super::input::{Kept, Mode};
use super::limits::{ASK_AGAIN, Held};
use super::set_aside::{Reason, SetAsideTask};
use super::state::{Pause, State};
use super::task_run::Phase;
use crate::model::cost::Purpose;
use crate::model::ending::Ending;
use crate::model::task::{Task, TaskState};
use crate::model::work::Closing;
use crate::policy::budget::Sharing;
use crate::policy::retry::later;
use crate::policy::roles;

/// After this long the board is read again, so that an idle worker finds a task that was added meanwhile.
const FRESH_FOR: Duration = Duration::from_secs(20);
/// How long the tasks in hand wait for the issues to be read again.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// The user may untick a task to have it done again. A tick that goes more often than that is being wiped.
const MOST_CLOSINGS: u32 = 2;

/// Lets go of the tasks that the user has ticked or withdrawn, and of workers' tasks once the checkout takes over.
pub fn drop_unwanted(state: &mut State) {
    for index in 0..state.runs.len() {
        let run = &state.runs[index];
        if run.phase.is_busy() || run.open_loop.is_some() || run.job.task.is_none() || run.ticked {
            continue;
        }
        let alone = matches!(state.mode, Mode::Alone | Mode::AloneForNow);
        match state.board.find(run.job.key()).map(|task| task.state) {
            Some(TaskState::Open) if run.in_checkout() || !alone => {}
            Some(TaskState::Done) if run.in_checkout() => state.put_away(index, Leaving::DoneByUser),
            _ => state.put_away(index, Leaving::Waits),
        }
    }
}

/// All that is waiting goes as one batch, so that a slow suite does not serialise the run.
pub fn land(state: &mut State) {
    if state.mode != Mode::Workers || state.find_phase(&Phase::Landing).is_some() {
        return;
    }
    let held_for_redo = state.ending.is_none() && state.runs.iter().any(|run| run.redoing);
    let mut batch = Vec::new();
    for run in &mut state.runs {
        if run.phase == Phase::Queued && (run.redoing || !held_for_redo) {
            run.phase = Phase::Landing;
            batch.push(run.job.clone());
        }
    }
    if !batch.is_empty() {
        state.commands.push(Command::Land(batch));
    }
}

/// Starts all the work that can start. The error is the limit that held some of it back.
pub fn work(state: &mut State) -> Result<(), Ending> {
    let mut result = Ok(());
    for index in 0..state.runs.len() {
        result = result.and(call(state, index));
    }
    result?;
    if let Some((purpose, task)) = state.setup.first.take() {
        take_up_first(state, purpose, task);
        return work(state);
    }
    while take_up_returned(state)? || take_up_new(state)? {}
    if state.mode == Mode::Workers && state.is_busy() {
        state.wake_by(later(state.board_read_at, FRESH_FOR).max(later(state.now, ASK_AGAIN)));
    }
    Ok(())
}

/// A source that is slow to answer holds up new tasks, and not for long those in hand.
pub fn go_on_without_board(state: &mut State) {
    let is_remote = state.setup.closing != Closing::Checkbox;
    if !is_remote || state.chore != Some(Chore::ReadBoard) || state.pause != Pause::No {
        return;
    }
    let due = later(state.chore_began_at, LONGEST_WAIT);
    if state.now < due {
        state.wake_by(due);
        return;
    }
    for index in 0..state.runs.len() {
        // A limit ends the run once the board is there.
        let _ = call(state, index);
    }
}

pub fn board_is_old(state: &State) -> bool {
    later(state.board_read_at, FRESH_FOR) <= state.now
}

/// `Ok(false)` means not yet.
pub fn admit(state: &mut State, new_loops: u32) -> Result<bool, Ending> {
    match state.limits.admit(new_loops, state.now, &mut state.commands) {
        Ok(()) => Ok(true),
        Err(Held::Limit(ending)) => Err(ending),
        Err(Held::Until(time)) => {
            state.wake_by(time);
            Ok(false)
        }
    }
}

fn call(state: &mut State, index: usize) -> Result<(), Ending> {
    match state.runs[index].phase {
        Phase::Ready => {}
        Phase::Backoff(until) if until <= state.now => state.runs[index].end_backoff(&mut state.commands),
        Phase::Backoff(until) => {
            state.wake_by(until);
            return Ok(());
        }
        _ => return Ok(()),
    }
    let needs_loop = state.runs[index].open_loop.is_none();
    if !admit(state, needs_loop.into())? {
        return Ok(());
    }
    let sharing = if state.runs[index].in_checkout() {
        Sharing::Alone
    } else {
        Sharing::WithWorkers
    };
    let Some(reservation) = state.limits.budget.reserve(sharing, state.now) else {
        // Another repository of the same hub got there first.
        state.wake_by(later(state.now, ASK_AGAIN));
        return Ok(());
    };
    let in_hand = state.runs.iter().map(|run| run.job.key().to_owned()).collect();
    let run = &mut state.runs[index];
    run.agent = roles::recorded_name(&state.setup.settings, reservation.role);
    if needs_loop {
        // Only the first loop has a session that `--resume` named.
        if !state.setup.settings.session_continuity && state.limits.loops > 0 {
            run.session = None;
        }
        state.limits.loops += 1;
        run.begin_loop(state.limits.loops, state.now, &mut state.commands);
    }
    let order = CallOrder {
        reservation,
        session: run.session.clone(),
        notes: run.notes.clone(),
        in_hand,
        review_round: run.reviews + 1,
    };
    run.start(Phase::Working, Step::Call(Box::new(order)), &mut state.commands);
    Ok(())
}

/// Whether a task may be taken up. It is claimed only if a call could follow.
fn may_take_up(state: &mut State) -> Result<bool, Ending> {
    let promised = state.runs.iter().filter(|run| run.phase == Phase::TakingUp).count();
    admit(state, promised as u32 + 1)
}

/// Conflicted tasks are redone one at a time, each once all that can land has landed.
fn take_up_returned(state: &mut State) -> Result<bool, Ending> {
    let can_land = |phase: &Phase| matches!(phase, Phase::Queued | Phase::Landing);
    let may_redo = !state.runs.iter().any(|run| run.redoing || can_land(&run.phase));
    let conflicted = state.find_phase(&Phase::Conflicted).filter(|_| may_redo);
    let Some(index) = conflicted.or_else(|| state.find_phase(&Phase::Returned)) else {
        return Ok(false);
    };
    let Some(site) = state.free_site(state.runs[index].last_site) else {
        return Ok(false);
    };
    if !may_take_up(state)? {
        return Ok(false);
    }
    state.runs[index].redoing |= conflicted.is_some();
    take_up(state, index, site);
    Ok(true)
}

fn take_up_new(state: &mut State) -> Result<bool, Ending> {
    if state.mode != Mode::Unknown && state.free_site(None).is_none() {
        return Ok(false);
    }
    let first_try = state.ready().first().map(|&task| task.clone());
    let Some(task) = first_try.clone().or_else(|| due_second_try(state)) else {
        check_base_if_needed(state, !state.runs.is_empty());
        return Ok(false);
    };
    let times_closed = state.closed.get(&task.key).copied().unwrap_or_default();
    if state.setup.closing == Closing::Checkbox && times_closed >= MOST_CLOSINGS {
        set_aside_untried(state, task, "it closed twice, but its tick does not stay in the plan");
        return Ok(true);
    }
    if !may_take_up(state)? {
        return Ok(false);
    }
    let Some(site) = state.free_site(None) else {
        check_base_if_needed(state, true);
        return Ok(false);
    };
    let earlier = state.set_aside.take(&task.key);
    let index = state.add_run(Some(task), Purpose::Build);
    if let Some(SetAsideTask { reason, work, .. }) = earlier {
        let run = &mut state.runs[index];
        run.job.attempt = Attempt::Second;
        run.job.work = work;
        run.notes.push(format!(
            "This is the second try at the task. The first was given up because {}. Find another way.",
            reason.text
        ));
    }
    take_up(state, index, site);
    Ok(true)
}

fn check_base_if_needed(state: &mut State, has_work: bool) {
    let in_the_way = |index: usize| state.runs[index].in_checkout() || state.runs[index].phase == Phase::Landing;
    if has_work && state.mode == Mode::Unknown && state.chore.is_none() && !(0..state.runs.len()).any(in_the_way) {
        state.start_chore(Chore::CheckBase);
    }
}

fn due_second_try(state: &State) -> Option<Task> {
    if !state.circumstances_of_run().second_tries_are_made() {
        return None;
    }
    let waiting = state.set_aside.0.iter().filter(|aside| aside.reason.second_try);
    let mut tasks = waiting.filter_map(|aside| state.board.find(&aside.task.key));
    tasks.find(|task| task.state == TaskState::Open).cloned()
}

pub fn set_aside_untried(state: &mut State, task: Task, reason: &str) {
    let aside = SetAsideTask {
        task,
        reason: Reason::new(reason),
        kept: Kept::Nowhere,
        work: Default::default(),
    };
    state.set_aside.take(&aside.task.key);
    state.commands.emit(aside.event());
    state.set_aside.0.push(aside);
}

fn take_up_first(state: &mut State, purpose: Purpose, mut task: Option<Task>) {
    // A dry run looks at the task that a real one would start with. Issues are shown to it all together.
    if purpose == Purpose::DryRun && state.setup.closing == Closing::Checkbox && !state.setup.settings.plan_mode {
        task = state.ready().first().map(|&task| task.clone());
    }
    start_in_checkout(state, task, purpose);
}

/// Only building needs a base.
pub fn start_in_checkout(state: &mut State, task: Option<Task>, purpose: Purpose) {
    let index = state.add_run(task, purpose);
    if purpose == Purpose::Build {
        take_up(state, index, Site::Checkout);
        return;
    }
    let run = &mut state.runs[index];
    run.job.site = Some(Site::Checkout);
    run.reviews = state.finish.reviews;
    if !purpose.is_review() {
        run.session = state.setup.session.take();
    }
}

fn take_up(state: &mut State, index: usize, site: Site) {
    let run = &mut state.runs[index];
    run.job.site = Some(site);
    run.last_site = Some(site);
    if site == Site::Checkout {
        let session = state.setup.session.take();
        run.session = session.filter(|_| run.job.attempt == Attempt::First);
        run.notes.append(&mut state.checkout_notes);
        if state.limits.loops == 0 {
            run.stalls = state.stalls.carried_over();
        }
    }
    if run.session.is_none() {
        run.notes.extend(state.set_aside.note());
    }
    state.finish.gate_passed = false;
    state.finish.source_is_exhausted = false;
    state.finish.check = None;
    run.start(Phase::TakingUp, Step::TakeUp, &mut state.commands);
}
