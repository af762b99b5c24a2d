//! The web dashboard.

use anyhow::Result;

use crate::system::project::Project;

pub const DEFAULT_PORT: u16 = 3274;

/// Serves these projects on 127.0.0.1 until SIGINT or SIGTERM. Port 0 takes any free one.
pub fn serve(_projects: Vec<Project>, _port: u16, _open: bool) -> Result<()> {
    anyhow::bail!("not built yet")
}
