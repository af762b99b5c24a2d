//! What a run finds out about the repository, and says, before it pays for anything.

use anyhow::Result;

use crate::engine::context::Context;
use crate::engine::place::dependencies;
use crate::model::event::Topic;
use crate::system::git::{Git, exclude};

pub fn check(context: &Context) -> Result<()> {
    let project = &context.project;
    let tracked = exclude::tracked_records(project)?.join(" ");
    if !tracked.is_empty() {
        let message = format!("git tracks hank's records. Untrack them with `git rm -r --cached {tracked}`.");
        context.recorder.notice(Topic::Warning, message)?;
    }
    if !context.mission.builds() {
        return Ok(());
    }
    Git::new(&project.root).try_signing(&context.stop)?;
    context.wait_for_locks()?;
    dependencies::install_in_checkout(context)
}
