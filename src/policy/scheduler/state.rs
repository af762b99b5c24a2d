//! All that the scheduler knows.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::command::{Chore, Command, Commands, JobId, Leaving, Site, Step};
use super::input::{FinalCheck, Mode};
use super::limits::Limits;
use super::set_aside::{Reason, SetAside};
use super::stalls::{Circumstances, Stalls};
use super::task_run::{Phase, TaskRun};
use crate::config::Settings;
use crate::model::breaker::Breaker;
use crate::model::cost::Purpose;
use crate::model::ending::Ending;
use crate::model::event::TaskSync;
use crate::model::session::Session;
use crate::model::task::{Board, Task};
use crate::model::work::Closing;
use crate::policy::budget::SharedBudget;
use crate::policy::schedule::{self, Order};

/// What a run starts with.
pub struct Setup {
    pub settings: Settings,
    pub closing: Closing,
    pub review: bool,
    pub watch: bool,
    pub budget: Arc<SharedBudget>,
    pub deadline: Option<Timestamp>,
    pub breaker: Breaker,
    /// The project's session, for the checkout.
    pub session: Option<Session>,
    /// What to do in the checkout before any task is handed out: to plan, or to go on with work that is in hand there.
    pub first: Option<(Purpose, Option<Task>)>,
}

pub struct State {
    pub setup: Setup,
    pub now: Timestamp,
    pub board: Arc<Board>,
    /// Something has happened since the board was last asked for.
    pub board_is_stale: bool,
    pub board_read_at: Timestamp,
    pub reported: Option<TaskSync>,
    pub chore: Option<Chore>,
    pub chore_began_at: Timestamp,
    pub mode: Mode,
    /// Every task in hand. A task is here, or in `set_aside`, or only on the board.
    pub runs: Vec<TaskRun>,
    pub set_aside: SetAside,
    /// How often each task has closed in this run.
    pub closed: HashMap<String, u32>,
    pub stalls: Stalls,
    pub limits: Limits,
    /// Between tasks, what the checkout's next prompt must say.
    pub checkout_notes: Vec<String>,
    pub finish: Finish,
    pub pause: Pause,
    pub ending: Option<Ending>,
    /// What has cut all work short.
    pub stopped_by: Option<Ending>,
    pub wake_at: Option<Timestamp>,
    pub commands: Commands,
    jobs_made: u32,
}

/// How far the run has come towards being complete. New work undoes it.
#[derive(Default)]
pub struct Finish {
    /// The last loop in the checkout gave the exit signal.
    pub signalled: bool,
    /// Nothing more is needed of the agent: it passed the exit gate, or hank closed the last task without it.
    pub gate_passed: bool,
    pub source_is_exhausted: bool,
    pub check: Option<FinalCheck>,
    pub reviews: u32,
    pub reviewed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    No,
    /// It takes hold once the loops in flight have ended.
    Asked,
    Holding,
}

impl State {
    pub fn new(setup: Setup) -> Self {
        Self {
            now: Timestamp::MIN,
            board: Arc::default(),
            board_is_stale: true,
            board_read_at: Timestamp::MIN,
            reported: None,
            chore: None,
            chore_began_at: Timestamp::default(),
            mode: match setup.closing {
                Closing::PullRequest => Mode::Workers,
                _ if setup.settings.workers > 1 => Mode::Unknown,
                _ => Mode::Alone,
            },
            runs: Vec::new(),
            set_aside: SetAside::default(),
            closed: HashMap::new(),
            stalls: Stalls::new(setup.settings.breaker.clone(), setup.breaker.clone()),
            limits: Limits::new(&setup.settings, setup.budget.clone(), setup.deadline),
            checkout_notes: Vec::new(),
            finish: Finish::default(),
            pause: Pause::No,
            ending: None,
            stopped_by: None,
            wake_at: None,
            commands: Commands::default(),
            jobs_made: 0,
            setup,
        }
    }

    /// Returns its index in `runs`.
    pub fn add_run(&mut self, task: Option<Task>, purpose: Purpose) -> usize {
        self.jobs_made += 1;
        let mut run = TaskRun::new(JobId(self.jobs_made), task, purpose);
        run.published = self.setup.closing == Closing::PullRequest;
        self.runs.push(run);
        self.runs.len() - 1
    }

    /// The checkout's session and notes go on to its next task.
    pub fn remove_run(&mut self, index: usize) -> TaskRun {
        let mut run = self.runs.remove(index);
        if run.in_checkout() && run.job.purpose == Purpose::Build {
            self.setup.session = run.session.take();
        }
        self.board_is_stale = true;
        run
    }

    pub fn put_away(&mut self, index: usize, leaving: Leaving) {
        self.runs[index].start(Phase::Leaving(None), Step::PutAway(leaving), &mut self.commands);
    }

    pub fn put_aside(&mut self, index: usize, mut reason: Reason) {
        let mut leaving = Leaving::AwaitsSecondTry;
        if !reason.second_try {
            reason.source_knows = self.setup.closing != Closing::Checkbox;
            leaving = Leaving::GivenUp(reason.text.clone());
        }
        self.runs[index].start(Phase::Leaving(Some(reason)), Step::PutAway(leaving), &mut self.commands);
    }

    pub fn start_chore(&mut self, chore: Chore) {
        self.chore = Some(chore);
        self.chore_began_at = self.now;
        self.commands.push(Command::Chore(chore));
    }

    /// The graver of two endings stands, so that the first hides no later error.
    pub fn end(&mut self, ending: Ending) {
        let rank = |ending: &Ending| ending.exit_reason.rank();
        if self.ending.as_ref().is_none_or(|first| rank(first) < rank(&ending)) {
            self.ending = Some(ending);
        }
    }

    pub fn wake_by(&mut self, time: Timestamp) {
        self.wake_at = Some(self.wake_at.map_or(time, |earlier| earlier.min(time)));
    }

    pub fn is_busy(&self) -> bool {
        self.chore.is_some() || self.runs.iter().any(|run| run.phase.is_busy())
    }

    pub fn find_phase(&self, phase: &Phase) -> Option<usize> {
        self.runs.iter().position(|run| run.phase == *phase)
    }

    /// The tasks that could be taken up now, in order.
    pub fn ready(&self) -> Vec<&Task> {
        let order = if self.mode == Mode::Workers {
            Order::Staged
        } else {
            Order::Serial
        };
        let mut ready = schedule::ready(&self.board, order, &self.set_aside.keys());
        ready.retain(|task| self.runs.iter().all(|run| run.job.key() != task.key));
        ready
    }

    /// `preferred` if it is free, or else any that is.
    pub fn free_site(&self, preferred: Option<Site>) -> Option<Site> {
        if self.runs.iter().any(TaskRun::in_checkout) {
            return None;
        }
        match self.mode {
            Mode::Unknown => None,
            Mode::Alone | Mode::AloneForNow => self.runs.is_empty().then_some(Site::Checkout),
            Mode::Workers => {
                let mut sites = preferred
                    .into_iter()
                    .chain((1..=self.setup.settings.workers).map(Site::Worktree));
                sites.find(|&site| self.runs.iter().all(|run| run.job.site != Some(site)))
            }
        }
    }

    pub fn circumstances(&self, run: &TaskRun) -> Circumstances {
        Circumstances {
            has_task: run.job.task.is_some(),
            in_checkout: run.in_checkout(),
            attempt: run.job.attempt,
            another_is_ready: !self.ready().is_empty(),
            another_is_in_hand: self
                .runs
                .iter()
                .any(|other| other.job.id != run.job.id && !matches!(other.phase, Phase::Leaving(_))),
            ..self.circumstances_of_run()
        }
    }

    pub fn circumstances_of_run(&self) -> Circumstances {
        let settings = &self.setup.settings;
        Circumstances {
            closed_any: !self.closed.is_empty(),
            has_retry_settings: settings.retry_model.is_some() || settings.retry_effort.is_some(),
            ..Circumstances::default()
        }
    }
}
