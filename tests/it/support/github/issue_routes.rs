//! The stand-in's routes for the repository, its people, labels and issues.

use axum::http::Method;
use serde_json::{Value, json};

use super::Hub;
use super::answer::{Answer, Parameters, ok, refusal};
use super::issue::{Comment, Issue, OWNER, authored, time, user};

impl Hub {
    pub(super) fn route(&mut self, method: &Method, path: &str, query: &Parameters, body: &Value) -> Answer {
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
            (method, parts) => self.route_pull_requests(method, parts, query, body),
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
            ("PATCH", []) => {
                issue.closed = body["state"] == "closed";
                issue.revision += 1;
            }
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

    /// The one query that hank makes.
    pub(super) fn graphql(&self, request: &Value) -> Answer {
        if self.lacks_graphql {
            return refusal(404, "Not Found");
        }
        let issue = &self.issues[request["variables"]["number"].as_u64().unwrap() as usize - 1];
        let body = issue.body.clone().unwrap_or_default();
        let text = json!({ "title": issue.title, "body": body, "lastEditedAt": issue.body_edited_in.map(time) });
        ok(json!({ "data": { "repository": { "issue": text } } }))
    }

    /// A page names the next by a cursor, and only that.
    pub(super) fn page(&self, path: &str, query: &Parameters, items: impl IntoIterator<Item = Value>) -> Answer {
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

    pub(super) fn redirect(&self, method: &Method, path: &str) -> Answer {
        let moved = refusal(if method == Method::GET { 301 } else { 307 }, "Moved Permanently");
        Answer {
            headers: vec![("location", format!("{}{path}", self.url))],
            ..moved
        }
    }
}
