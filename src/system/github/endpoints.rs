//! The parts of GitHub's API that hank uses.

use std::time::Instant;

use anyhow::{Result, ensure};
use http::Method;
use octocrab::Page;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::client::{Client, PAGE_SIZE};
use super::failure::Fault;
use crate::model::issue::{Comment, Issue, IssueEvent, Label, PullRequest, Repository, Role, User};

#[derive(Clone, Deserialize)]
struct Blocker {
    state: String,
}

impl Client {
    /// Fails unless the repository is there and has issues, since either would otherwise read as an empty queue.
    pub fn repository(&mut self) -> Result<Repository> {
        let found = Fault::Missing.tolerate(self.locate())?;
        let (name, source) = (&self.access.repository, self.access.token_source);
        let Some(repository) = found else {
            anyhow::bail!(
                "GitHub has no repository {name} that the token from {source} can see. Check the token's access, and \
                 the name in GITHUB_REPOSITORY or the remote `origin`."
            );
        };
        ensure!(
            repository.has_issues,
            "issues are disabled in {name}. Turn them on under Settings, Features."
        );
        ensure!(
            !repository.archived,
            "{name} is archived, so its issues cannot change. Unarchive it under Settings."
        );
        Ok(repository)
    }

    /// Open issues and pull requests with the label. Newest first, so that closing the oldest changes only the last page.
    pub fn open_issues(&mut self, label: &str) -> Result<Vec<Issue>> {
        let started = Instant::now();
        let path = format!("/issues?state=open&labels={}&sort=created", encode(label));
        let (mut issues, last_page) = self.pages::<Issue>(&format!("{path}&direction=desc"))?;
        if ends_on_full_page(&issues) {
            let oldest: Page<Issue> = self.request(Method::GET, &format!("{path}&direction=asc&per_page=1"), None)?;
            if oldest
                .items
                .iter()
                .any(|oldest| issues.iter().all(|issue| issue.number != oldest.number))
            {
                self.cache.remove(&last_page);
                issues = self.pages(&format!("{path}&direction=desc"))?.0;
            }
        }
        // Pages are named by cursors, which change with the queue.
        self.cache
            .retain(|_, cached| cached.used >= started || !cached.value.is::<Page<Issue>>());
        Ok(issues)
    }

    /// `None` if it was deleted or transferred.
    pub fn issue(&mut self, number: u64) -> Result<Option<Issue>> {
        let issue = Fault::Missing.tolerate(self.request(Method::GET, &format!("/issues/{number}"), None))?;
        if issue.is_none() {
            // A token that has lost the whole repository gets the same answer.
            self.repository()?;
        }
        Ok(issue)
    }

    pub fn comments(&mut self, number: u64) -> Result<Vec<Comment>> {
        self.list(&format!("/issues/{number}/comments"))
    }

    pub fn events(&mut self, number: u64) -> Result<Vec<IssueEvent>> {
        self.list(&format!("/issues/{number}/events"))
    }

    /// `None` on a server that has no dependencies between issues.
    pub fn has_open_blocker(&mut self, number: u64) -> Result<Option<bool>> {
        let blockers =
            Fault::Missing.tolerate(self.pages::<Blocker>(&format!("/issues/{number}/dependencies/blocked_by")))?;
        Ok(blockers.map(|(blockers, _)| blockers.iter().any(|blocker| blocker.state == "open")))
    }

    pub fn role(&mut self, login: &str) -> Result<Role> {
        let role = self.request(
            Method::GET,
            &format!("/collaborators/{}/permission", encode(login)),
            None,
        );
        Ok(Fault::Missing.tolerate(role)?.unwrap_or_default())
    }

    /// Whose token this is. `None` for an app's, such as that of GitHub Actions.
    pub fn own_login(&mut self) -> Result<Option<String>> {
        let user = self.request::<User>(Method::GET, &format!("{}/user", self.root()), None);
        Ok(Fault::Forbidden.tolerate(user)?.map(|user| user.login))
    }

    pub fn labels(&mut self) -> Result<Vec<Label>> {
        self.list("/labels")
    }

    pub fn create_label(&mut self, name: &str, color: &str, description: &str) -> Result<()> {
        self.write(
            Method::POST,
            "/labels",
            json!({ "name": name, "color": color, "description": description }),
        )
    }

    pub fn add_label(&mut self, number: u64, label: &str) -> Result<()> {
        self.write(
            Method::POST,
            &format!("/issues/{number}/labels"),
            json!({ "labels": [label] }),
        )
    }

    pub fn remove_label(&mut self, number: u64, label: &str) -> Result<()> {
        let removed = self.request::<IgnoredAny>(
            Method::DELETE,
            &format!("/issues/{number}/labels/{}", encode(label)),
            None,
        );
        Fault::Missing.tolerate(removed).map(drop)
    }

    pub fn post_comment(&mut self, number: u64, body: &str) -> Result<Comment> {
        self.request(
            Method::POST,
            &format!("/issues/{number}/comments"),
            Some(json!({ "body": body })),
        )
    }

    pub fn edit_comment(&mut self, id: u64, body: &str) -> Result<()> {
        self.write(
            Method::PATCH,
            &format!("/issues/comments/{id}"),
            json!({ "body": body }),
        )
    }

    pub fn close(&mut self, number: u64) -> Result<()> {
        self.write(
            Method::PATCH,
            &format!("/issues/{number}"),
            json!({ "state": "closed", "state_reason": "completed" }),
        )
    }

    pub fn open_pull_request_from(&mut self, branch: &str) -> Result<Option<PullRequest>> {
        let owner = self.access.repository.split('/').next().unwrap_or_default();
        let path = format!("/pulls?state=open&head={}", encode(&format!("{owner}:{branch}")));
        Ok(self.list(&path)?.into_iter().next())
    }

    pub fn create_pull_request(&mut self, branch: &str, base: &str, title: &str, body: &str) -> Result<PullRequest> {
        self.request(
            Method::POST,
            "/pulls",
            Some(json!({ "head": branch, "base": base, "title": title, "body": body })),
        )
    }

    fn write(&mut self, method: Method, path: &str, body: Value) -> Result<()> {
        self.request::<IgnoredAny>(method, path, Some(body)).map(drop)
    }

    /// Empty if what it belongs to is gone.
    fn list<T: DeserializeOwned + Clone + Send + 'static>(&mut self, path: &str) -> Result<Vec<T>> {
        let (items, last_page) = Fault::Missing.tolerate(self.pages(path))?.unwrap_or_default();
        if ends_on_full_page(&items) {
            self.cache.remove(&last_page);
        }
        Ok(items)
    }
}

/// Such a page reads as unchanged when another is added after it.
fn ends_on_full_page<T>(items: &[T]) -> bool {
    !items.is_empty() && items.len().is_multiple_of(PAGE_SIZE)
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, &const { NON_ALPHANUMERIC.remove(b'-').remove(b'_') }).to_string()
}
