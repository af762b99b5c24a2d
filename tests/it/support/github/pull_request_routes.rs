//! The stand-in's routes for pull requests, their reviews and their checks. Commits come from a real repository.

use std::process::Command;

use serde_json::{Value, json};

use super::Hub;
use super::answer::{Answer, Parameters, ok, refusal};
use super::issue::{Issue, time};

#[derive(Clone, Default)]
pub struct Check {
    pub name: &'static str,
    /// It fails on the commits that have this file.
    pub fails_with_file: &'static str,
    pub summary: &'static str,
    pub annotation: &'static str,
    pub log: &'static str,
    /// A commit status, and not a check run.
    pub is_status: bool,
}

impl Hub {
    pub(super) fn route_pull_requests(
        &mut self,
        method: &str,
        parts: &[&str],
        query: &Parameters,
        body: &Value,
    ) -> Answer {
        let path = format!("/{}", parts.join("/"));
        let index = |number: &str| number.parse::<usize>().unwrap() - 1;
        match (method, parts) {
            ("GET", ["pulls"]) => {
                let owner = format!("{}:", self.name.split('/').next().unwrap());
                let head = query.get("head").and_then(|head| head.strip_prefix(&owner));
                let open = self.open_pull_requests(head).into_iter();
                self.page(&path, query, open.map(|index| self.pull_request_json(index)))
            }
            ("POST", ["pulls"]) => self.create_pull_request(body),
            ("GET", ["pulls", number]) => {
                let mut shown = self.pull_request_json(index(number));
                let [head, base] = ["head", "base"].map(|end| shown[end]["sha"].as_str().unwrap());
                let merges = self.git(&["merge-tree", "--write-tree", head, base]).is_some();
                shown["mergeable"] = json!((!self.is_slow_to_merge).then_some(merges));
                ok(shown)
            }
            ("GET", ["pulls", number, "reviews"]) => self.page(&path, query, reviews(&self.issues[index(number)])),
            ("GET", ["pulls", number, "comments"]) => {
                self.page(&path, query, line_comments(&self.issues[index(number)]))
            }
            ("GET", ["commits", commit, "check-runs"]) => {
                ok(json!({ "check_runs": self.results(commit, |check| !check.is_status) }))
            }
            ("GET", ["commits", commit, "status"]) => {
                ok(json!({ "statuses": self.results(commit, |check| check.is_status) }))
            }
            ("GET", ["check-runs", id, "annotations"]) => {
                ok(json!([{ "path": "solved.txt", "start_line": 7, "message": self.checks[index(id)].annotation }]))
            }
            ("GET", ["actions", "jobs", id, "logs"]) => match &self.log_storage {
                Some(url) => Answer {
                    headers: vec![("location", url.clone())],
                    ..refusal(302, "Found")
                },
                None => ok(json!(self.checks[index(id)].log)),
            },
            _ => refusal(404, "Not Found"),
        }
    }

    fn create_pull_request(&mut self, body: &Value) -> Answer {
        let text = |field: &str| body[field].as_str().unwrap_or_default().to_owned();
        if text("title").is_empty() || !self.open_pull_requests(Some(&text("head"))).is_empty() {
            return refusal(422, "Validation Failed");
        }
        self.issues.push(Issue {
            title: text("title"),
            body: Some(text("body")),
            pull_request: Some((text("head"), text("base"))),
            ..Issue::default()
        });
        ok(self.pull_request_json(self.issues.len() - 1))
    }

    /// Their indexes: of all, or of those from one of the repository's own branches.
    fn open_pull_requests(&self, branch: Option<&str>) -> Vec<usize> {
        let is_listed = |issue: &Issue| match (&issue.pull_request, branch) {
            (Some((head, _)), Some(branch)) => !issue.closed && !issue.is_from_fork && head == branch,
            (ends, _) => !issue.closed && ends.is_some(),
        };
        (0..self.issues.len())
            .rev()
            .filter(|&index| is_listed(&self.issues[index]))
            .collect()
    }

    fn pull_request_json(&self, index: usize) -> Value {
        let issue = &self.issues[index];
        let (head, base) = issue.pull_request.as_ref().unwrap();
        let end = |branch: &str, repository: u64| {
            let sha = self.git(&["rev-parse", "--verify", branch]).unwrap_or_default();
            json!({ "ref": branch, "sha": sha, "repo": { "id": repository } })
        };
        json!({
            "number": index + 1,
            "title": issue.title,
            "state": if issue.closed { "closed" } else { "open" },
            "html_url": format!("{}/{}/pull/{}", self.url, self.name, index + 1),
            "head": end(head, if issue.is_from_fork { 8 } else { 7 }),
            "base": end(base, 7),
            "updated_at": time(issue.revision),
        })
    }

    /// Each has the fields of a check run and those of a status.
    fn results(&self, commit: &str, is_wanted: fn(&Check) -> bool) -> Vec<Value> {
        let wanted = (1..).zip(&self.checks).filter(|(_, check)| is_wanted(check));
        let result = |(id, check): (u64, &Check)| {
            let has_file = self.git(&["cat-file", "-e", &format!("{commit}:{}", check.fails_with_file)]);
            let state = if has_file.is_some() { "failure" } else { "success" };
            json!({
                "id": id,
                "name": check.name, "conclusion": state, "output": { "title": null, "summary": check.summary },
                "context": check.name, "state": state, "description": check.summary,
            })
        };
        wanted.map(result).collect()
    }

    /// `None` if the command fails.
    fn git(&self, args: &[&str]) -> Option<String> {
        let output = Command::new("git")
            .arg("--git-dir")
            .arg(&self.origin)
            .args(args)
            .output()
            .unwrap();
        output
            .status
            .success()
            .then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}

fn reviews(pull_request: &Issue) -> Vec<Value> {
    let mut shown = Vec::new();
    for review in &pull_request.reviews {
        let mut json = review.comment.json();
        json["state"] = json!(review.state);
        shown.push(json);
    }
    shown
}

fn line_comments(pull_request: &Issue) -> Vec<Value> {
    let mut shown = Vec::new();
    for review in &pull_request.reviews {
        for (path, line, comment) in &review.on_lines {
            let mut json = comment.json();
            json["pull_request_review_id"] = json!(review.comment.id);
            json["path"] = json!(path);
            json["line"] = Value::Null;
            json["original_line"] = json!(line);
            json["diff_hunk"] = json!("@@ -0,0 +1 @@\n+the line");
            shown.push(json);
        }
    }
    shown
}
