//! What the scheduler asks for. Each job and chore is answered by exactly one [`Input`](super::Input).

use crate::model::cost::Purpose;
use crate::model::event::Event;
use crate::model::session::Session;
use crate::model::status_block::StatusBlock;
use crate::model::task::Task;
use crate::model::text::one_line;
use crate::model::work::Work;
use crate::policy::budget::Reservation;

const TITLE_LIMIT: usize = 300;

pub enum Command {
    Work(Box<Job>, Step),
    /// Land these tasks' branches as one batch.
    Land(Vec<Job>),
    Chore(Chore),
    Emit {
        loop_number: u32,
        event: Box<Event>,
    },
}

/// Work that belongs to no one task. One chore runs at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chore {
    ReadBoard,
    /// Find out whether workers can start from the user's branch.
    CheckBase,
    /// Verify the user's checkout as it now stands.
    FinalCheck {
        reviewed: bool,
    },
    AwaitMore,
}

/// Where a task is worked on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    Checkout,
    /// From 1.
    Worktree(u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Attempt {
    #[default]
    First,
    Second,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct JobId(pub(super) u32);

/// A task in hand, as whoever works on it needs to know it.
#[derive(Clone, Debug)]
pub struct Job {
    pub id: JobId,
    /// `None` for open-ended work, planning and the review of a whole run.
    pub task: Option<Task>,
    /// `None` while it waits on its branch.
    pub site: Option<Site>,
    pub attempt: Attempt,
    pub purpose: Purpose,
    pub work: Work,
}

pub enum Step {
    /// Claim the task, bring back earlier work on it, and verify its base.
    TakeUp,
    Call(Box<CallOrder>),
    /// Verify the work, and weigh the claim if there is one.
    Judge(StatusBlock),
    /// Close the task, or offer it to the merge queue.
    HandIn,
    PutAway(Leaving),
}

pub struct CallOrder {
    pub reservation: Reservation,
    pub session: Option<Session>,
    /// What the prompt must say about the last loop.
    pub notes: Vec<String>,
    /// The keys of all the tasks in hand, each of which is to get a message from the user.
    pub in_hand: Vec<String>,
    /// Which review this is, from 1.
    pub review_round: u32,
}

/// Why a task leaves the run's hands without closing.
#[derive(Clone, Debug, PartialEq)]
pub enum Leaving {
    /// A second try may follow, so its source is not told yet.
    AwaitsSecondTry,
    /// It needs a person, for this reason.
    GivenUp(String),
    /// It waits on its branch: the user withdrew it, something is in its way, or it moves to the checkout.
    Waits,
    /// The user ticked it.
    DoneByUser,
    /// hank ends the run, and only work that passes may stay in the checkout.
    RunEnds,
    /// A signal or an error ends the run, and nothing in the checkout is moved.
    RunStopped,
}

impl Site {
    pub fn worker(self) -> u32 {
        match self {
            Self::Checkout => 1,
            Self::Worktree(number) => number,
        }
    }
}

impl Job {
    /// Empty without a task.
    pub fn key(&self) -> &str {
        self.task.as_ref().map_or("", |task| &task.key)
    }

    /// As the records show it; empty without a task.
    pub fn title(&self) -> String {
        self.task.as_ref().map(title_of).unwrap_or_default()
    }

    pub fn issue_number(&self) -> String {
        let issue = self.task.as_ref().and_then(|task| task.issue);
        issue.map(|number| number.to_string()).unwrap_or_default()
    }

    /// 0 in the merge queue.
    pub fn worker(&self) -> u32 {
        self.site.map_or(0, Site::worker)
    }
}

pub fn title_of(task: &Task) -> String {
    one_line(&task.title, TITLE_LIMIT)
}

/// The commands of one step, in order.
#[derive(Default)]
pub(super) struct Commands(pub Vec<Command>);

impl Commands {
    pub fn push(&mut self, command: Command) {
        self.0.push(command);
    }

    pub fn emit(&mut self, event: impl Into<Event>) {
        self.emit_in(0, event);
    }

    pub fn emit_in(&mut self, loop_number: u32, event: impl Into<Event>) {
        let event = Box::new(event.into());
        self.push(Command::Emit { loop_number, event });
    }
}
