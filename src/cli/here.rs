//! Finds the project that a command is about.

use anyhow::{Result, anyhow};

use super::args::Cli;
use crate::sources::task_files;
use crate::system::project::Project;

/// The project that the working directory is in.
pub fn current_project() -> Result<Project> {
    Project::find(&std::env::current_dir()?)
}

/// With `--goal` or `--plan`, a repository that is no project yet will do.
pub fn project_for(cli: &Cli) -> Result<Project> {
    let here = std::env::current_dir()?;
    if cli.run.goal.is_some() || cli.run.plan.is_some() {
        return Project::find_or_top(&here);
    }
    Project::find(&here).map_err(|error| {
        let top = Project::find_or_top(&here).ok();
        match top.as_ref().and_then(task_files::advice) {
            Some(advice) => anyhow!("{error}\n{advice}"),
            None => error,
        }
    })
}
