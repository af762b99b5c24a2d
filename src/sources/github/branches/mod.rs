//! With `--pr`: moves work between its local branch and `origin`, under a claim that runners share.

mod claim_commit;
mod claims;
mod hook_folder;
mod origin;
mod publishing;
mod refusal;
mod taking;
mod work_branch;

use std::time::Duration;

pub use self::claims::OnTop;
use self::claims::{Claims, RENEW_EVERY};
use self::origin::Origin;
pub use self::refusal::Refusal;
pub use self::taking::Taken;
pub use self::work_branch::{WorkBranch, issue_branch};
use super::notices::Notices;
use crate::system::git::Git;
use crate::system::process::stop::Stop;
use crate::system::project::Project;

/// For each command. A pre-push hook may run a whole suite.
const TIME_LIMIT: Duration = Duration::from_secs(20 * 60);
const TIME_LIMIT_WHILE_ENDING: Duration = Duration::from_secs(15);

pub struct Branches {
    pub git: Git,
    claims: Claims,
    notices: Notices,
    stop: Stop,
}

impl Branches {
    pub fn new(project: &Project, notices: Notices, stop: Stop) -> Self {
        let origin = Origin {
            project: project.clone(),
            stop: stop.clone(),
            limit: TIME_LIMIT,
        };
        Self {
            git: origin.git(),
            claims: Claims::new(origin, RENEW_EVERY),
            notices,
            stop,
        }
    }

    /// From now on commands get only a moment, and run even if the run has been stopped.
    pub fn hurry(&mut self) {
        self.claims.origin.stop = Stop::default();
        self.claims.origin.limit = TIME_LIMIT_WHILE_ENDING;
    }

    pub fn stop_hurrying(&mut self) {
        self.claims.origin.stop = self.stop.clone();
        self.claims.origin.limit = TIME_LIMIT;
    }

    /// Gives the last commit of a branch on `origin`.
    pub fn fetch(&self, branch: &str) -> anyhow::Result<String> {
        self.claims.origin.fetch(branch)
    }

    /// Whether two branches on `origin` conflict. False if git cannot tell, as before its version 2.38.
    pub fn conflict(&self, one: &str, other: &str) -> bool {
        let (Ok(one), Ok(other)) = (self.fetch(one), self.fetch(other)) else {
            return false;
        };
        let merged = self.git.command(["merge-tree", "--write-tree", &one, &other]).output();
        merged.is_ok_and(|merged| merged.status.code() == Some(1))
    }
}
