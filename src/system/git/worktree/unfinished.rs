//! Unfinished work waits on its branch in a commit that no hook has seen, so that commit must never land.

use anyhow::Result;

use crate::system::git::Git;

/// The subject of that commit.
pub const UNFINISHED: &str = "chore: keep unfinished work";
/// Its subject on a branch that version 0.1 left.
const UNFINISHED_BEFORE: &str = "Keep unfinished work";

pub fn is_unfinished(subject: &str) -> bool {
    subject == UNFINISHED || subject == UNFINISHED_BEFORE
}

impl Git {
    /// Turns unfinished work at `HEAD` back into uncommitted changes.
    pub fn uncommit_unfinished(&self) -> Result<()> {
        loop {
            let subject = self.run(["log", "-1", "--no-show-signature", "--format=%s"])?;
            if !is_unfinished(&subject) {
                return Ok(());
            }
            self.run(["reset", "--quiet", "--mixed", "HEAD^", "--"])?;
        }
    }
}
