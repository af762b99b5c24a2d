//! Saves what the user has that an agent could destroy, and says afterwards what became of it.

mod changes;
mod history;

use anyhow::Result;

use self::changes::UserChanges;
use self::history::UserHistory;
use super::context::Context;
use super::workspace::Workspace;
use crate::model::state::RunState;

pub struct UserWork<'a> {
    changes: UserChanges<'a>,
    history: UserHistory<'a>,
}

impl<'a> UserWork<'a> {
    /// Call this before the first loop. `workspace` is the checkout, here and below.
    pub fn save(context: &'a Context, workspace: &Workspace, previous: &RunState) -> Result<Self> {
        changes::recall(context, workspace, previous)?;
        Ok(Self {
            changes: UserChanges::save(context, workspace)?,
            history: UserHistory::save(context, previous)?,
        })
    }

    /// Saves what has turned up since the last call. If nothing has, it starts no git command.
    pub fn before_call(&mut self, workspace: &Workspace) -> Result<()> {
        self.changes.save_new(workspace)?;
        self.history.save_new()
    }

    pub fn after_call(&mut self, workspace: &Workspace) {
        self.changes.note_agents(workspace);
    }

    pub fn report(&self, workspace: &Workspace) -> Result<()> {
        self.history.report()?;
        self.changes.report(workspace)
    }
}
