//! The coding agents that hank drives. Nothing here knows of tasks or the journal.

mod call;
pub mod claude;
mod interface;
mod reply;
mod written;

use std::path::Path;

use anyhow::Result;

pub use self::call::{Access, Act, Call, Update};
pub use self::interface::{Agent, Options};
pub use self::reply::{Denial, Reply};
use crate::config::Settings;
pub use crate::policy::permissions::Rules;
use crate::system::project::Project;

/// The agent that the settings name. Fails, with the fix, if its program is missing or its sandbox cannot start.
pub fn open(settings: &Settings, project: &Project, options: Options) -> Result<Box<dyn Agent>> {
    Ok(Box::new(claude::Claude::open(settings, project, options)?))
}

/// Fails as [`open`] would for a missing program, before there is a project.
pub fn require(settings: &Settings, root: &Path) -> Result<()> {
    claude::locate(&settings.claude_command, root).map(drop)
}
