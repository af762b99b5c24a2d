//! A claim as it is kept on `origin`: an empty commit at the tip of the branch that is worked on.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::work_branch::WorkBranch;
use crate::system::git::Git;

/// How long after its last commit a branch counts as someone's.
pub const LIFETIME: Duration = Duration::from_secs(30 * 60);
/// Stands in place of the key in a claim that was given up.
pub const RELEASED: &str = "released";
const KEY_TRAILER: &str = "Hank-Claim: ";
const BASE_TRAILER: &str = "Hank-Base: ";

/// The last commit of a branch.
pub struct Tip {
    pub id: String,
    /// The work so far: the commit itself, or its parent if it is a claim.
    pub work: String,
    /// If it is a claim, what that work was cut from.
    pub base: Option<String>,
    key: Option<String>,
    committed_at: Timestamp,
}

/// A new claim on top of `work`. It is on no branch until it is pushed.
pub fn create(git: &Git, branch: &WorkBranch, work: &str, key: &str) -> Result<String> {
    let verb = if key == RELEASED { "release" } else { "claim" };
    // The nonce makes each renewal a new commit, even within one second.
    let message = format!(
        "chore: {verb} issue {} for hank [skip ci]\n\n{KEY_TRAILER}{key}\n{BASE_TRAILER}{}\nHank-Nonce: {}",
        branch.issue,
        branch.base,
        uuid::Uuid::new_v4()
    );
    git.run(["commit-tree", &format!("{work}^{{tree}}"), "-p", work, "-m", &message])
}

impl Tip {
    pub fn read(git: &Git, commit: &str) -> Result<Self> {
        let log = git.command(["log", "-1", "--no-show-signature", "--format=%H%n%P%n%ct%n%B"]);
        let text = log.args([commit, "--"]).text()?;
        let mut lines = text.lines();
        let [id, parent, time] = std::array::from_fn(|_| lines.next().unwrap_or_default());
        let trailer = |name| {
            lines
                .clone()
                .find_map(|line| line.strip_prefix(name).map(str::to_owned))
        };
        let mut tip = Self {
            id: id.to_owned(),
            work: id.to_owned(),
            base: None,
            key: None,
            committed_at: Timestamp::from_second(time.parse()?)?,
        };
        // Only an empty commit may be dropped, whatever its message says.
        let tree = |commit: &str| git.resolve(&format!("{commit}^{{tree}}"));
        if trailer(KEY_TRAILER).is_some() && tree(id) == tree(parent) {
            tip.work = parent.to_owned();
            tip.key = trailer(KEY_TRAILER);
            tip.base = trailer(BASE_TRAILER);
        }
        Ok(tip)
    }

    pub fn is_held_by(&self, key: &str) -> bool {
        self.key.as_deref() == Some(key)
    }

    pub fn is_older_than(&self, age: Duration) -> bool {
        self.committed_at < Timestamp::now() - age
    }

    pub fn is_free(&self) -> bool {
        self.is_held_by(RELEASED) || self.is_older_than(LIFETIME)
    }
}
