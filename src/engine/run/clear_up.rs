//! Clears up once no task is in hand, and names the work that is kept.

use anyhow::Result;

use super::recover;
use super::resources::Resources;
use crate::engine::failure::ending_of;
use crate::engine::services::Services;
use crate::model::event::{RunEnded, Topic};
use crate::model::text::listing;
use crate::system::git::{Git, kept_folders};

/// Removes the worktrees. Work that has not landed stays on its branch.
pub fn clear_up(resources: &Resources, services: Services) -> Result<()> {
    let context = services.context;
    services.verifier.store()?;
    if !context.mission.builds() {
        return Ok(());
    }
    context.end_all_leftovers();
    let cleared = recover::clear_worktrees(resources);
    let mut kept = services.branches.delete_empty()?;
    for record in services.records.all() {
        // The branch of an issue's pull request is its source's, and not among these.
        let has_branch =
            || kept.contains(&record.branch) || Git::new(&context.project.root).branch_tip(&record.branch).is_some();
        if !record.in_checkout && record.landed.is_none() && !has_branch() {
            services.records.forget(&record.key);
        }
    }
    kept.retain(|branch| !context.recorder.state(|state| state.leftovers.names_branch(branch)));
    if !kept.is_empty() {
        let message = format!("Earlier work that has not landed is kept on {}.", listing(&kept, 10));
        context.recorder.notice(Topic::Warning, message)?;
    }
    let folders = kept_folders::all(&context.project);
    if !folders.is_empty() {
        let names = listing(folders.iter().map(|folder| folder.to_string_lossy()), 10);
        let message = format!("Work that no branch can hold, such as a nested repository, is kept in {names}");
        context.recorder.notice(Topic::Warning, message)?;
    }
    cleared
}

/// A run that leaves its source untold of something has not finished, and one that ends otherwise says so too.
pub fn close_source(services: Services, outcome: &mut RunEnded) -> Result<()> {
    let Err(error) = services.tasks.source().close() else {
        return Ok(());
    };
    let message = format!("{error:#}");
    if outcome.ending.exit_code == 0 {
        outcome.ending = ending_of(&error);
    } else if !outcome.ending.message.contains(&message) {
        services.context.recorder.notice(Topic::Warning, message)?;
    }
    Ok(())
}
