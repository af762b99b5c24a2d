//! The parts of GitHub's API that are about pull requests.

use anyhow::Result;
use http::Method;
use serde_json::json;

use super::client::{Client, encode};
use super::error::Cause;
use crate::model::issue::Comment;
use crate::model::pull_request::{LineComment, PullRequest, Review};

impl Client {
    /// Without `mergeable`, which GitHub gives only for a single one.
    pub fn open_pull_requests(&mut self) -> Result<Vec<PullRequest>> {
        let found = self.optional_list("pull requests", "/pulls?state=open")?;
        Ok(found.unwrap_or_default())
    }

    pub fn open_pull_request_from(&mut self, branch: &str) -> Result<Option<PullRequest>> {
        let owner = self.access.repository.split('/').next().unwrap_or_default();
        let path = format!("/pulls?state=open&head={}", encode(&format!("{owner}:{branch}")));
        Ok(self.list(&path)?.into_iter().next())
    }

    pub fn pull_request(&mut self, number: u64) -> Result<Option<PullRequest>> {
        self.optional("single pull requests", &format!("/pulls/{number}"))
    }

    /// The comments that are on no line of the diff. `None` if they cannot be read, which is not the same as none.
    pub fn conversation(&mut self, number: u64) -> Result<Option<Vec<Comment>>> {
        self.optional_list("comments on pull requests", &format!("/issues/{number}/comments"))
    }

    /// Oldest first.
    pub fn reviews(&mut self, number: u64) -> Result<Vec<Review>> {
        let found = self.optional_list("reviews", &format!("/pulls/{number}/reviews"))?;
        Ok(found.unwrap_or_default())
    }

    pub fn line_comments(&mut self, number: u64) -> Result<Vec<LineComment>> {
        let found = self.optional_list("review comments", &format!("/pulls/{number}/comments"))?;
        Ok(found.unwrap_or_default())
    }

    pub fn create_pull_request(&mut self, branch: &str, base: &str, title: &str, body: &str) -> Result<PullRequest> {
        let content = json!({ "head": branch, "base": base, "title": title, "body": body });
        self.request(Method::POST, "/pulls", Some(content))
    }

    /// Asks for a pull request that cannot exist, from a branch to itself and with no title, to hear whether GitHub
    /// objects to the token first. Actions' own token cannot read the setting that decides it.
    pub fn require_right_to_open_pull_requests(&mut self, base: &str) -> Result<()> {
        match self.write(Method::POST, "/pulls", json!({ "head": base, "base": base })) {
            Err(error) if Cause::of(&error) == Some(Cause::Invalid) => Ok(()),
            answer => answer,
        }
    }
}
