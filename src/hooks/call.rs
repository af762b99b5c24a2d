//! One call of a planning hook, and whether it has anything to say.

use std::path::PathBuf;

use anyhow::Result;

use super::input::Input;
use super::memory::{self, Memory};
use crate::model::phases::overview::Overview;
use crate::model::text::digest;
use crate::system::project::plan_tree::PlanTree;

const DEFAULT_INJECT_EVERY: u32 = 10;

/// One call of a hook, in a folder that has a plan.
pub struct Call {
    pub input: Input,
    pub cwd: PathBuf,
    pub tree: PlanTree,
    pub overview: Overview,
}

impl Call {
    pub fn read() -> Result<Option<Self>> {
        let Some(input) = Input::read() else { return Ok(None) };
        let cwd = match input.cwd.clone().filter(|cwd| cwd.is_absolute()) {
            Some(cwd) => cwd,
            None => std::env::current_dir()?,
        };
        let project = std::env::var_os("CLAUDE_PROJECT_DIR")
            .map(PathBuf::from)
            .filter(|dir| dir.is_absolute());
        Ok(PlanTree::find(&cwd, project.as_deref())?.map(|(tree, overview)| Self {
            input,
            cwd,
            tree,
            overview,
        }))
    }

    /// Reads the checklists only when the overview alone does not tell.
    pub fn is_finished(&self) -> Result<bool> {
        let all_ticked = self.overview.phases.iter().all(|phase| phase.standing.ticked);
        Ok(all_ticked && self.tree.phases(self.overview.clone())?.is_finished())
    }

    /// Consults and updates what is remembered of this conversation. `None` if nothing can be.
    pub fn remember<T>(&self, decide: impl FnOnce(&mut Memory) -> T) -> Option<T> {
        memory::update(&self.input.conversation()?, decide)
    }

    pub fn overview_is_due(&self) -> bool {
        let version = digest(&self.overview.text);
        let due = |memory: &mut Memory| {
            if memory.overview != version {
                memory.overview = version;
                memory.calls = 0;
            }
            take_turn(&mut memory.calls)
        };
        self.remember(due).unwrap_or(true)
    }

    pub fn reminder_is_due(&self) -> bool {
        self.input.edits_outside_plan(&self.cwd) && self.remember(|memory| take_turn(&mut memory.edits)).unwrap_or(true)
    }
}

/// Counts an occasion; true for the first, and then for every `HPLAN_INJECT_EVERY`th.
fn take_turn(counter: &mut u32) -> bool {
    let setting = std::env::var("HPLAN_INJECT_EVERY")
        .ok()
        .and_then(|value| value.trim().parse().ok());
    let due = *counter == 0 || *counter >= setting.filter(|&every| every > 0).unwrap_or(DEFAULT_INJECT_EVERY);
    *counter = if due { 1 } else { *counter + 1 };
    due
}
