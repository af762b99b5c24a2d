//! What every place can do.

use std::collections::HashMap;

use anyhow::Result;

use crate::agent::Reply;
use crate::engine::record::TaskRecord;
use crate::engine::workspace::{Change, Workspace};
use crate::model::status_block::StatusBlock;
use crate::model::task::Task;
use crate::policy::scheduler::{Job, Kept, LandingResult, Leaving};
use crate::sources::Claim;
use crate::system::git::history::History;

/// The methods are called in this order, with the middle three once for each loop.
pub trait Place: Send {
    fn workspace(&mut self) -> Result<&mut Workspace>;

    /// Fills in the task's record, or replaces it with one from before. Returns notes for the first prompt.
    fn take_up(&mut self, job: &Job, claim: Claim, record: &mut TaskRecord) -> Result<Vec<String>>;

    fn before_call(&mut self, record: &mut TaskRecord) -> Result<()>;

    fn after_call(&mut self, job: &Job, reply: &Reply, record: &mut TaskRecord) -> Result<CallChanges>;

    /// What judging needs to know of the calls since it last asked.
    fn news(&mut self, status: &StatusBlock, record: &mut TaskRecord) -> Result<News>;

    /// A verify command may have deleted what it should not.
    fn after_checks(&mut self) -> Result<()> {
        Ok(())
    }

    /// For work that has been accepted.
    fn hand_in(&mut self, job: &Job, record: TaskRecord) -> Result<LandingResult>;

    /// Frees the place of work that has not been.
    fn put_away(&mut self, job: &Job, leaving: &Leaving, record: TaskRecord) -> Result<Kept>;
}

/// What one call did to the files.
#[derive(Default)]
pub struct CallChanges {
    pub change: Change,
    pub history: History,
}

#[derive(Default)]
pub struct News {
    /// The agent has ticked or removed the task, in the plan as it has it.
    pub ticked: bool,
    /// It has ticked a part or a step of the task.
    pub advanced: bool,
    /// The branches whose commits it has brought into work that hank is to land.
    pub other_branches: Vec<String>,
    pub notes: Vec<String>,
    /// Tasks that it marked optional or blocked, as they are now.
    pub marked: Vec<Task>,
    /// By their old keys.
    pub reworded: HashMap<String, Task>,
}
