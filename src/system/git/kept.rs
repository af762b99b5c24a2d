//! Refs that hold commits which would otherwise be on no branch.

use std::collections::BTreeMap;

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

    /// Each such ref, with its commit's subject.
    pub fn kept(&self) -> Result<BTreeMap<String, String>> {
        let list = self.command(["for-each-ref", "--format=%(refname) %(subject)", PREFIX]);
        let listed = list.never_prompts().text()?;
        let refs = listed.lines().map(|line| line.split_once(' ').unwrap_or((line, "")));
        Ok(refs
            .map(|(name, subject)| (name.to_owned(), subject.to_owned()))
            .collect())
    }
}
