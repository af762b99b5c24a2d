//! Chooses the work of the lane in the user's checkout, and ends a run that has none.

use anyhow::Result;

use super::{Dispatcher, Pick};
use crate::config::{BreakerSettings, Settings};
use crate::engine::context::Run;
use crate::engine::lane::Lane;
use crate::engine::prompt::main_prompt;
use crate::model::cost::Purpose;
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::ExitSignal;
use crate::model::state::Breaker;
use crate::model::task::Task;
use crate::model::text::{digest, elapsed};
use crate::policy::schedule::Order;
use crate::sources::{Claim, Work};
use crate::system::git::Git;

impl Dispatcher<'_, '_> {
    pub(super) fn pick_for_checkout(&mut self) -> Result<Pick> {
        self.shelve_crew()?;
        let in_hand = self
            .checkout
            .as_ref()
            .and_then(|lane| lane.seat.task.clone())
            .filter(|_| !self.closes_by_checkbox());
        if let Some(task) = in_hand.filter(|task| self.tasks.is_open(&task.key)) {
            return Ok(Pick::Checkout(Some(task)));
        }
        let ready = self.tasks.ready(Order::Serial);
        if let Some(task) = ready.iter().find(|task| !self.crew.has_in_hand(&task.key)) {
            return Ok(Pick::Checkout(Some((*task).clone())));
        }
        // A phase that waits for verification to pass is not blocked, and nor is a task that waits to land.
        let held_up = !ready.is_empty() || !self.green && self.tasks.board.tasks.iter().any(|task| task.held);
        if held_up || self.closes_by_checkbox() && !self.tasks.any_unfinished() {
            return Ok(Pick::Checkout(None));
        }
        self.out_of_tasks()
    }

    /// `None` if another runner has the task.
    pub(super) fn seat_in_checkout(&mut self, task: Option<Task>) -> Result<Option<Lane>> {
        let Some(mut lane) = self.checkout.take() else {
            return Ok(None);
        };
        let seated = self.change_task(&mut lane, task);
        if !matches!(seated, Ok(true)) {
            self.checkout = Some(lane);
            return seated.map(|_| None);
        }
        Ok(Some(lane))
    }

    fn change_task(&mut self, lane: &mut Lane, task: Option<Task>) -> Result<bool> {
        if lane.seat.key() != task.as_ref().map(|task| task.key.as_str()) {
            self.release(lane)?;
            if let Some(task) = &task
                && self.tasks.source.claim(task)? == Claim::Elsewhere
            {
                self.tasks.stale = true;
                return Ok(false);
            }
            if !self.closes_by_checkbox() {
                (lane.seat.base, lane.seat.reviews) = (lane.workspace()?.now.head.clone(), 0);
            }
        }
        lane.seat.task = task;
        Ok(true)
    }

    /// Takes the task out of the lane, with its work so far.
    pub(super) fn unseat(&mut self, lane: &mut Lane) -> Result<Option<(Task, Work)>> {
        if lane.worktree.is_none() {
            let work = std::mem::take(&mut lane.seat.work);
            return Ok(lane.seat.task.take().map(|task| (task, work)));
        }
        let seat = lane.vacate()?;
        self.handed_out.retain(|message| !seat.messages.contains(message));
        Ok(seat.task.map(|task| (task, seat.work)))
    }

    /// Gives up the lane's task unfinished.
    pub(super) fn release(&mut self, lane: &mut Lane) -> Result<()> {
        self.unseat(lane)?
            .map_or(Ok(()), |(task, work)| self.tasks.source.release(&task, &work))
    }

    /// No task can start, and none is in hand.
    pub(super) fn out_of_tasks(&mut self) -> Result<Pick> {
        if let Some(mut lane) = self.checkout.take() {
            let released = self.release(&mut lane);
            self.checkout = Some(lane);
            released?;
        }
        if let Some(limit) = self.limit_on_watching() {
            self.end(limit);
        } else if self.tasks.source.await_more()? {
            self.time_has_passed();
        } else if self.tasks.any_unfinished() {
            self.end(self.tasks.blocked_ending());
        } else if self.loops == 0 && self.tasks.closed.is_empty() {
            self.end(Ending::new(
                ExitReason::NothingToDo,
                "No task is open.",
                self.how_to_add_work(),
            ));
        } else {
            self.end(Ending::new(
                ExitReason::ProjectComplete,
                "No issue is left to work on.",
                READ_THE_REPORT,
            ));
        }
        Ok(Pick::Again)
    }

    /// Ends the run if the gate has already passed for this very plan, prompt, specs, checks and tree.
    pub(super) fn nothing_to_do(&mut self) -> Result<bool> {
        let accepted = self.run.recorder.state(|state| state.carry.accepted.clone());
        let (Some(lane), Some(accepted)) = (&self.checkout, accepted.filter(|_| self.loops == 0)) else {
            return Ok(false);
        };
        let has_messages = self.run.controls.iter().any(|control| !control.messages().is_empty());
        let unsettled = has_messages || self.tasks.any_unfinished() || !lane.workspace()?.ownership.left.is_empty();
        let unchanged = self.closes_by_checkbox()
            && !unsettled
            && (accepted == self.acceptance(lane, true)?
                || accepted == self.acceptance(lane, self.run.switches.review)?);
        if unchanged {
            let message = "Nothing has changed since the work was last found complete.";
            self.end(Ending::new(ExitReason::NothingToDo, message, self.how_to_add_work()));
        }
        Ok(unchanged)
    }

    /// The gate has passed for the whole run. `lane` is the checkout's.
    pub(super) fn complete(&mut self, lane: &mut Lane, reviewed: bool) -> Result<()> {
        if self.run.switches.review && !reviewed {
            (lane.seat.purpose, lane.seat.task) = (Purpose::Review, None);
            return Ok(());
        }
        if lane.outdated {
            lane.prepare(self.run)?;
        }
        self.accepted = Some(self.acceptance(lane, reviewed)?);
        let reason = ExitReason::ProjectComplete;
        self.run.recorder.emit(ExitSignal {
            reason: reason.to_string(),
            number: self.loops,
        })?;
        let message = match self.run.verify_command() {
            Some(command) => format!("The work is done and committed, and `{command}` passes."),
            None => "The work is done and committed. There is no verify command, so hank ran no tests.".to_owned(),
        };
        self.end(Ending::new(reason, message, READ_THE_REPORT));
        Ok(())
    }

    /// A digest of all that the gate's verdict rests on.
    fn acceptance(&self, lane: &Lane, reviewed: bool) -> Result<String> {
        let mut backup = self.run.backup.lock();
        backup.refresh()?;
        let (files, tree) = (backup.fingerprint(), lane.workspace()?.fingerprint);
        let (prompt, checks) = (main_prompt(self.run, Purpose::Build)?, self.run.verify_command());
        Ok(digest(format!(
            "{files} {tree} {reviewed} {checks:?} {:?} {prompt}",
            self.tasks.source.files()
        )))
    }

    /// Has the source bring its own bookkeeping up to date, and commits that.
    pub(super) fn settle(&mut self) -> Result<bool> {
        let files = self
            .tasks
            .source
            .settle(self.green)?
            .into_iter()
            .map(|edit| edit.path)
            .collect::<Vec<_>>();
        let committed = self.tasks.commit(&files, "Update the plan's progress")?;
        self.checkout.iter_mut().for_each(|lane| lane.outdated |= committed);
        Ok(committed)
    }

    fn how_to_add_work(&self) -> &'static str {
        if self.closes_by_checkbox() {
            "Add a task to the plan, or run `hank --goal \"…\"`."
        } else {
            "Label an issue `hank`, or run `hank --watch` to wait for one."
        }
    }
}

const READ_THE_REPORT: &str = "Read what was done with `hank --report`.";

/// A digest of the plan, the settings and `HEAD`. When it changes, an open breaker allows a trial.
pub fn breaker_context(run: &Run) -> String {
    let mut backup = run.backup.lock();
    let _ = backup.refresh();
    let settings = Settings {
        verbose: false,
        ..run.settings.clone()
    };
    digest(format!(
        "{} {settings:?} {:?}",
        backup.fingerprint(),
        Git::new(&run.project.root).resolve("HEAD")
    ))
}

pub fn open_breaker(breaker: &Breaker, limits: &BreakerSettings) -> Ending {
    let next = format!(
        "See why with `hank --report`. hank tries again once the plan, the settings or HEAD have changed, or {} after \
         it opened; `hank --reset-circuit` closes it now.",
        elapsed(limits.cooldown.as_millis() as u64)
    );
    Ending::new(
        ExitReason::CircuitOpen,
        format!("The circuit breaker is open: {}.", breaker.reason),
        next,
    )
}
