//! Hands work to lanes, and takes back what they did. It alone talks to the task source and decides how the run ends.
//!
//! - `admission`: whether a call may start now
//! - `solo`: what the lane in the user's checkout does next
//! - `crew`: what the lanes in worktrees do next
//! - `judge`: what follows from a finished loop, and `feedback`, what is said of it
//! - `offers`: how a finished task is closed
//! - `one_off`: what follows from planning, a dry run or a review
//! - `tasks`: the board, and the tasks that are set aside

mod admission;
mod crew;
mod feedback;
mod judge;
mod offers;
mod one_off;
mod solo;
mod tasks;

use std::collections::{BTreeMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::Scope;

use anyhow::{Result, anyhow};
use jiff::Timestamp;

use self::admission::Gatekeeping;
use self::crew::Crew;
use self::tasks::Tasks;
use super::Mission;
use super::allowance::Grant;
use super::attempt::Attempt;
use super::context::Run;
use super::landing::Landing;
use super::lane::{Lane, OpenLoop};
use super::lifecycle::Conclusion;
use super::prompt::Assignment;
use crate::model::cost::Purpose;
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::{LoopStarted, WaitEnded};
use crate::model::task::Task;
use crate::policy::schedule::Order;
use crate::sources::{Closing, Source};
use crate::system::process::stop::{POLL, Stopped};
use crate::system::project::control::Message;

pub use self::judge::record_breaker;
pub use self::solo::{breaker_context, open_breaker};

struct Dispatcher<'scope, 'env> {
    run: &'env Run,
    scope: &'scope Scope<'scope, 'env>,
    reports: Sender<Report>,
    tasks: Tasks<'env>,
    /// `None` while it is at work.
    checkout: Option<Lane>,
    crew: Crew,
    /// The lanes at work, with their tasks' keys.
    busy: BTreeMap<u32, Option<String>>,
    gate: Gatekeeping,
    /// When to look for work again. `None` waits for a report.
    wake_at: Option<Timestamp>,
    loops: u32,
    /// Whether the checkout's latest verification passed, or there has been none.
    green: bool,
    /// Messages that a seat holds for its next prompt.
    handed_out: HashSet<Message>,
    ending: Option<Ending>,
    accepted: Option<String>,
}

/// What a thread sends back, with the lane that it borrowed.
enum Report {
    Attempt(Lane, Box<Result<Option<Attempt>>>),
    Landing(Lane, Box<Landing>, Result<()>),
}

enum Pick {
    /// The lane in the checkout, on this task.
    Checkout(Option<Task>),
    /// The idle worktree lane at this index goes on with its seat.
    Continue(usize),
    /// A worktree lane takes up this task.
    Begin(Task),
    /// Nothing can start until a report comes, or until then.
    Wait(Option<Timestamp>),
    /// Something changed: pick again.
    Again,
}

/// Runs loops until the run ends. The lane comes back with the conclusion unless its thread was lost.
pub fn dispatch(run: &Run, source: Box<dyn Source>, checkout: Lane, green: bool) -> (Conclusion, Option<Lane>) {
    std::thread::scope(|scope| {
        let (reports, inbox) = channel();
        let mut dispatcher = Dispatcher {
            run,
            scope,
            reports,
            tasks: Tasks::new(run, source),
            crew: Crew::new(&checkout),
            checkout: Some(checkout),
            busy: BTreeMap::new(),
            gate: Gatekeeping::default(),
            wake_at: Some(Timestamp::MIN),
            loops: 0,
            green,
            handed_out: HashSet::new(),
            ending: None,
            accepted: None,
        };
        dispatcher.drive(&inbox);
        dispatcher.wind_down()
    })
}

impl Dispatcher<'_, '_> {
    fn drive(&mut self, inbox: &Receiver<Report>) {
        self.guarded(Self::begin);
        loop {
            self.guarded(Self::advance);
            if self.ending.is_some() && !self.anything_in_flight() {
                return;
            }
            if let Ok(report) = inbox.recv_timeout(POLL) {
                self.wake_at = Some(Timestamp::MIN);
                self.guarded(|this| this.receive(report));
            }
        }
    }

    fn begin(&mut self) -> Result<()> {
        if self.run.mission.builds() {
            self.settle()?;
        }
        self.tasks.sync()?;
        // A dry run looks at the task that a real one would start with. Issues are shown to it all together.
        if self.run.mission == Mission::DryRun && !self.run.settings.plan_mode && self.closes_by_checkbox() {
            let first = self.tasks.ready(Order::Serial).first().copied().cloned();
            self.checkout
                .iter_mut()
                .for_each(|lane| lane.seat.task.clone_from(&first));
        }
        self.adopt_branches()
    }

    fn advance(&mut self) -> Result<()> {
        self.run.stop.check()?;
        self.start_landing();
        while self.ending.is_none() && !self.hold_for_pause()? && self.wake_at.is_some_and(|at| at <= Timestamp::now())
        {
            match self.pick()? {
                Pick::Wait(until) => self.wake_at = until,
                Pick::Again => self.start_landing(),
                pick => self.admit(pick)?,
            }
        }
        Ok(())
    }

    fn pick(&mut self) -> Result<Pick> {
        let Some(Lane { seat, .. }) = &self.checkout else {
            return Ok(Pick::Wait(None));
        };
        if seat.open_loop.is_some() || seat.purpose != Purpose::Build {
            let not_yet = seat
                .open_loop
                .as_ref()
                .and_then(|open| open.retry_at)
                .filter(|&at| at > Timestamp::now());
            return Ok(not_yet.map_or_else(|| Pick::Checkout(seat.task.clone()), |at| Pick::Wait(Some(at))));
        }
        self.tasks.sync_if_stale()?;
        match self.wants_worktrees() {
            _ if self.nothing_to_do()? => Ok(Pick::Again),
            true => self.pick_for_crew(),
            false if self.anything_in_flight() => Ok(Pick::Wait(None)),
            false => self.pick_for_checkout(),
        }
    }

    /// Starts the lane's next call, and its next loop unless one is open.
    fn start(&mut self, mut lane: Lane, grant: Grant) -> Result<()> {
        let assignment = match self.open_loop(&mut lane) {
            Ok(assignment) => assignment,
            Err(error) => {
                self.put_back(lane);
                return Err(error);
            }
        };
        self.busy.insert(lane.number, lane.seat.key().map(str::to_owned));
        let (run, reports) = (self.run, self.reports.clone());
        self.scope.spawn(move || {
            let attempt = without_panic(|| lane.attempt(run, &assignment, grant));
            let _ = reports.send(Report::Attempt(lane, Box::new(attempt)));
        });
        Ok(())
    }

    fn open_loop(&mut self, lane: &mut Lane) -> Result<Assignment> {
        let (run, worker, seat) = (self.run, lane.number, &mut lane.seat);
        let assignment = self.tasks.assignment(seat.task.as_ref())?;
        if matches!(seat.purpose, Purpose::Build | Purpose::Plan) {
            let messages = run.controls.iter().flat_map(|control| control.messages());
            seat.messages
                .extend(messages.filter(|message| self.handed_out.insert(message.clone())));
        }
        match &mut seat.open_loop {
            Some(open) => open
                .retry_at
                .take()
                .map_or(Ok(()), |_| run.recorder.emit(WaitEnded { worker }))?,
            None => {
                // Only the first loop has a session that `--resume` named.
                seat.session
                    .take_if(|_| !run.settings.session_continuity && self.loops > 0);
                self.loops += 1;
                let (task, issue_number, purpose) = (seat.title(), seat.issue_number(), seat.purpose);
                run.recorder.emit_in(
                    self.loops,
                    LoopStarted {
                        number: self.loops,
                        worker,
                        task,
                        issue_number,
                        purpose,
                        ..Default::default()
                    },
                )?;
                seat.open_loop = Some(OpenLoop::new(self.loops));
            }
        }
        Ok(assignment)
    }

    fn receive(&mut self, report: Report) -> Result<()> {
        match report {
            Report::Attempt(mut lane, attempt) => {
                self.busy.remove(&lane.number);
                let judged =
                    attempt.and_then(|attempt| attempt.map_or(Ok(()), |attempt| self.judge(&mut lane, attempt)));
                self.put_back(lane);
                judged
            }
            Report::Landing(lane, landing, result) => self.receive_landing(lane, *landing, result),
        }
    }

    fn put_back(&mut self, lane: Lane) {
        match lane.worktree {
            Some(_) => self.crew.idle.push(lane),
            None => self.checkout = Some(lane),
        }
    }

    fn anything_in_flight(&self) -> bool {
        !self.busy.is_empty() || self.crew.is_landing()
    }

    /// The first ending stands. Lanes that are at work finish their loops, and what they offer still lands.
    fn end(&mut self, ending: Ending) {
        self.ending.get_or_insert(ending);
    }

    /// An error ends the run at once, but in good order.
    fn guarded(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) {
        let Err(error) = step(self) else { return };
        if !error.is::<Stopped>() {
            self.run.stop.request(failure(&error));
        }
        self.end(self.run.stop.ending().cloned().unwrap_or_else(|| failure(&error)));
    }

    /// Accounts for the loops that were still open, and lets go of every task in hand.
    fn wind_down(mut self) -> (Conclusion, Option<Lane>) {
        let lanes: Vec<_> = self
            .checkout
            .take()
            .into_iter()
            .chain(self.crew.idle.drain(..))
            .collect();
        for mut lane in lanes {
            if lane.seat.open_loop.is_some() {
                self.guarded(|this| {
                    let attempt = lane.conclude(
                        this.run,
                        Attempt {
                            cut_short: true,
                            ..Attempt::default()
                        },
                    )?;
                    this.judge(&mut lane, attempt)
                });
            }
            self.guarded(|this| this.release(&mut lane));
            self.put_back(lane);
        }
        self.guarded(Self::disband_crew);
        let (open, optional, blocked) = self.tasks.left();
        let context = self.run.mission.builds().then(|| breaker_context(self.run));
        let ending = self.ending.unwrap_or_default();
        (
            Conclusion {
                ending,
                open,
                optional,
                blocked,
                context,
                accepted: self.accepted,
            },
            self.checkout,
        )
    }

    fn closes_by_checkbox(&self) -> bool {
        self.tasks.source.closing() == Closing::Checkbox
    }
}

pub fn failure(error: &anyhow::Error) -> Ending {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<std::io::Error>());
    let disk_is_full = causes.any(|cause| cause.kind() == std::io::ErrorKind::StorageFull);
    let remedy = if disk_is_full {
        "The disk is full. Free some space"
    } else {
        "Put that right"
    };
    Ending::new(
        ExitReason::Error,
        format!("{error:#}"),
        format!("{remedy}, then run `hank`."),
    )
}

/// A bug in one thread must still end the run with its cost recorded and nothing left running.
fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(anyhow!("hank hit a bug of its own; see above")))
}
