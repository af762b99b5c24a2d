//! Chooses the work of the lanes in worktrees, and takes what they finish through the merge queue.

use std::collections::HashSet;

use anyhow::Result;
use jiff::Timestamp;

use super::judge::record_breaker;
use super::{Dispatcher, Pick, Report, open_breaker, without_panic};
use crate::engine::attempt::{Attempt, note_error};
use crate::engine::branches::{self, Branches};
use crate::engine::landing::{Fate, Landing};
use crate::engine::lane::{Lane, Seat, title_of};
use crate::model::cost::Purpose;
use crate::model::event::{TaskClosed, TaskLanded, TaskReturned, Topic};
use crate::model::state::Breaker;
use crate::model::task::Task;
use crate::model::text::{count, listing};
use crate::policy::circuit_breaker::Observation;
use crate::policy::failure::signature;
use crate::policy::schedule::Order;
use crate::sources::{Claim, Closing, Work};
use crate::system::git::worktree::Worktree;

/// Whether the user's branch passes verification in a worktree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Base {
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
    lander: Option<Lane>,
    /// The keys of the tasks in the landing that is under way.
    landing: Option<Vec<String>>,
    offered: Vec<Seat>,
    /// Tasks that wait for a lane to take them up again.
    returned: Vec<Seat>,
    /// Task branches that earlier runs left.
    left_branches: HashSet<String>,
    base: Base,
    checkout_was_green: bool,
    /// The branch that work lands on; `None` for a detached `HEAD`.
    target: Option<String>,
    /// Tasks that have stalled since the last was finished.
    stalls: u32,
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
            target: checkout.workspace.as_ref().and_then(|workspace| workspace.now.branch.clone()),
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
            self.base = if self.checkout_was_green { Base::Unknown } else { Base::Red };
        }
    }

    fn seats(&self) -> impl Iterator<Item = &Seat> {
        let seats = self.idle.iter().map(|lane| &lane.seat).chain(&self.offered).chain(&self.returned);
        seats.filter(|seat| seat.task.is_some())
    }
}

impl Dispatcher<'_, '_> {
    pub(super) fn wants_worktrees(&self) -> bool {
        if self.tasks.source.closing() == Closing::PullRequest {
            return true;
        }
        let left_over = !self.crew.left_branches.is_empty()
            && self.tasks.ready(Order::Serial).first().is_some_and(|task| self.has_left_branch(task));
        let under_way = self.anything_in_flight() || self.crew.seats().next().is_some();
        let checkout = self.checkout.as_ref().and_then(|lane| lane.workspace.as_ref());
        (self.run.settings.workers > 1 || left_over || under_way)
            && self.tasks.board.counted
            && matches!(self.crew.base, Base::Unknown | Base::Green)
            && checkout.is_some_and(|workspace| workspace.now.head.is_some() && workspace.ownership.left.is_empty())
    }

    fn has_left_branch(&self, task: &Task) -> bool {
        self.crew.left_branches.contains(&branches::name(&self.run.project, task))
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
                Ok(Pick::Wait(self.crew.next_retry()))
            }
            _ if !self.closes_by_checkbox() || self.tasks.any_unfinished() => self.out_of_tasks(),
            _ if self.loops == 0 && self.tasks.closed.is_empty() && !self.run.switches.review => self.out_of_tasks(),
            _ => {
                let Some(mut lane) = self.checkout.take() else { return Ok(Pick::Wait(None)) };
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
        let mut ready =
            self.tasks.ready(if several { Order::Staged } else { Order::Serial }).into_iter().filter(is_free);
        let fresh = || ready.next().filter(|task| several || self.has_left_branch(task)).cloned();
        self.crew.returned.first().and_then(|seat| seat.task.clone()).or_else(fresh)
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
            released?;
        }
        while let Some(index) = self.crew.returned.iter().position(|seat| withdrawn(self, seat)) {
            let Seat { task, work, .. } = self.crew.returned.remove(index);
            task.map_or(Ok(()), |task| self.tasks.source.release(&task, &work))?;
        }
        Ok(())
    }

    /// `None` if another runner has the task.
    pub(super) fn seat_in_worktree(&mut self, task: Task) -> Result<Option<Lane>> {
        let seat = match self.crew.returned.iter().position(|seat| seat.key() == Some(&task.key)) {
            Some(index) => self.crew.returned.remove(index),
            None => match self.new_seat(task)? {
                Some(seat) => seat,
                None => return Ok(None),
            },
        };
        let mut lane = match self.crew.idle.iter().position(|lane| lane.seat.task.is_none()) {
            Some(index) => self.crew.idle.remove(index),
            None => {
                self.crew.lanes_made += 1;
                self.new_lane(self.crew.lanes_made)
            }
        };
        lane.seat = seat;
        Ok(Some(lane))
    }

    fn new_lane(&self, number: u32) -> Lane {
        Lane::in_worktree(number, Worktree::named(&self.run.project, &number.to_string(), &self.run.plan_paths))
    }

    fn new_seat(&mut self, task: Task) -> Result<Option<Seat>> {
        let branches = Branches::of(&self.run.project);
        let (branch, base) = match self.tasks.source.claim(&task)? {
            Claim::Elsewhere => {
                self.tasks.stale = true;
                return Ok(None);
            }
            Claim::OnBranch(branch) => (branch.clone(), branches.fork_point(&branch)),
            Claim::Ours => {
                let branch = branches::name(&self.run.project, &task);
                (branch.clone(), branches.start(&branch)?)
            }
        };
        let taken_up = "This branch may hold work on the task from an earlier run. Read its log, and go on from there.";
        let notes = self.crew.left_branches.contains(&branch).then(|| taken_up.to_owned()).into_iter().collect();
        Ok(Some(Seat { task: Some(task), branch: Some(branch), base, notes, ..Seat::default() }))
    }

    /// Takes up what earlier runs left on branches. Work that was already offered needs no call.
    pub(super) fn adopt_branches(&mut self) -> Result<()> {
        if !self.run.mission.builds() || self.run.switches.pull_requests {
            return Ok(());
        }
        let (left, offered) = Branches::of(&self.run.project).list()?;
        self.crew.left_branches = left;
        let tasks = if offered.is_empty() { Vec::new() } else { self.tasks.ready(Order::Serial) };
        let tasks = tasks.into_iter().filter(|task| offered.contains(&branches::name(&self.run.project, task)));
        for task in tasks.cloned().collect::<Vec<_>>() {
            let seat = self.new_seat(task)?;
            self.crew.offered.extend(seat);
        }
        Ok(())
    }

    /// The agent has finished the lane's one task, and nothing contradicts it.
    pub(super) fn hand_in(&mut self, lane: &mut Lane, reviewed: bool) -> Result<()> {
        if self.run.switches.review && !reviewed && !self.closes_by_checkbox() {
            lane.seat.purpose = Purpose::Review;
            return Ok(());
        }
        if lane.worktree.is_some() && self.tasks.source.closing() != Closing::PullRequest {
            let seat = lane.vacate()?;
            seat.branch.iter().try_for_each(|branch| Branches::of(&self.run.project).mark_offered(branch))?;
            self.crew.offered.push(seat);
            return Ok(());
        }
        if lane.worktree.is_none() {
            self.check_breaker(lane, &lane.seat.offering_loop.clone())?;
        }
        self.unseat(lane)?.map_or(Ok(()), |(task, work)| self.finish(&task, &work))
    }

    fn finish(&mut self, task: &Task, work: &Work) -> Result<()> {
        let files = self.tasks.source.finish(task, work)?;
        self.tasks.commit(&files, &format!("Tick \"{}\"", crate::model::text::clip(&title_of(task), 60)))?;
        self.tasks.closed.insert(task.key.clone());
        (self.tasks.stale, self.crew.stalls) = (true, 0);
        self.run.recorder.emit_in(work.loop_number, TaskClosed { task: title_of(task), removed: false })
    }

    /// One stalled task is that task's trouble. Several in a row are the run's.
    pub(super) fn note_stall(&mut self, breaker: Breaker) -> Result<()> {
        self.crew.stalls += 1;
        let limits = &self.run.settings.breaker;
        if limits.no_progress > 0 && self.crew.stalls >= limits.no_progress {
            let breaker =
                Breaker { reason: format!("{} in a row stalled", count(self.crew.stalls, "task")), ..breaker };
            record_breaker(self.run, &breaker, self.loops)?;
            self.end(open_breaker(&breaker, limits));
        }
        Ok(())
    }

    /// Everything that is waiting goes as one batch, so a slow test suite does not serialise the run.
    pub(super) fn start_landing(&mut self) {
        let can_land = matches!(self.crew.base, Base::Unknown | Base::Green) && self.checkout.is_some();
        if can_land && !self.crew.is_landing() && !self.crew.offered.is_empty() && self.run.stop.ending().is_none() {
            let offers = std::mem::take(&mut self.crew.offered);
            self.land(offers);
        }
    }

    /// With no offers, this only finds out whether the base passes.
    fn land(&mut self, offers: Vec<Seat>) {
        if self.crew.is_landing() {
            return;
        }
        self.crew.landing = Some(offers.iter().filter_map(|seat| Some(seat.key()?.to_owned())).collect());
        let mut lane = self.crew.lander.take().unwrap_or_else(|| self.new_lane(0));
        let (run, reports, mut landing) =
            (self.run, self.reports.clone(), Landing::new(offers, self.crew.target.clone()));
        self.scope.spawn(move || {
            let result = without_panic(|| landing.carry_out(run, &mut lane));
            let _ = reports.send(Report::Landing(lane, Box::new(landing), result));
        });
    }

    pub(super) fn receive_landing(&mut self, lane: Lane, landing: Landing) -> Result<()> {
        (self.crew.lander, self.crew.landing) = (Some(lane), None);
        let (fates, red_base) = landing.into_results();
        self.checkout.iter_mut().for_each(|lane| lane.outdated = true);
        let results: Vec<_> = fates.into_iter().map(|(seat, fate)| self.meet_fate(seat, fate)).collect();
        results.into_iter().collect::<Result<()>>()?;
        let Some(red) = red_base else {
            (self.crew.base, self.green) = (Base::Green, true);
            return self.settle().map(drop);
        };
        let (base, advice) = match self.crew.checkout_was_green {
            true => (
                Base::RedInWorktrees,
                "but passes in your checkout; WORKTREE_SETUP_COMMAND can prepare a worktree. One worker goes on alone",
            ),
            false => (Base::Red, "so one worker goes on alone until it passes"),
        };
        (self.crew.base, self.green) = (base, self.crew.checkout_was_green);
        self.checkout.iter_mut().filter(|_| base == Base::Red).for_each(|lane| lane.seat.notes = vec![red.note()]);
        self.run
            .recorder
            .notice(Topic::Warning, format!("The base fails in a worktree ({}), {advice}.", red.failure.headline))
    }

    fn meet_fate(&mut self, mut seat: Seat, fate: Fate) -> Result<()> {
        let (Some(task), Some(branch)) = (seat.task.clone(), seat.branch.clone()) else { return Ok(()) };
        let (run, number, branches) = (self.run, seat.loop_number(), Branches::of(&self.run.project));
        let target = self.crew.target.clone().or_else(|| branches.head()).unwrap_or_default();
        let (reason, note, error_signature) = match fate {
            Fate::Waiting => {
                self.crew.offered.push(seat);
                return Ok(());
            }
            Fate::Landed(commits) => {
                run.recorder.emit_in(number, TaskLanded { task: title_of(&task), commits: commits.clone() })?;
                self.finish(&task, &Work { commits, verified: run.verify_command().map(|_| true), ..seat.work })?;
                return branches.delete(&branch);
            }
            // It stays marked as offered, so the next run lands it without a call.
            Fate::Obstructed(reason) => {
                self.tasks.set_aside(&task, &format!("its work is on {branch}, and cannot land: {reason}"), number)?;
                return self.tasks.source.release(&task, &seat.work);
            }
            Fate::Conflict(paths) => {
                let reason = format!("it conflicts with `{target}` in {}", listing(&paths, 10));
                let note = format!(
                    "Your commits did not land, as {reason}. Run `git rebase --autostash {target}`, resolve the conflicts so \
                     that both sides' work survives, and offer the task again."
                );
                (reason.clone(), note, signature(&reason))
            }
            Fate::Red(red) => {
                let failure = &red.failure;
                note_error(run, number, failure.category, &failure.headline, failure.signature.clone())?;
                let note =
                    format!("Your commits did not land. They are now on top of `{target}`, where:\n\n{}", red.note());
                ("verification fails with it".to_owned(), note, failure.signature.clone())
            }
        };
        branches.unmark_offered(&branch)?;
        run.recorder.emit_in(number, TaskReturned { task: title_of(&task), branch, reason })?;
        let seen =
            Observation { task_closed: false, error_signature: Some(error_signature), ..seat.offering_loop.clone() };
        seat.notes = vec![note];
        // A lane of no worktree's, only to hold the seat while the breaker looks at it.
        let mut holder = self.new_lane(0);
        holder.seat = seat;
        self.check_breaker(&mut holder, &seen)?;
        self.crew.returned.extend(holder.seat.task.is_some().then_some(holder.seat));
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
        for Seat { task, work, .. } in
            std::mem::take(&mut self.crew.offered).into_iter().chain(std::mem::take(&mut self.crew.returned))
        {
            task.map_or(Ok(()), |task| self.tasks.source.release(&task, &work))?;
        }
        crate::engine::recovery::clear_worktrees(&self.run.project, &self.run.plan_paths)?;
        let kept = Branches::of(&self.run.project).drop_empty()?;
        if kept.is_empty() {
            return Ok(());
        }
        self.run.recorder.notice(Topic::Warning, format!("Work that has not landed is kept on {}.", listing(&kept, 10)))
    }
}
