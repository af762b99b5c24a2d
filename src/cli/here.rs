//! Finds the project that a command is about.

use anyhow::Result;

use crate::system::project::Project;

/// The project that the working directory is in.
pub fn current_project() -> Result<Project> {
    Project::find(&std::env::current_dir()?)
}
