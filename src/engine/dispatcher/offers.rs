//! Takes a finished task to its close: at once in the checkout or as a pull request, else through the merge queue.

use anyhow::Result;

use super::crew::Base;
use super::{Dispatcher, Report, without_panic};
use crate::engine::attempt::note_error;
use crate::engine::branches::{self, Branches};
use crate::engine::landing::{Fate, Landing};
use crate::engine::lane::{Lane, Seat, title_of};
use crate::model::cost::Purpose;
use crate::model::event::{TaskClosed, TaskLanded, TaskReturned, Topic};
use crate::model::task::Task;
use crate::model::text::{clip, listing};
use crate::policy::circuit_breaker::Observation;
use crate::policy::failure::signature;
use crate::policy::schedule::Order;
use crate::sources::{Closing, Work};

impl Dispatcher<'_, '_> {
    /// Takes up what earlier runs left on branches. Work that was already offered needs no call.
    pub(super) fn adopt_branches(&mut self) -> Result<()> {
        if !self.run.mission.builds() || self.run.switches.pull_requests {
            return Ok(());
        }
        let branches = Branches::of(&self.run.project);
        let (left, mut offered) = branches.list()?;
        self.crew.left_branches = left;
        let tasks = if offered.is_empty() {
            Vec::new()
        } else {
            self.tasks.ready(Order::Serial)
        };
        let tasks = tasks
            .into_iter()
            .filter(|task| offered.remove(&branches::name(&self.run.project, task)));
        for task in tasks.cloned().collect::<Vec<_>>() {
            let seat = self.new_seat(task)?;
            self.crew.offered.extend(seat);
        }
        // The last run may have been killed between ticking a task and deleting its branch.
        for branch in offered.iter().filter(|branch| branches.has_landed(branch)) {
            branches.delete(branch)?;
            self.crew.left_branches.remove(branch);
        }
        Ok(())
    }

    /// The agent has finished the lane's one task, and nothing contradicts it.
    pub(super) fn hand_in(&mut self, lane: &mut Lane, reviewed: bool) -> Result<()> {
        if self.run.switches.review && !reviewed && !self.closes_by_checkbox() {
            lane.seat.purpose = Purpose::Review;
            // A task that came back has been rebased, and the others' work is not its own.
            if let Some(branch) = lane.seat.branch.as_ref().filter(|_| !self.run.switches.pull_requests) {
                lane.seat.base = Branches::of(&self.run.project).fork_point("HEAD", branch);
            }
            return Ok(());
        }
        if lane.worktree.is_some() && self.tasks.source.closing() != Closing::PullRequest {
            let seat = lane.vacate()?;
            seat.branch
                .iter()
                .try_for_each(|branch| Branches::of(&self.run.project).mark_offered(branch))?;
            self.crew.offered.push(seat);
            return Ok(());
        }
        if lane.worktree.is_none() {
            self.check_breaker(lane, &lane.seat.offering_loop.clone())?;
        }
        self.unseat(lane)?
            .map_or(Ok(()), |(task, work)| self.finish(&task, &work))
    }

    fn finish(&mut self, task: &Task, work: &Work) -> Result<()> {
        let files = self
            .tasks
            .source
            .finish(task, work)?
            .into_iter()
            .map(|edit| edit.path)
            .collect::<Vec<_>>();
        self.tasks
            .commit(&files, &format!("Tick \"{}\"", clip(&title_of(task), 60)))?;
        (self.tasks.stale, self.crew.stalls) = (true, 0);
        if !self.tasks.source.is_finished(task) {
            return Ok(());
        }
        self.tasks.closed.insert(task.key.clone());
        self.note_progress(work.loop_number)?;
        self.run.recorder.emit_in(
            work.loop_number,
            TaskClosed {
                task: title_of(task),
                ..TaskClosed::default()
            },
        )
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
    pub(super) fn land(&mut self, offers: Vec<Seat>) {
        if self.crew.is_landing() {
            return;
        }
        self.crew.landing = Some(offers.iter().filter_map(|seat| Some(seat.key()?.to_owned())).collect());
        let mut lane = self.crew.lander.take().unwrap_or_else(|| self.new_lane(0));
        let (run, reports, mut landing) = (
            self.run,
            self.reports.clone(),
            Landing::new(offers, self.crew.target.clone()),
        );
        self.scope.spawn(move || {
            let result = without_panic(|| landing.carry_out(run, &mut lane));
            let _ = reports.send(Report::Landing(lane, Box::new(landing), result));
        });
    }

    pub(super) fn receive_landing(&mut self, lane: Lane, landing: Landing, result: Result<()>) -> Result<()> {
        (self.crew.lander, self.crew.landing) = (Some(lane), None);
        let (fates, red_base) = landing.into_results();
        self.checkout.iter_mut().for_each(|lane| lane.outdated = true);
        let results: Vec<_> = fates
            .into_iter()
            .map(|(seat, fate)| self.meet_fate(seat, fate))
            .collect();
        // A landing that was cut short says nothing of the base.
        results.into_iter().collect::<Result<()>>().and(result)?;
        let Some(red) = red_base else {
            (self.crew.base, self.green, self.crew.checkout_was_green) = (Base::Green, true, false);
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
        self.checkout
            .iter_mut()
            .filter(|_| base == Base::Red)
            .for_each(|lane| lane.seat.notes = vec![red.note()]);
        self.run.recorder.notice(
            Topic::Warning,
            format!("The base fails in a worktree ({}), {advice}.", red.failure.headline),
        )
    }

    fn meet_fate(&mut self, mut seat: Seat, fate: Fate) -> Result<()> {
        let (Some(task), Some(branch)) = (seat.task.clone(), seat.branch.clone()) else {
            return Ok(());
        };
        let (run, number, branches) = (self.run, seat.loop_number(), Branches::of(&self.run.project));
        let target = self.crew.target.clone().or_else(|| branches.head()).unwrap_or_default();
        let (reason, note, error_signature) = match fate {
            Fate::Waiting => {
                self.crew.offered.push(seat);
                return Ok(());
            }
            Fate::Landed(commits) => {
                run.recorder.emit_in(
                    number,
                    TaskLanded {
                        task: title_of(&task),
                        commits: commits.clone(),
                    },
                )?;
                self.finish(
                    &task,
                    &Work {
                        commits,
                        verified: run.verify_command().map(|_| true),
                        ..seat.work
                    },
                )?;
                return branches.delete(&branch);
            }
            // It stays marked as offered, so the next run lands it without a call.
            Fate::Obstructed(reason) => {
                self.tasks.set_aside(
                    &task,
                    &format!("its work is on {branch}, and cannot land: {reason}"),
                    number,
                )?;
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
                note_error(
                    run,
                    number,
                    failure.category,
                    &failure.headline,
                    failure.signature.clone(),
                )?;
                let note = format!(
                    "Your commits did not land. They are now on top of `{target}`, where:\n\n{}",
                    red.note()
                );
                ("verification fails with it".to_owned(), note, failure.signature.clone())
            }
        };
        branches.unmark_offered(&branch)?;
        run.recorder.emit_in(
            number,
            TaskReturned {
                key: String::new(),
                task: title_of(&task),
                branch,
                reason,
            },
        )?;
        let seen = Observation {
            task_closed: false,
            error_signature: Some(error_signature),
            ..seat.offering_loop.clone()
        };
        seat.notes = vec![note];
        // A lane of no worktree's, only to hold the seat while the breaker looks at it.
        let mut holder = self.new_lane(0);
        holder.seat = seat;
        self.check_breaker(&mut holder, &seen)?;
        self.crew
            .returned
            .extend(holder.seat.task.is_some().then_some(holder.seat));
        Ok(())
    }
}
