//! What the scheduler is told.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::command::JobId;
use crate::model::ending::Ending;
use crate::model::event::{Commit, PermissionDenied};
use crate::model::session::{Role, Session};
use crate::model::status_block::StatusBlock;
use crate::model::task::{Board, Task};
use crate::policy::exit_gate::Veto;
use crate::policy::retry::Fault;

#[derive(Debug)]
pub enum Input {
    /// The time that the scheduler asked to be woken at has come.
    Tick,
    Done(JobId, Done),
    LandingEnded(LandingReport),
    ChoreDone(ChoreDone),
    Pause,
    Unpause,
    /// The user wants the task with this key tried again.
    Retry(String),
    /// A signal, the time limit or an error cuts all work short.
    Stop(Ending),
}

#[derive(Debug)]
pub enum Done {
    TakenUp(TakeUp),
    Called(Box<CallReport>),
    Judged(Box<Judgement>),
    HandedIn(LandingResult),
    PutAway(Kept),
    /// A stop, or an error that has been reported as one, kept the step from finishing.
    CutShort,
}

#[derive(Debug)]
pub enum ChoreDone {
    Board(Arc<Board>),
    Base(Mode),
    FinalCheck(FinalCheck),
    MoreTasks,
    NoMoreTasks,
    CutShort,
}

/// Where tasks can be worked on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The base has yet to be tried in a worktree.
    Unknown,
    Workers,
    /// In the checkout, until a task closes there on a pass.
    AloneForNow,
    Alone,
}

#[derive(Debug)]
pub enum TakeUp {
    /// With notes for its first prompt.
    Ready(Vec<String>),
    /// An earlier run left work that is to be judged before anybody is called.
    Unjudged(Vec<String>),
    /// Another runner has it.
    Elsewhere,
    /// The agent itself may not run one of its checks.
    Forbidden(PermissionDenied),
}

#[derive(Debug, Default)]
pub struct CallReport {
    pub role: Role,
    /// See [`Situation`](crate::policy::retry::Situation).
    pub login_advice: String,
    /// This call was the first to show that its agent reports no dollars.
    pub found_unpriced: bool,
    /// The session that the next call may resume.
    pub session: Option<Session>,
    pub resumed: bool,
    pub replied: bool,
    pub fault: Option<Fault>,
    /// Words on the fault, and their signature.
    pub error: Option<LoopError>,
    /// `None` if it is not known.
    pub cost_usd: Option<f64>,
    pub output_tokens: u64,
    pub status: Option<StatusBlock>,
    pub closing_prose: String,
    /// A reviewer's answer, if it could be read.
    pub findings: Option<Vec<String>>,
    pub denials: Vec<PermissionDenied>,
    /// It left project content that this run has not seen before.
    pub novel: bool,
    pub commits: Vec<Commit>,
    pub files: BTreeSet<String>,
    /// How a run ends that was only to plan, import or look. `None` if building follows.
    pub ending: Option<Ending>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoopError {
    pub message: String,
    pub signature: String,
}

#[derive(Debug, Default)]
pub struct Judgement {
    pub claim: Claim,
    /// `None` if verification was not consulted.
    pub verified: Option<bool>,
    pub error: Option<LoopError>,
    pub notes: Vec<String>,
    /// The plan has the task ticked, or no longer has it, by the doing of one of its loops.
    pub ticked: bool,
    /// This loop has ticked a part or a step of the task.
    pub advanced: bool,
    /// None of its loops has changed project content.
    pub is_unchanged: bool,
    /// Tasks that the loop marked optional or blocked, with the reason to give.
    pub marked: Vec<(Task, String)>,
    /// Tasks whose titles the loop changed, by their old keys.
    pub reworded: HashMap<String, Task>,
}

/// What became of the agent's claim that its work is done.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Claim {
    #[default]
    NotMade,
    Refused(Vec<Veto>),
    /// It needs a second opinion.
    Doubted,
    Accepted,
}

#[derive(Debug, Default)]
pub struct LandingReport {
    /// A task of the batch that is not here goes on waiting.
    pub results: Vec<(JobId, LandingResult)>,
    pub base_fails: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LandingResult {
    /// With the keys of the tasks that closed: its own, and others that it claimed.
    Landed(Vec<String>),
    /// It waits on its branch for the merge queue.
    Queued,
    Conflict(Setback),
    Failed(Setback),
    /// Something in the user's checkout is in the way.
    Obstructed(String),
    Withdrawn,
}

/// Why work that was handed in came back.
#[derive(Clone, Debug, PartialEq)]
pub struct Setback {
    pub signature: String,
    /// For the next prompt.
    pub note: String,
}

/// Where a task's work is, now that it has been put away.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Kept {
    /// It had done none, or it stays where it was.
    #[default]
    Nowhere,
    OnBranch {
        branch: String,
        base: String,
    },
    /// It could not be taken out of the checkout, for this reason.
    Stuck(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum FinalCheck {
    /// With the ending that says so, and a digest of all that it rests on.
    Passes { ending: Ending, accepted: String },
    /// Every test that passed when the run began still does.
    FailsAsBefore,
    /// It has got worse, or there is no telling.
    Fails,
}
