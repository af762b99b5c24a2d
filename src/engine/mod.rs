//! Carries out a run. The [scheduler](crate::policy::scheduler) decides what happens; this does it.
//!
//! - `run`: a run's start and finish, recovery from a kill, and several repositories
//! - `dispatcher`: gives each of the scheduler's commands a thread, and brings back the answer
//! - `worker`: the steps of a task: taking it up, calling the agent, and judging the work
//! - `place`: the user's checkout and the worktrees, which are all that differs between one worker and many
//! - `check`: verification, a task's own checks, and doubts
//! - `land`: closing a task, the merge queue, and setting work aside
//! - `user_work`: saves the user's changes, commits and stash entries, and says what became of them

mod check;
mod console;
mod context;
mod dispatcher;
mod failure;
mod land;
mod place;
mod record;
mod request;
mod retry;
mod run;
mod services;
mod since_base;
mod tasks;
mod user_work;
mod worker;
mod workspace;

pub use self::request::{Mission, Request, Switches};
pub use self::run::{Locked, orchestrate, run};
