//! The terminal monitor.

use std::process::ExitCode;

use anyhow::Result;

use crate::system::project::Project;

/// Shows the project's latest run until the user leaves. Gives the run's exit code if it has ended by then.
pub fn attach(_project: &Project) -> Result<ExitCode> {
    anyhow::bail!("not built yet")
}
