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

use anyhow::{Context, Result, ensure};

pub use self::call::{Access, Act, Call, Update};
pub use self::interface::{Agent, CostReports, Options};
pub use self::reply::{Denial, Reply};
pub use self::written::Written;
use crate::config::Settings;
use crate::model::session::Role;
pub use crate::policy::permissions::Rules;
use crate::system::project::Project;

/// The agents of a run.
pub struct Agents {
    pub main: Box<dyn Agent>,
    pub fallback: Option<Box<dyn Agent>>,
}

impl Agents {
    /// Fails, with the fix, if a program is missing, or the sandbox or the budget cannot hold.
    pub fn open(settings: &Settings, project: &Project, options: Options) -> Result<Self> {
        ensure!(
            !settings.teams || settings.other_agent.is_none(),
            "teams are Claude Code's own. Run without --teams and HANK_USE_TEAMS, or with Claude Code."
        );
        let other = |name: &str| {
            anyhow::Ok(Box::new(acp::Acp::open(name, settings, &project.root, options)?) as Box<dyn Agent>)
        };
        let fallback = settings
            .fallback_agent
            .as_deref()
            .map(other)
            .transpose()
            .context("FALLBACK_AGENT cannot be used")?;
        let main = match &settings.other_agent {
            None => Box::new(claude::Claude::open(settings, project, options)?),
            Some(name) => other(name)?,
        };
        Ok(Self { main, fallback })
    }

    pub fn get(&self, role: Role) -> &dyn Agent {
        match (role, &self.fallback) {
            (Role::Fallback, Some(fallback)) => fallback.as_ref(),
            _ => self.main.as_ref(),
        }
    }
}

/// Fails as [`Agents::open`] would for a missing program, before there is a project.
pub fn require(settings: &Settings, root: &Path) -> Result<()> {
    match &settings.other_agent {
        None => claude::locate(&settings.claude_command, root).map(drop),
        Some(name) => acp::Acp::open(name, settings, root, Options::default()).map(drop),
    }
}
