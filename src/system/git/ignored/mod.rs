//! Gives a fresh copy of the project what the checkout has and git ignores, so that its tests can run.

mod copy;
mod environment;
mod own_code;
mod relocation;
mod repositories;
mod selection;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use self::environment::{environment_for, point_at};
pub use self::own_code::reaches_checkout;
use self::relocation::Relocation;
pub use self::repositories::repositories_in;
use crate::system::process::stop::Stop;
use crate::system::project::Project;

/// The `.env` files, dependency folders, virtual environments and hook folders of a checkout, and whatever its
/// `.worktreeinclude` names.
#[derive(Clone, Debug, Default)]
pub struct IgnoredFiles {
    checkout: PathBuf,
    /// Files and folders, from the top.
    paths: Vec<PathBuf>,
}

/// The error for a file or folder that could not be copied, as onto a full disk.
#[derive(Debug)]
pub struct Uncopyable(PathBuf);

impl std::fmt::Display for Uncopyable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "hank cannot copy {}", self.0.display())
    }
}

impl IgnoredFiles {
    pub fn of(project: &Project) -> Result<Self> {
        Ok(Self {
            checkout: project.work_tree.clone(),
            paths: selection::select(project)?,
        })
    }

    /// Copies those that `top` lacks, and returns them. Links and editable installs in the copies point at `top`.
    pub fn copy_into(&self, top: &Path, stop: &Stop) -> Result<Vec<PathBuf>> {
        let relocation = Relocation::new(&self.checkout, &fs_err::canonicalize(top)?);
        let mut copied = Vec::new();
        for path in &self.paths {
            if top.join(path).symlink_metadata().is_err() && self.checkout.join(path).exists() {
                copy::copy(path, &relocation, stop).with_context(|| Uncopyable(path.clone()))?;
                copied.push(path.clone());
            }
        }
        Ok(copied)
    }
}

/// The text with each full path into the checkout leading into its copy in `top`.
pub fn relocate_text(text: &str, checkout: &Path, top: &Path) -> String {
    let moved = Relocation::new(checkout, top).text(text.as_bytes());
    moved.map_or(text.to_owned(), |moved| String::from_utf8_lossy(&moved).into_owned())
}
