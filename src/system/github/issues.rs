//! The parts of GitHub's API that are about a repository's issues, labels and people.

use std::time::Instant;

use anyhow::{Result, ensure};
use http::Method;
use octocrab::Page;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::client::{Client, encode, ends_on_full_page};
use super::error::Cause;
use crate::model::issue::{Comment, Issue, IssueEvent, IssueText, Label, Repository, Role, User};

const TEXT_QUERY: &str = "query($owner: String!, $name: String!, $number: Int!) { \
                          repository(owner: $owner, name: $name) { issue(number: $number) { title body lastEditedAt } } }";

#[derive(Clone, Deserialize)]
struct Blocker {
    state: String,
}

impl Client {
    /// Fails unless the repository is there and has issues, since either would otherwise read as an empty queue.
    pub fn repository(&mut self) -> Result<Repository> {
        let found = Cause::Missing.tolerate(self.locate())?;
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
        let issue = Cause::Missing.tolerate(self.request(Method::GET, &format!("/issues/{number}"), None))?;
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

    /// Only GraphQL says when a body was last edited. `None` if it will not.
    pub fn issue_text(&mut self, number: u64) -> Result<Option<IssueText>> {
        let (owner, name) = self.access.repository.split_once('/').unwrap_or_default();
        let query = json!({ "query": TEXT_QUERY, "variables": { "owner": owner, "name": name, "number": number } });
        // Enterprise Server has REST under /api/v3, and GraphQL under /api.
        let address = format!("{}/graphql", self.root().trim_end_matches("/v3"));
        let ask = |client: &mut Self| client.request::<Value>(Method::POST, &address, Some(query));
        let Some(answer) = self.unless_refused("when issues were edited", &address, ask)? else {
            return Ok(None);
        };
        // A field that could not be read is null, which would pass for "never edited".
        if answer.get("errors").is_some() {
            return Ok(None);
        }
        Ok(IssueText::deserialize(&answer["data"]["repository"]["issue"]).ok())
    }

    /// `None` on a server that has no dependencies between issues.
    pub fn has_open_blocker(&mut self, number: u64) -> Result<Option<bool>> {
        let blockers =
            Cause::Missing.tolerate(self.pages::<Blocker>(&format!("/issues/{number}/dependencies/blocked_by")))?;
        Ok(blockers.map(|(blockers, _)| blockers.iter().any(|blocker| blocker.state == "open")))
    }

    pub fn role(&mut self, login: &str) -> Result<Role> {
        let path = format!("/collaborators/{}/permission", encode(login));
        let role = self.optional("people's access, so it trusts only the repository's owner", &path)?;
        Ok(role.unwrap_or_default())
    }

    /// Whose token this is. `None` for an app's, such as that of GitHub Actions.
    pub fn own_login(&mut self) -> Result<Option<String>> {
        let user = self.request::<User>(Method::GET, &format!("{}/user", self.root()), None);
        Ok(Cause::Forbidden.tolerate(user)?.map(|user| user.login))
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
        Cause::Missing.tolerate(removed).map(drop)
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

    pub fn reopen(&mut self, number: u64) -> Result<()> {
        self.write(Method::PATCH, &format!("/issues/{number}"), json!({ "state": "open" }))
    }

    pub fn close(&mut self, number: u64) -> Result<()> {
        self.write(
            Method::PATCH,
            &format!("/issues/{number}"),
            json!({ "state": "closed", "state_reason": "completed" }),
        )
    }
}
