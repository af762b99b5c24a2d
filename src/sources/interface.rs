//! What every source of tasks can do.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::model::file_edit::FileEdit;
use crate::model::plan;
use crate::model::task::{Board, Task, TaskState};
use crate::model::work::{Closing, Work};

/// What the agent is told about a task.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Brief {
    /// Texts that hold for many tasks, such as a phase's spec. A session is sent each one once.
    pub standing: Vec<String>,
    /// The task in full.
    pub task: String,
}

/// The text of a plan's files at one moment, under names that their source gives them.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct PlanTexts(Arc<BTreeMap<String, String>>);

impl PlanTexts {
    pub(super) fn of(texts: impl IntoIterator<Item = (String, String)>) -> Self {
        Self(Arc::new(texts.into_iter().collect()))
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }
}

/// Whether this run may work on a task.
#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    Ours,
    /// Work on it in a worktree, on this local branch, which now exists. The work is judged against the commit `base`.
    OnBranch {
        name: String,
        base: String,
        /// Where the branch was, if the work is to merge `base` into it.
        tip_before_merge: Option<String>,
    },
    /// Another runner has it. The next sync must not offer it.
    Elsewhere,
}

/// One thread at a time calls a source. A wait that is cut short fails with
/// [`Stopped`](crate::system::process::stop::Stopped); any other error ends the run.
pub trait Source: Send {
    fn closing(&self) -> Closing;

    /// The files that hold the tasks. They are never project content, and are put back if the agent deletes them.
    fn files(&self) -> Vec<PathBuf>;

    /// Changes [`Self::files`] if a commit has moved them.
    fn follow_move(&mut self) {}

    /// Reads the tasks afresh. Called before each loop.
    fn sync(&mut self) -> Result<Board>;

    /// `None` asks for what the agent needs when it has no task: to plan, or to choose its own work.
    fn brief(&mut self, task: Option<&Task>) -> Result<Brief>;

    /// Marks the task done, and returns the edits for hank to commit: none if it is done already, or gone.
    fn finish(&mut self, task: &Task, work: &Work) -> Result<Vec<FileEdit>>;

    /// The plan's files as last synced.
    fn texts(&self) -> PlanTexts {
        PlanTexts::default()
    }

    /// The tasks as they stood when the plan held these texts.
    fn board_of(&self, _texts: &PlanTexts) -> Board {
        Board::default()
    }

    /// The tasks in one version of one of the plan's files.
    fn parse(&self, text: &str) -> Board {
        plan::parse(text)
    }

    /// The tasks as a worktree's copy of the plan has them. `root` is the project's root there.
    fn board_in(&self, _root: &Path) -> Option<Board> {
        None
    }

    /// Undoes the ticks and removals of these tasks, and of their parts, since `before`. All else that changed stays.
    fn reopen(&mut self, _keys: &[String], _before: &PlanTexts) -> Result<Vec<FileEdit>> {
        Ok(Vec::new())
    }

    /// Marks the task open or blocked. If it was done, its parts are to be done again too.
    fn mark(&mut self, _task: &Task, _state: TaskState) -> Result<Vec<FileEdit>> {
        Ok(Vec::new())
    }

    /// Why the task could not be closed as things stand, and what the agent should do. It follows "because".
    fn objection(&mut self, _task: &Task) -> Option<String> {
        None
    }

    /// Whether `finish` did finish it. It may have gone to another runner, or had nothing to publish.
    fn is_finished(&self, _task: &Task) -> bool {
        true
    }

    /// Adds open tasks after the others. Only checkbox sources are asked.
    fn add(&mut self, _heading: &str, _titles: &[String]) -> Result<Vec<FileEdit>> {
        Ok(Vec::new())
    }

    /// Brings the source's own bookkeeping in line with its ticks.
    /// `verified` is false while verification fails. Called before the first loop, and after each task closes.
    fn settle(&mut self, _verified: bool) -> Result<Vec<FileEdit>> {
        Ok(Vec::new())
    }

    /// Called once, before the task's first loop of this run.
    fn claim(&mut self, _task: &Task) -> Result<Claim> {
        Ok(Claim::Ours)
    }

    /// Called after a loop that leaves the task open.
    fn report(&mut self, _task: &Task, _work: &Work) -> Result<()> {
        Ok(())
    }

    /// The task needs a person.
    fn block(&mut self, _task: &Task, _work: &Work, _reason: &str) -> Result<()> {
        Ok(())
    }

    /// The run is ending, perhaps on a signal, with this claimed task unfinished. Must not wait long.
    fn release(&mut self, _task: &Task, _work: &Work) -> Result<()> {
        Ok(())
    }

    /// Called when the run would end for want of tasks. Returns true once there may be more, false to let it end.
    fn await_more(&mut self) -> Result<bool> {
        Ok(false)
    }

    /// Called once no agent is at work, before the run's last event. Fails if the source still has something to send.
    fn close(&mut self) -> Result<()> {
        Ok(())
    }
}
