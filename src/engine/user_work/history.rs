//! The user's commits and stash entries.

use std::time::SystemTime;

use anyhow::Result;
use jiff::Timestamp;

use crate::engine::context::Context;
use crate::engine::request::Mission;
use crate::model::event::Topic;
use crate::model::state::RunState;
use crate::model::text::listing;
use crate::system::git::saved_history::{Dropped, SavedHistory};

pub struct UserHistory<'a> {
    context: &'a Context,
    saved: SavedHistory,
    stash_stamp: Option<SystemTime>,
    /// When this run began, or the killed one before it.
    since: Timestamp,
}

impl<'a> UserHistory<'a> {
    pub fn save(context: &'a Context, previous: &RunState) -> Result<Self> {
        let saved = SavedHistory::of(&context.project);
        let since = match (&previous.ending, previous.started_at) {
            (None, Some(killed_run_began)) => killed_run_began,
            _ => Timestamp::now(),
        };
        let this = Self {
            context,
            stash_stamp: saved.stash_stamp(),
            saved,
            since,
        };
        if context.mission != Mission::DryRun {
            this.name(this.saved.renew()?)?;
        }
        Ok(this)
    }

    pub fn save_new(&mut self) -> Result<()> {
        let stamp = self.saved.stash_stamp();
        if stamp != self.stash_stamp && self.context.mission != Mission::DryRun {
            self.saved.add_new_stash_entries()?;
            self.stash_stamp = stamp;
        }
        Ok(())
    }

    pub fn report(&self) -> Result<()> {
        if self.context.mission == Mission::DryRun {
            return Ok(());
        }
        self.name(self.saved.close()?)?;
        self.name(self.saved.made_and_dropped(self.since)?)
    }

    fn name(&self, dropped: Vec<Dropped>) -> Result<()> {
        for Dropped {
            branch,
            subjects,
            reference,
        } in dropped
        {
            let subjects = listing(subjects.iter().map(|subject| format!("\"{subject}\"")), 10);
            let message = match branch {
                Some(branch) => format!(
                    "These commits are no longer on {branch}: {subjects}. Get them back with `git branch recovered {reference}`."
                ),
                None => format!("The stash entry {subjects} is gone. Get it back with `git stash apply {reference}`."),
            };
            self.context.recorder.notice(Topic::UserChanges, message)?;
        }
        Ok(())
    }
}
