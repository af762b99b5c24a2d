//! Turning a folder into a hank project.

pub mod actions;
pub mod changes;
pub mod doctor;
pub mod enable;
pub mod github;
mod goal;
pub mod interrupts;
pub mod new_project;
pub mod notifications;
pub mod scaffold;
pub mod tasks;
pub mod trial;
pub mod wizard;

use std::path::PathBuf;

use anyhow::Result;

pub use self::goal::save_goal;
use crate::system::detect::detect;
use crate::system::project::Project;

/// Creates whatever the project lacks, with detected defaults, and returns the new files. Overwrites nothing.
pub fn ensure(project: &Project) -> Result<Vec<PathBuf>> {
    let changes = scaffold::draft(
        &project.root,
        &detect(&project.root),
        &scaffold::Choices::default(),
        false,
    )?;
    Ok(changes
        .apply()?
        .created
        .iter()
        .map(|file| project.root.join(file))
        .collect())
}
