//! What hank reads of GitHub's pull requests and their reviews.

use jiff::Timestamp;
use serde::Deserialize;

use super::issue::Comment;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct PullRequest {
    pub number: u64,
    pub title: String,
    pub html_url: String,
    pub state: String,
    pub head: BranchEnd,
    pub base: BranchEnd,
    /// False for a conflict. `None` in a list, and until GitHub has worked it out.
    pub mergeable: Option<bool>,
    pub updated_at: Timestamp,
}

/// The branch that a pull request comes from, or the one that it goes to.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct BranchEnd {
    #[serde(rename = "ref")]
    pub branch: String,
    /// For the base, this may be well behind the branch.
    pub sha: String,
    /// `None` for a fork that was deleted.
    pub repo: Option<RepositoryId>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct RepositoryId {
    pub id: u64,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Review {
    #[serde(flatten)]
    pub comment: Comment,
    pub state: ReviewState,
    pub submitted_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ReviewState {
    Approved,
    ChangesRequested,
    Commented,
    /// Dismissed, or still a draft.
    #[default]
    #[serde(other)]
    NotInForce,
}

/// A review comment: one on a line or a file of the diff.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct LineComment {
    #[serde(flatten)]
    pub comment: Comment,
    pub pull_request_review_id: Option<u64>,
    pub path: String,
    /// `None` for a whole file, and once the line has changed.
    pub line: Option<u64>,
    pub original_line: Option<u64>,
    /// The diff down to the line.
    pub diff_hunk: String,
}

impl PullRequest {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    /// Anyone can open a pull request from a branch of the same name in a fork.
    pub fn is_from(&self, repository_id: u64, branch: &str) -> bool {
        self.head.branch == branch && self.head.repo.is_some_and(|repository| repository.id == repository_id)
    }
}
