//! The coding agents that hank drives. Nothing here knows of tasks or the journal.

pub mod acp;
mod call;
pub mod claude;
mod interface;
mod json_lines;
mod program;
mod raw_log;
mod reply;
mod written;

use std::path::Path;

use anyhow::{Context, Result};

pub use self::call::{Access, Act, Call, Update};
pub use self::interface::{Agent, CostReports, Options};
pub use self::reply::{Denial, Reply};
use crate::config::Settings;
pub use crate::policy::permissions::Rules;
use crate::system::project::Project;

/// The agent that the settings name. Fails, with the fix, if its program is missing or its sandbox cannot start.
pub fn open(settings: &Settings, project: &Project, options: Options) -> Result<Box<dyn Agent>> {
    Ok(match &settings.other_agent {
        None => Box::new(claude::Claude::open(settings, project, options)?),
        Some(name) => Box::new(acp::Acp::open(name, settings, &project.root, options)?),
    })
}

/// The one that works while Claude is at its usage limit.
pub fn open_fallback(settings: &Settings, project: &Project, options: Options) -> Result<Option<Box<dyn Agent>>> {
    let Some(name) = &settings.fallback_agent else {
        return Ok(None);
    };
    let agent = acp::Acp::open(name, settings, &project.root, options).context("FALLBACK_AGENT cannot be used")?;
    Ok(Some(Box::new(agent)))
}

/// Fails as [`open`] would for a missing program, before there is a project.
pub fn require(settings: &Settings, root: &Path) -> Result<()> {
    match &settings.other_agent {
        None => claude::locate(&settings.claude_command, root).map(drop),
        Some(name) => acp::Acp::open(name, settings, root, Options::default()).map(drop),
    }
}
