//! What hank must remember about issues from one run to the next, in this checkout.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::model::round::RoundRecord;
use crate::policy::trust::FirstSeen;
use crate::sources::Work;
use crate::system::files::{read_state, write_state};
use crate::system::project::Project;

#[derive(Default)]
pub struct SavedIssues {
    /// `None` keeps them in memory alone.
    path: Option<PathBuf>,
    issues: BTreeMap<u64, SavedIssue>,
    on_disk: BTreeMap<u64, SavedIssue>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedIssue {
    #[serde(rename = "sighting")]
    pub first_seen: Option<FirstSeen>,
    pub comment_id: Option<u64>,
    /// Over all runs.
    pub progress: Work,
    /// The same for the round on its pull request that is yet to be answered.
    pub round_progress: Work,
    /// The key to this checkout's claim.
    pub claim: Option<String>,
    /// What the branch held on `origin` when it was last claimed. It may be anyone's, so it is never overwritten.
    pub found_on_origin: Option<String>,
    /// The head of the pull request that the local branch for rounds was cut from.
    pub round_base: Option<String>,
    /// The commit that was last offered in a pull request.
    pub published: Option<String>,
    /// Why the issue was last set aside, so that a reply to it makes sense to a new session.
    pub blocked_for: Option<String>,
    /// Decided, and not yet known to have reached GitHub.
    pub unsent: Option<IssueOutcome>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IssueOutcome {
    Close,
    /// Open a pull request for this commit.
    Propose(String),
    /// Set it aside, for this reason.
    Block(String),
    Round(RoundOutcome),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RoundOutcome {
    pub pull_request: u64,
    pub record: RoundRecord,
    /// What the round was about, as Markdown.
    pub subjects: Vec<String>,
    /// Why it needs a person, if it does.
    pub blocked_for: Option<String>,
}

impl SavedIssues {
    /// The file is named by the repository's id, which a rename leaves as it is.
    pub fn load(project: &Project, repository_id: u64) -> Self {
        let path = project.private_dir.join(format!("github-{repository_id}.json"));
        let issues: BTreeMap<_, _> = read_state(&path).unwrap_or_default();
        Self {
            path: Some(path),
            on_disk: issues.clone(),
            issues,
        }
    }

    pub fn never_save(&mut self) {
        self.path = None;
    }

    pub fn issue(&mut self, number: u64) -> &mut SavedIssue {
        self.issues.entry(number).or_default()
    }

    pub fn unsent(&self, number: u64) -> Option<&IssueOutcome> {
        self.issues.get(&number)?.unsent.as_ref()
    }

    pub fn all_unsent(&self) -> Vec<u64> {
        let numbers = self.issues.keys().copied();
        numbers.filter(|&number| self.unsent(number).is_some()).collect()
    }

    /// Keeps those for which something is still owed.
    pub fn forget_unless(&mut self, is_wanted: impl Fn(u64) -> bool) {
        self.issues
            .retain(|&number, issue| is_wanted(number) || issue.unsent.is_some() || issue.claim.is_some());
    }

    pub fn save(&mut self) -> Result<()> {
        if let Some(path) = &self.path
            && self.issues != self.on_disk
        {
            write_state(path, &self.issues)?;
            self.on_disk.clone_from(&self.issues);
        }
        Ok(())
    }
}

impl IssueOutcome {
    pub fn blocked_for(&self) -> Option<&str> {
        match self {
            Self::Block(reason) => Some(reason),
            Self::Round(round) => round.blocked_for.as_deref(),
            Self::Close | Self::Propose(_) => None,
        }
    }
}

impl RoundOutcome {
    /// The same round, ending with nothing answered and nothing pushed.
    pub fn blocked(mut self, reason: String) -> Self {
        self.record.answered.clear();
        self.record.to.clone_from(&self.record.from);
        self.record.blocked = true;
        self.blocked_for = Some(reason);
        self
    }
}
