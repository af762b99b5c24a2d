//! A stand-in for one repository of GitHub's REST API, on loopback. It needs only `server.rs` beside it.

#![allow(dead_code)]

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Query, State};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::Response;
use jiff::Timestamp;
use serde_json::{Value, json};

pub const OWNER: &str = "octo";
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
    /// Whose token it is.
    pub login: String,
    pub faults: Vec<Fault>,
    pub requests: Vec<Request>,
    url: String,
}

#[derive(Clone, Debug, Default)]
pub struct Issue {
    pub title: String,
    pub body: Option<String>,
    /// `None` for a deleted account.
    pub author: Option<String>,
    pub labels: Vec<String>,
    pub closed: bool,
    pub transferred: bool,
    pub blocked_by: Vec<usize>,
    pub comments: Vec<Comment>,
    /// The head and base branches.
    pub pull_request: Option<(String, String)>,
    events: Vec<Value>,
    /// Rises by one with each change, and is shown as a time.
    revision: i64,
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub author: Option<String>,
    pub body: String,
    id: u64,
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

#[derive(Default)]
struct Answer {
    status: u16,
    body: Value,
    headers: Vec<(&'static str, String)>,
}

impl GitHub {
    /// `prefix` is empty, or `/api/v3` for an Enterprise Server.
    pub fn start(prefix: &str) -> Self {
        let hub = Arc::new(Mutex::new(Hub {
            name: REPOSITORY.into(),
            login: OWNER.into(),
            ..Hub::default()
        }));
        let (address, _server) = super::server::serve(Router::new().fallback(handle).with_state(hub.clone()));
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
        labels.iter().for_each(|label| issue.label(label, author));
        let mut hub = self.hub();
        hub.issues.push(issue);
        hub.issues.len()
    }

    pub fn issue(&self, number: usize) -> Issue {
        self.hub().issues[number - 1].clone()
    }

    pub fn edit(&self, number: usize, change: impl FnOnce(&mut Issue)) {
        let issue = &mut self.hub().issues[number - 1];
        issue.revision += 1;
        change(issue);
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
            .filter(|request| !request.line.starts_with("GET"))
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

impl Issue {
    pub fn has(&self, label: &str) -> bool {
        self.labels.iter().any(|own| own.eq_ignore_ascii_case(label))
    }

    pub fn label(&mut self, label: &str, actor: Option<&str>) {
        if !self.has(label) {
            self.labels.push(label.into());
            self.record("labeled", label, actor);
        }
    }

    pub fn unlabel(&mut self, label: &str, actor: Option<&str>) {
        self.labels.retain(|own| !own.eq_ignore_ascii_case(label));
        self.record("unlabeled", label, actor);
    }

    pub fn comment(&mut self, author: Option<&str>, body: &str) {
        static IDS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(1 << 40);
        let id = IDS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        self.comments.push(Comment {
            author: author.map(Into::into),
            body: body.into(),
            id,
        });
        self.revision += 1;
    }

    fn record(&mut self, event: &str, label: &str, actor: Option<&str>) {
        self.revision += 1;
        let (id, at) = (self.revision, time(self.revision));
        self.events.push(
            json!({ "id": id, "event": event, "label": { "name": label }, "actor": user(actor), "created_at": at }),
        );
    }
}

impl Comment {
    fn json(&self) -> Value {
        authored(self.author.as_deref(), json!({ "id": self.id, "body": self.body }))
    }
}

fn time(revision: i64) -> String {
    Timestamp::from_second(1_700_000_000 + revision).unwrap().to_string()
}

fn user(login: Option<&str>) -> Value {
    json!(login.map(|login| json!({ "login": login, "type": if login.ends_with("[bot]") { "Bot" } else { "User" } })))
}

fn authored(author: Option<&str>, mut post: Value) -> Value {
    post["user"] = user(author);
    post["author_association"] = json!(if author == Some(OWNER) { "OWNER" } else { "NONE" });
    post
}

fn ok(body: Value) -> Answer {
    Answer {
        status: 200,
        body,
        ..Answer::default()
    }
}

fn refusal(status: u16, message: &str) -> Answer {
    Answer {
        status,
        body: json!({ "message": message }),
        ..Answer::default()
    }
}

type Parameters = BTreeMap<String, String>;

async fn handle(
    State(hub): State<Arc<Mutex<Hub>>>,
    method: Method,
    uri: Uri,
    Query(query): Query<Parameters>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let mut hub = hub.lock().unwrap();
    let header = |name| headers.get(name).map_or("", |value| value.to_str().unwrap());
    let path = percent_encoding::percent_decode_str(uri.path()).decode_utf8_lossy();
    let parts = regex::Regex::new("^(?:/api/v3)?(?:/repos/([^/]+/[^/]+)|/repositories/7)?(.*)").unwrap();
    let parts = parts.captures(&path).unwrap();
    let (name, path) = (parts.get(1).map(|name| name.as_str()), &parts[2]);
    let line = format!("{method} {path}");

    let armed = |fault: &&mut Fault| fault.times > 0 && regex::Regex::new(fault.pattern).unwrap().is_match(&line);
    let fault = hub.faults.iter_mut().find(armed).map(|fault| {
        fault.times -= 1;
        fault.clone()
    });
    let mut answer = match name {
        _ if fault.as_ref().is_some_and(|fault| !fault.lands) => Answer::default(),
        _ if header("authorization") != format!("Bearer {TOKEN}") => refusal(401, "Bad credentials"),
        _ if hub.url.ends_with("/api/v3") != uri.path().starts_with("/api/v3") => refusal(404, "Not Found"),
        _ if method != Method::GET && !header("if-none-match").is_empty() => refusal(400, "A conditional write"),
        Some(REPOSITORY) if hub.name != REPOSITORY => hub.redirect(&method, &format!("/repositories/7{path}")),
        Some(name) if name != hub.name => refusal(404, "Not Found"),
        _ => hub.route(
            &method,
            path,
            &query,
            &serde_json::from_slice(&body).unwrap_or_default(),
        ),
    };
    if let Some(fault) = fault {
        answer = Answer {
            headers: fault.headers,
            ..refusal(fault.status, fault.message)
        };
    }
    let mut text = answer.body.to_string();
    if method == Method::GET && answer.status == 200 {
        let etag = format!("W/\"{}\"", hank::model::text::digest(&text));
        if header("if-none-match") == etag {
            (answer, text) = (
                Answer {
                    status: 304,
                    ..Answer::default()
                },
                String::new(),
            );
        }
        answer.headers.push(("etag", etag));
    }
    let body = String::from_utf8_lossy(&body).into_owned();
    hub.requests.push(Request {
        line,
        body,
        status: answer.status,
        at: Timestamp::now(),
    });
    if answer.status == 0 {
        return Response::new(Body::from_stream(tokio_stream::once(Err::<Bytes, _>(
            "the connection broke",
        ))));
    }
    let response = answer
        .headers
        .iter()
        .fold(Response::builder(), |response, (name, value)| {
            response.header(*name, value)
        });
    response.status(answer.status).body(Body::from(text)).unwrap()
}

impl Hub {
    fn route(&mut self, method: &Method, path: &str, query: &Parameters, body: &Value) -> Answer {
        let text = |field: &str| body[field].as_str().unwrap_or_default().to_owned();
        if text("body").chars().count() > 65_536 {
            return refusal(422, "Body is too long");
        }
        match (method.as_str(), &path.split('/').skip(1).collect::<Vec<_>>()[..]) {
            ("GET", []) => ok(
                json!({ "id": 7, "full_name": self.name, "default_branch": "main", "has_issues": !self.issues_disabled }),
            ),
            ("GET", ["user"]) if self.login.ends_with("[bot]") => {
                refusal(403, "Resource not accessible by integration")
            }
            ("GET", ["user"]) => ok(user(Some(&self.login))),
            ("GET", ["collaborators", login, "permission"]) => {
                let role = if *login == OWNER {
                    "admin"
                } else {
                    self.roles.get(*login).unwrap_or(&"read")
                };
                ok(json!({ "role_name": role, "permission": if role == "triage" { "read" } else { role } }))
            }
            ("GET", ["labels"]) => self.page(path, query, self.labels.iter().map(|name| json!({ "name": name }))),
            ("POST", ["labels"]) if self.labels.iter().any(|name| name.eq_ignore_ascii_case(&text("name"))) => {
                refusal(422, "already_exists")
            }
            ("POST", ["labels"]) => {
                self.labels.push(text("name"));
                ok(body.clone())
            }
            ("GET", ["pulls"]) => {
                let head = query["head"].strip_prefix(&format!("{}:", self.name.split('/').next().unwrap()));
                self.page(path, query, self.open_pull_request(head.unwrap()))
            }
            ("POST", ["pulls"]) if self.open_pull_request(&text("head")).is_some() => refusal(422, "It already exists"),
            ("POST", ["pulls"]) => {
                let pull_request = Some((text("head"), text("base")));
                self.issues.push(Issue {
                    title: text("title"),
                    body: Some(text("body")),
                    pull_request,
                    ..Issue::default()
                });
                ok(self.open_pull_request(&text("head")).unwrap())
            }
            ("GET", ["issues"]) => {
                let is_listed = |issue: &Issue| !issue.closed && !issue.transferred && issue.has(&query["labels"]);
                let listed = (1..)
                    .zip(&self.issues)
                    .filter(|(_, issue)| is_listed(issue) && !self.issues_disabled);
                let mut numbers: Vec<_> = listed.map(|(number, _)| number).collect();
                if query.get("direction").is_none_or(|direction| direction == "desc") {
                    numbers.reverse();
                }
                self.page(path, query, numbers.into_iter().map(|number| self.issue_json(number)))
            }
            ("PATCH", ["issues", "comments", id]) => {
                let mut comments = self.issues.iter_mut().flat_map(|issue| &mut issue.comments);
                comments
                    .find(|comment| comment.id.to_string() == *id)
                    .map_or(refusal(404, "Not Found"), |comment| {
                        comment.body = text("body");
                        ok(comment.json())
                    })
            }
            (_, ["issues", number, rest @ ..]) => self.route_issue(method, number.parse().unwrap(), rest, query, body),
            _ => refusal(404, "Not Found"),
        }
    }

    fn route_issue(
        &mut self,
        method: &Method,
        number: usize,
        rest: &[&str],
        query: &Parameters,
        body: &Value,
    ) -> Answer {
        let (login, path) = (self.login.clone(), format!("/issues/{number}/{}", rest.join("/")));
        let issue = &mut self.issues[number - 1];
        match (method.as_str(), rest) {
            _ if issue.transferred => return self.redirect(method, "/repositories/8/issues/1"),
            ("GET", []) => {}
            ("GET", [list @ ("comments" | "events")]) => {
                let items = if *list == "events" {
                    issue.events.clone()
                } else {
                    issue.comments.iter().map(Comment::json).collect()
                };
                return self.page(&path, query, items);
            }
            ("GET", ["dependencies", "blocked_by"]) => {
                let blockers = issue.blocked_by.clone();
                return self.page(&path, query, blockers.into_iter().map(|other| self.issue_json(other)));
            }
            ("PATCH", []) => (issue.closed, issue.revision) = (body["state"] == "closed", issue.revision + 1),
            ("POST", ["comments"]) => {
                issue.comment(Some(&login), body["body"].as_str().unwrap());
                return ok(issue.comments.last().unwrap().json());
            }
            ("POST", ["labels"]) => issue.label(body["labels"][0].as_str().unwrap(), Some(&login)),
            ("DELETE", ["labels", label]) if issue.has(label) => issue.unlabel(label, Some(&login)),
            _ => return refusal(404, "Not Found"),
        }
        ok(self.issue_json(number))
    }

    fn issue_json(&self, number: usize) -> Value {
        let issue = &self.issues[number - 1];
        let mut shown = json!({
            "number": number,
            "title": issue.title,
            "body": issue.body,
            "state": if issue.closed { "closed" } else { "open" },
            "labels": issue.labels.iter().map(|name| json!({ "name": name })).collect::<Vec<_>>(),
            "comments": issue.comments.len(),
            "created_at": time(0),
            "updated_at": time(issue.revision),
            "issue_dependencies_summary": {
                "blocked_by": issue.blocked_by.iter().filter(|&other| !self.issues[other - 1].closed).count(),
            },
        });
        if self.omits_summaries {
            shown["issue_dependencies_summary"].take();
        }
        if issue.pull_request.is_some() {
            shown["pull_request"] = json!({});
        }
        authored(issue.author.as_deref(), shown)
    }

    fn open_pull_request(&self, head: &str) -> Option<Value> {
        let is_it = |issue: &Issue| !issue.closed && issue.pull_request.as_ref().is_some_and(|ends| ends.0 == head);
        let number = self.issues.iter().position(is_it)? + 1;
        Some(json!({ "html_url": format!("{}/{}/pull/{number}", self.url, self.name) }))
    }

    /// A page names the next by a cursor, and only that.
    fn page(&self, path: &str, query: &Parameters, items: impl IntoIterator<Item = Value>) -> Answer {
        let number = |name: &str, default: usize| query.get(name).map_or(default, |value| value.parse().unwrap());
        let (start, size) = (number("after", 0), number("per_page", 30).min(100));
        let mut rest = items.into_iter().skip(start);
        let mut answer = ok(rest.by_ref().take(size).collect());
        if rest.next().is_some() {
            let kept: String = query
                .iter()
                .filter(|(name, _)| *name != "after")
                .map(|(name, value)| format!("{name}={value}&"))
                .collect();
            let link = format!(
                "<{}/repositories/7{path}?{kept}after={}>; rel=\"next\"",
                self.url,
                start + size
            );
            answer.headers.push(("link", link));
        }
        answer
    }

    fn redirect(&self, method: &Method, path: &str) -> Answer {
        let moved = refusal(if method == Method::GET { 301 } else { 307 }, "Moved Permanently");
        Answer {
            headers: vec![("location", format!("{}{path}", self.url))],
            ..moved
        }
    }
}
