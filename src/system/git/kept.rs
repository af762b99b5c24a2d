//! Refs that hold commits which would otherwise be on no branch.

use anyhow::Result;

use super::Git;

const PREFIX: &str = "refs/hank/kept";

impl Git {
    /// Returns the ref.
    pub fn keep(&self, commit: &str) -> Result<String> {
        let reference = format!("{PREFIX}/{commit}");
        self.run(["update-ref", &reference, commit])?;
        Ok(reference)
    }
}
