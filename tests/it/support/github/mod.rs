//! A stand-in for one repository of GitHub's API, on loopback.

#![allow(dead_code)]

mod answer;
mod issue;
mod issue_routes;
mod pull_request_routes;
mod server;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Router;
use jiff::Timestamp;

pub use self::issue::{Comment, Issue, OWNER, Review};
pub use self::pull_request_routes::Check;

pub const REPOSITORY: &str = "octo/demo";
pub const TOKEN: &str = "stand-in-token";

pub struct GitHub {
    pub url: String,
    hub: Arc<Mutex<Hub>>,
    _server: tokio::sync::oneshot::Sender<()>,
}

#[derive(Default)]
pub struct Hub {
    /// Pull requests too, as on GitHub. Issue N is at N - 1.
    pub issues: Vec<Issue>,
    pub labels: Vec<String>,
    /// `write` or `triage`, by login. Everyone else can only read.
    pub roles: HashMap<String, &'static str>,
    /// A request for any other name is redirected, as after a rename.
    pub name: String,
    pub issues_disabled: bool,
    /// Leaves out the summary of each issue's dependencies, as GitHub may.
    pub omits_summaries: bool,
    pub lacks_graphql: bool,
    /// The bare repository from which pull requests take their commits.
    pub origin: PathBuf,
    /// Leaves `mergeable` null, as GitHub does at first.
    pub is_slow_to_merge: bool,
    /// They run on every commit.
    pub checks: Vec<Check>,
    /// Where the logs of jobs are served from, if not from here.
    pub log_storage: Option<String>,
    /// Whose token it is.
    pub login: String,
    pub faults: Vec<Fault>,
    pub requests: Vec<Request>,
    url: String,
}

/// Answers the next `times` requests whose method and path, such as `PATCH /issues/1`, match a pattern.
#[derive(Clone, Default)]
pub struct Fault {
    pub pattern: &'static str,
    /// 0 breaks the connection.
    pub status: u16,
    pub message: &'static str,
    pub headers: Vec<(&'static str, String)>,
    pub times: usize,
    /// The request takes effect, and only its answer is lost.
    pub lands: bool,
}

#[derive(Clone, Debug)]
pub struct Request {
    /// The method, and the path within the repository.
    pub line: String,
    pub body: String,
    pub status: u16,
    pub at: Timestamp,
}

impl GitHub {
    /// `prefix` is empty, or `/api/v3` for an Enterprise Server.
    pub fn start(prefix: &str) -> Self {
        let hub = Arc::new(Mutex::new(Hub {
            name: REPOSITORY.into(),
            login: OWNER.into(),
            ..Hub::default()
        }));
        let (address, _server) = super::server::serve(Router::new().fallback(server::handle).with_state(hub.clone()));
        let url = address + prefix;
        hub.lock().unwrap().url.clone_from(&url);
        Self { url, hub, _server }
    }

    pub fn hub(&self) -> MutexGuard<'_, Hub> {
        self.hub.lock().unwrap()
    }

    /// Files an issue as the owner, and gives its number.
    pub fn file(&self, title: &str, labels: &[&str]) -> usize {
        self.file_as(Some(OWNER), title, labels)
    }

    /// The labels are the author's doing, as when a template applies them.
    pub fn file_as(&self, author: Option<&str>, title: &str, labels: &[&str]) -> usize {
        let mut issue = Issue {
            title: title.into(),
            author: author.map(Into::into),
            ..Issue::default()
        };
        for label in labels {
            issue.label(label, author);
        }
        let mut hub = self.hub();
        hub.issues.push(issue);
        hub.issues.len()
    }

    pub fn issue(&self, number: usize) -> Issue {
        self.hub().issues[number - 1].clone()
    }

    pub fn edit(&self, number: usize, change: impl FnOnce(&mut Issue)) {
        let issue = &mut self.hub().issues[number - 1];
        let before = issue.clone();
        issue.revision += 1;
        change(issue);
        issue.note_edits_since(&before);
    }

    pub fn fail(&self, pattern: &'static str, status: u16, times: usize) {
        self.hub().faults.push(Fault {
            pattern,
            status,
            times,
            ..Fault::default()
        });
    }

    pub fn requests(&self) -> Vec<Request> {
        self.hub().requests.clone()
    }

    pub fn writes(&self) -> Vec<Request> {
        self.requests()
            .into_iter()
            .filter(|request| !request.line.starts_with("GET") && !request.line.ends_with("graphql"))
            .collect()
    }

    pub fn closed(&self) -> Vec<usize> {
        (1..)
            .zip(&self.hub().issues)
            .filter(|(_, issue)| issue.closed)
            .map(|(number, _)| number)
            .collect()
    }

    pub fn pull_requests(&self) -> Vec<Issue> {
        self.hub()
            .issues
            .iter()
            .filter(|issue| issue.pull_request.is_some())
            .cloned()
            .collect()
    }
}
