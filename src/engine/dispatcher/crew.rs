//! Chooses the work of the lanes in worktrees.

use std::collections::HashSet;

use anyhow::Result;
use jiff::Timestamp;

use super::judge::record_breaker;
use super::tasks::FRESH_FOR;
use super::{Dispatcher, Pick, open_breaker};
use crate::engine::attempt::Attempt;
use crate::engine::branches::{self, Branches};
use crate::engine::lane::{Lane, Seat};
use crate::model::ending::ExitReason;
use crate::model::event::Topic;
use crate::model::state::Breaker;
use crate::model::task::Task;
use crate::model::text::{count, listing};
use crate::policy::retry::later;
use crate::policy::schedule::Order;
use crate::sources::{Claim, Closing};
use crate::system::git::worktree::Worktree;

/// Whether the user's branch passes verification in a worktree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Unknown,
    Green,
    Red,
    /// It passes in the checkout but not in a worktree, so workers could land nothing.
    RedInWorktrees,
}

pub struct Crew {
    pub idle: Vec<Lane>,
    lanes_made: u32,
    /// The merge queue's lane, between landings.
    pub lander: Option<Lane>,
    /// The keys of the tasks in the landing that is under way.
    pub landing: Option<Vec<String>>,
    pub offered: Vec<Seat>,
    /// Tasks that wait for a lane to take them up again.
    pub returned: Vec<Seat>,
    /// Task branches that earlier runs left.
    pub left_branches: HashSet<String>,
    pub base: Base,
    pub checkout_was_green: bool,
    /// The branch that work lands on; `None` for a detached `HEAD`.
    pub target: Option<String>,
    /// Tasks that have stalled since the last was finished.
    pub stalls: u32,
}

impl Crew {
    pub fn new(checkout: &Lane) -> Self {
        Self {
            idle: Vec::new(),
            lanes_made: 0,
            lander: None,
            landing: None,
            offered: Vec::new(),
            returned: Vec::new(),
            left_branches: HashSet::new(),
            base: Base::Unknown,
            checkout_was_green: false,
            target: checkout
                .workspace
                .as_ref()
                .and_then(|workspace| workspace.now.branch.clone()),
            stalls: 0,
        }
    }

    pub fn is_landing(&self) -> bool {
        self.landing.is_some()
    }

    pub fn has_in_hand(&self, key: &str) -> bool {
        self.seats().any(|seat| seat.key() == Some(key)) || self.landing.iter().flatten().any(|landing| landing == key)
    }

    pub fn next_retry(&self) -> Option<Timestamp> {
        self.seats().filter_map(|seat| seat.open_loop.as_ref()?.retry_at).min()
    }

    /// A loop in the checkout changes the base, which has to be tried again once that loop passes.
    pub fn note_checkout_loop(&mut self, attempt: &Attempt) {
        self.checkout_was_green = attempt.verified() != Some(false);
        if self.base != Base::RedInWorktrees && attempt.change.anything {
            self.base = if self.checkout_was_green {
                Base::Unknown
            } else {
                Base::Red
            };
        }
    }

    /// The user may have committed since the last landing. An unchanged tree is not verified twice.
    pub fn doubt_base(&mut self) {
        if self.base == Base::Green {
            self.base = Base::Unknown;
        }
    }

    fn seats(&self) -> impl Iterator<Item = &Seat> {
        let seats = self
            .idle
            .iter()
            .map(|lane| &lane.seat)
            .chain(&self.offered)
            .chain(&self.returned);
        seats.filter(|seat| seat.task.is_some())
    }
}

impl Dispatcher<'_, '_> {
    pub(super) fn wants_worktrees(&self) -> bool {
        if self.tasks.source.closing() == Closing::PullRequest {
            return true;
        }
        let left_over = !self.crew.left_branches.is_empty()
            && self
                .tasks
                .ready(Order::Serial)
                .first()
                .is_some_and(|task| self.has_left_branch(task));
        let under_way = self.anything_in_flight() || self.crew.seats().next().is_some();
        let checkout = self.checkout.as_ref().and_then(|lane| lane.workspace.as_ref());
        (self.run.settings.workers > 1 || left_over || under_way)
            && self.tasks.board.counted
            && matches!(self.crew.base, Base::Unknown | Base::Green)
            && checkout.is_some_and(|workspace| workspace.now.head.is_some() && workspace.ownership.left.is_empty())
    }

    fn has_left_branch(&self, task: &Task) -> bool {
        self.crew
            .left_branches
            .contains(&branches::name(&self.run.project, task))
    }

    pub(super) fn pick_for_crew(&mut self) -> Result<Pick> {
        self.drop_withdrawn_tasks()?;
        let now = Timestamp::now();
        let due =
            |seat: &Seat| seat.task.is_some() && seat.open_loop.as_ref().and_then(|open| open.retry_at) <= Some(now);
        // A retry comes first, since the loop limit does not hold it back.
        let going_on = self.crew.idle.iter().enumerate().filter(|(_, lane)| due(&lane.seat));
        if let Some((index, _)) = going_on.min_by_key(|(_, lane)| lane.seat.open_loop.is_none()) {
            return Ok(Pick::Continue(index));
        }
        let next = self.next_task();
        let lands = self.tasks.source.closing() != Closing::PullRequest;
        if lands && self.crew.base == Base::Unknown && (next.is_some() || self.closes_by_checkbox()) {
            self.land(Vec::new());
            return Ok(Pick::Wait(None));
        }
        let lanes_taken = self.busy.len() + self.crew.idle.iter().filter(|lane| lane.seat.task.is_some()).count();
        match next {
            Some(task) if lanes_taken < self.run.settings.workers as usize => Ok(Pick::Begin(task)),
            _ if lanes_taken > 0 || self.crew.is_landing() || !self.crew.offered.is_empty() => {
                let look_again = later(now, FRESH_FOR);
                Ok(Pick::Wait(Some(
                    self.crew.next_retry().map_or(look_again, |retry| retry.min(look_again)),
                )))
            }
            _ if !self.closes_by_checkbox() || self.tasks.any_unfinished() => self.out_of_tasks(),
            _ if self.loops == 0 && self.tasks.closed.is_empty() && !self.run.switches.review => self.out_of_tasks(),
            _ => {
                let Some(mut lane) = self.checkout.take() else {
                    return Ok(Pick::Wait(None));
                };
                let completed = self.complete(&mut lane, false);
                self.checkout = Some(lane);
                completed.map(|()| Pick::Again)
            }
        }
    }

    fn next_task(&self) -> Option<Task> {
        let several = self.run.settings.workers > 1 || self.run.switches.pull_requests;
        let is_free = |task: &&Task| {
            !self.crew.has_in_hand(&task.key) && !self.busy.values().flatten().any(|key| *key == task.key)
        };
        let mut ready = self
            .tasks
            .ready(if several { Order::Staged } else { Order::Serial })
            .into_iter()
            .filter(is_free);
        let fresh = || {
            ready
                .next()
                .filter(|task| several || self.has_left_branch(task))
                .cloned()
        };
        self.crew
            .returned
            .first()
            .and_then(|seat| seat.task.clone())
            .or_else(fresh)
    }

    /// The user may tick or delete a task, or close an issue, while it is in hand. Its branch stays.
    fn drop_withdrawn_tasks(&mut self) -> Result<()> {
        let withdrawn = |this: &Self, seat: &Seat| {
            seat.open_loop.is_none() && seat.key().is_some_and(|key| !this.tasks.is_open(key))
        };
        while let Some(index) = self.crew.idle.iter().position(|lane| withdrawn(self, &lane.seat)) {
            let mut lane = self.crew.idle.remove(index);
            let released = self.release(&mut lane);
            self.crew.idle.push(lane);
            self.crew.doubt_base();
            released?;
        }
        while let Some(index) = self.crew.returned.iter().position(|seat| withdrawn(self, seat)) {
            let Seat { task, work, .. } = self.crew.returned.remove(index);
            self.crew.doubt_base();
            task.map_or(Ok(()), |task| self.tasks.source.release(&task, &work))?;
        }
        Ok(())
    }

    /// `None` if another runner has the task.
    pub(super) fn seat_in_worktree(&mut self, task: Task) -> Result<Option<Lane>> {
        let mut seat = match self.crew.returned.iter().position(|seat| seat.key() == Some(&task.key)) {
            Some(index) => self.crew.returned.remove(index),
            None => match self.new_seat(task)? {
                Some(seat) => seat,
                None => return Ok(None),
            },
        };
        // A session remembers its files by their full paths, so a task goes back to its own worktree if it can.
        let free = self
            .crew
            .idle
            .iter()
            .enumerate()
            .filter(|(_, lane)| lane.seat.task.is_none());
        let mut lane = match free.min_by_key(|(_, lane)| Some(lane.number) != seat.last_lane) {
            Some((index, _)) => self.crew.idle.remove(index),
            None => {
                self.crew.lanes_made += 1;
                self.new_lane(self.crew.lanes_made)
            }
        };
        let moved = seat
            .last_lane
            .replace(lane.number)
            .is_some_and(|last| last != lane.number);
        seat.notes.extend(lane.worktree.iter().filter(|_| moved).map(|worktree| {
            let root = worktree.root.display();
            format!("Your branch is now checked out in {root}. Stay out of the folder that you were in: it is another task's.")
        }));
        lane.seat = seat;
        Ok(Some(lane))
    }

    pub(super) fn new_lane(&self, number: u32) -> Lane {
        let mut worktree = Worktree::named(&self.run.project, &number.to_string(), &self.run.plan_paths);
        worktree.publishes = self.run.switches.pull_requests;
        Lane::in_worktree(number, worktree)
    }

    pub(super) fn new_seat(&mut self, task: Task) -> Result<Option<Seat>> {
        let branches = Branches::of(&self.run.project);
        let (branch, base) = match self.tasks.source.claim(&task)? {
            Claim::Elsewhere => {
                self.tasks.stale = true;
                return Ok(None);
            }
            Claim::OnBranch { name, base } => {
                let base = branches.fork_point(&base, &name);
                (name, base)
            }
            Claim::Ours => {
                let branch = branches::name(&self.run.project, &task);
                (branch.clone(), branches.start(&branch)?)
            }
        };
        let taken_up = "This branch may hold work on the task from an earlier run. Read its log, and go on from there.";
        let notes = (branches.tip(&branch) != base)
            .then(|| taken_up.to_owned())
            .into_iter()
            .collect();
        let breaker = self.trial().unwrap_or_default();
        Ok(Some(Seat {
            task: Some(task),
            branch: Some(branch),
            base,
            notes,
            breaker,
            ..Seat::default()
        }))
    }

    /// The project's breaker, while this run is its trial.
    fn trial(&self) -> Option<Breaker> {
        Some(self.run.recorder.state(|state| state.carry.breaker.clone())).filter(|breaker| breaker.opened_at.is_some())
    }

    /// A worker's progress closes the project's breaker.
    pub(super) fn note_progress(&mut self, number: u32) -> Result<()> {
        if self
            .ending
            .as_ref()
            .is_some_and(|ending| ending.exit_reason == ExitReason::CircuitOpen)
        {
            return Ok(());
        }
        self.checkout
            .iter_mut()
            .for_each(|lane| lane.seat.breaker = Breaker::default());
        record_breaker(self.run, &Breaker::default(), number)
    }

    /// One stalled task is that task's trouble. Several in a row are the run's.
    pub(super) fn note_stall(&mut self, breaker: Breaker) -> Result<()> {
        self.crew.stalls += 1;
        let limits = &self.run.settings.breaker;
        let breaker = match self.crew.stalls {
            _ if self.trial().is_some() => breaker,
            stalls if limits.no_progress > 0 && stalls >= limits.no_progress => Breaker {
                reason: format!("{} in a row stalled", count(stalls, "task")),
                ..breaker
            },
            _ => return Ok(()),
        };
        record_breaker(self.run, &breaker, self.loops)?;
        self.end(open_breaker(&breaker, limits));
        Ok(())
    }

    /// Before the checkout takes over: workers' unfinished tasks wait on their branches.
    pub(super) fn shelve_crew(&mut self) -> Result<()> {
        for lane in self.crew.idle.iter_mut().filter(|lane| lane.seat.task.is_some()) {
            self.crew.returned.push(lane.vacate()?);
        }
        if self.crew.base == Base::RedInWorktrees {
            // They could never land, so the checkout must be free to take their tasks.
            (self.crew.offered, self.crew.returned) = Default::default();
        }
        Ok(())
    }

    /// Removes the worktrees. Work that has not landed stays on its branch.
    pub(super) fn disband_crew(&mut self) -> Result<()> {
        if self.crew.lanes_made == 0 && self.crew.lander.is_none() {
            return Ok(());
        }
        for Seat { task, work, .. } in std::mem::take(&mut self.crew.offered)
            .into_iter()
            .chain(std::mem::take(&mut self.crew.returned))
        {
            task.map_or(Ok(()), |task| self.tasks.source.release(&task, &work))?;
        }
        crate::engine::recovery::clear_worktrees(&self.run.project, &self.run.plan_paths)?;
        let kept = Branches::of(&self.run.project).drop_empty()?;
        if kept.is_empty() {
            return Ok(());
        }
        self.run.recorder.notice(
            Topic::Warning,
            format!("Work that has not landed is kept on {}.", listing(&kept, 10)),
        )
    }
}
