//! Carries out the scheduler's commands, each on a thread of its own, and brings the answers back through one inbox.
//! It never waits for anything else, so a stop or a pause is seen at once.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::thread::Scope;
use std::time::Duration;

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use parking_lot::Mutex;

use super::context::Marks;
use super::failure::ending_of;
use super::land::{self, MergeQueue};
use super::place::{Checkout, Place, WorktreePlace};
use super::retry::Retries;
use super::services::Services;
use super::tasks::Edited;
use super::worker::{self, Caller};
use crate::model::event::{RunEnded, Topic};
use crate::policy::ownership::Actor;
use crate::policy::scheduler::{Chore, ChoreDone, Command, Done, Input, Job, Mode, Scheduler, Site, Step};
use crate::system::git::worktree::HOW_TO_COMPLETE;
use crate::system::process::stop::{POLL, Stopped};
use crate::system::project::backup::Backup;
use crate::system::project::control::Control;

/// The scheduler gives a place one job at a time, so nobody waits for these locks.
pub struct Dispatcher<'a> {
    pub services: Services<'a>,
    pub caller: Caller<'a>,
    pub controls: &'a [Control],
    pub backup: &'a Mutex<Backup>,
    pub checkout: Mutex<Checkout<'a>>,
    pub worktrees: Vec<Mutex<WorktreePlace<'a>>>,
    pub queue: Mutex<MergeQueue<'a>>,
    pub retries: Retries,
}

/// What the scheduler has been told of the user's wishes.
#[derive(Default)]
struct Told {
    stop: bool,
    pause: bool,
}

impl Dispatcher<'_> {
    /// Returns once the run has its ending, and nothing is at work.
    pub fn run(&self, mut scheduler: Scheduler) -> RunEnded {
        let (answers, inbox) = channel();
        let mut told = Told::default();
        let mut inputs = vec![Input::Tick];
        std::thread::scope(|scope| {
            loop {
                // A step that was cut short must find the scheduler stopped already.
                for input in self.requests(&mut told).into_iter().chain(inputs.drain(..)) {
                    for command in scheduler.step(input, Timestamp::now()) {
                        self.start(command, scope, &answers);
                    }
                }
                if let Some(outcome) = scheduler.outcome() {
                    return outcome;
                }
                let left = |time| Duration::try_from(Timestamp::now().duration_until(time)).unwrap_or_default();
                inputs.extend(inbox.recv_timeout(scheduler.wake_at().map_or(POLL, |time| left(time).min(POLL))));
                if inputs.is_empty() && scheduler.wake_at().is_some_and(|time| time <= Timestamp::now()) {
                    inputs.push(Input::Tick);
                }
            }
        })
    }

    fn requests(&self, told: &mut Told) -> Vec<Input> {
        let mut inputs = Vec::new();
        if let Some(ending) = self.services.context.stop.ending().filter(|_| !told.stop) {
            told.stop = true;
            inputs.push(Input::Stop(ending.clone()));
        }
        if told.pause != self.controls.iter().any(Control::pause_requested) {
            told.pause = !told.pause;
            inputs.push(if told.pause { Input::Pause } else { Input::Unpause });
        }
        if self.services.context.mission.builds() {
            inputs.extend(self.retries.notice(&self.controls[0]).into_iter().map(Input::Retry));
        }
        inputs
    }

    fn start<'scope>(&'scope self, command: Command, scope: &'scope Scope<'scope, '_>, answers: &Sender<Input>) {
        if let Command::Emit { loop_number, event } = command {
            self.guarded(answers, || self.services.context.recorder.emit_in(loop_number, *event));
            return;
        }
        let answers = answers.clone();
        scope.spawn(move || {
            let answer = match command {
                Command::Work(job, step) => {
                    let done = self.guarded(&answers, || self.work(&job, step));
                    Input::Done(job.id, done.unwrap_or(Done::CutShort))
                }
                Command::Land(jobs) => {
                    self.guarded(&answers, || self.queue.lock().land(&jobs));
                    Input::LandingEnded(self.queue.lock().take_report())
                }
                Command::Chore(chore) => {
                    let done = self.guarded(&answers, || self.do_chore(chore));
                    Input::ChoreDone(done.unwrap_or(ChoreDone::CutShort))
                }
                Command::Emit { .. } => return,
            };
            let _ = answers.send(answer);
        });
    }

    /// An error, or a bug, stops the whole run, but in good order: its cost is recorded and nothing is left running.
    fn guarded<T>(&self, answers: &Sender<Input>, work: impl FnOnce() -> Result<T>) -> Option<T> {
        let result = catch_unwind(AssertUnwindSafe(work));
        let error = match result.unwrap_or_else(|_| Err(anyhow!("hank hit a bug of its own; see above"))) {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        if !error.is::<Stopped>() {
            self.services.context.stop.request(ending_of(&error));
            let _ = answers.send(Input::Stop(ending_of(&error)));
        }
        None
    }

    fn work(&self, job: &Job, step: Step) -> Result<Done> {
        let services = self.services;
        let at = |place: &mut dyn Place, step| worker::carry_out(services, &self.caller, place, job, step);
        match (job.site, step) {
            (Some(Site::Checkout), step) => at(&mut *self.checkout.lock(), step),
            (Some(Site::Worktree(number)), step) => at(&mut *self.worktrees[number as usize - 1].lock(), step),
            (None, Step::PutAway(leaving)) => worker::put_away(services, None, job, &leaving).map(Done::PutAway),
            (None, _) => Err(anyhow!("a task was given work but no place")),
        }
    }

    fn do_chore(&self, chore: Chore) -> Result<ChoreDone> {
        let services = self.services;
        Ok(match chore {
            Chore::ReadBoard => {
                if self.retries.reopen(services)? == Edited::Yes {
                    self.checkout.lock().workspace.mark_outdated();
                }
                ChoreDone::Board(services.tasks.sync()?.board)
            }
            Chore::CheckBase => ChoreDone::Base(self.check_base()?),
            Chore::FinalCheck { reviewed } => {
                let mut checkout = self.checkout.lock();
                let check = land::final_check(services, &mut checkout.workspace, self.backup, reviewed)?;
                ChoreDone::FinalCheck(check)
            }
            Chore::AwaitMore if services.tasks.source().await_more()? => ChoreDone::MoreTasks,
            Chore::AwaitMore => ChoreDone::NoMoreTasks,
        })
    }

    /// Workers need a commit to start from, which passes in a worktree.
    fn check_base(&self) -> Result<Mode> {
        let Services { context, verifier, .. } = self.services;
        let mut checkout = self.checkout.lock();
        let workspace = &mut checkout.workspace;
        workspace.catch_up()?;
        if workspace.now.head.is_none() || !workspace.ownership.left.is_empty() {
            return Ok(Mode::AloneForNow);
        }
        if let Some(why) = self.queue.lock().obstacle()? {
            let message = format!("One worker goes on alone in your checkout, as {why}.");
            context.recorder.notice(Topic::Warning, message)?;
            return Ok(Mode::Alone);
        }
        if context.settings.known_failures {
            // The failures that are known are the user's, and not those of a worktree that lacks something.
            verifier.baseline(workspace, Marks::in_checkout())?;
        }
        let Some(failed) = self.queue.lock().check_base()? else {
            return Ok(Mode::Workers);
        };
        workspace.look(Actor::User)?;
        let (_, failed_here) = verifier.baseline(workspace, Marks::in_checkout())?;
        verifier.refuse_unproven_command(failed_here.as_ref())?;
        let (mode, advice) = match failed_here {
            Some(_) => (
                Mode::AloneForNow,
                "so one worker goes on alone until it passes".to_owned(),
            ),
            None => (
                Mode::Alone,
                format!("but passes in your checkout, so one worker goes on alone. {HOW_TO_COMPLETE}"),
            ),
        };
        let message = format!("The base fails in a worktree ({}), {advice}.", failed.failure.headline);
        context.recorder.notice(Topic::Warning, message)?;
        Ok(mode)
    }
}
