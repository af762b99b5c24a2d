//! Names the tests and their scripts that a run edited. An edit that raised no doubt may still have loosened a test.

use anyhow::Result;

use crate::engine::services::Services;
use crate::engine::workspace::Workspace;
use crate::model::event::Topic;
use crate::model::text::listing;
use crate::proof::{Changes, edited_tests};

/// `start` is the commit at which the run began.
pub fn report(services: Services, workspace: &Workspace, start: Option<&str>) -> Result<()> {
    let context = services.context;
    let Some(start) = start else { return Ok(()) };
    let mut changes = Changes::since(&context.project, start, &workspace.now)?;
    changes.leave_out(&workspace.ownership.users);
    changes.leave_out(&workspace.ownership.generated);
    let command = context.verify_command().unwrap_or_default();
    let names = edited_tests(&changes, &command, services.verifier.start().result.tests.as_deref())?;
    if names.is_empty() {
        return Ok(());
    }
    let message = format!("Tests, or what runs them, were edited: {}", listing(&names, 20));
    context.recorder.notice(Topic::Tests, message)
}
