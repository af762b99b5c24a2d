//! The stand-in's issues and pull requests, with what is said on them.

use std::sync::atomic::{AtomicU64, Ordering};

use jiff::Timestamp;
use serde_json::{Value, json};

pub const OWNER: &str = "octo";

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
    /// Of a pull request.
    pub reviews: Vec<Review>,
    pub is_from_fork: bool,
    pub(super) body_edited_in: Option<i64>,
    pub(super) events: Vec<Value>,
    /// Rises by one with each change, and is shown as a time.
    pub(super) revision: i64,
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub author: Option<String>,
    pub body: String,
    pub(super) id: u64,
}

#[derive(Clone, Debug)]
pub struct Review {
    pub comment: Comment,
    pub state: &'static str,
    /// Each with its file and line.
    pub on_lines: Vec<(&'static str, u64, Comment)>,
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
        self.comments.push(Comment::new(author, body));
        self.revision += 1;
    }

    pub fn review(&mut self, author: &str, state: &'static str, body: &str) -> &mut Review {
        self.reviews.push(Review {
            comment: Comment::new(Some(author), body),
            state,
            on_lines: Vec::new(),
        });
        self.reviews.last_mut().unwrap()
    }

    pub(super) fn note_edits_since(&mut self, before: &Self) {
        if self.body != before.body {
            self.body_edited_in = Some(before.revision + 1);
        }
        if self.title != before.title {
            self.events
                .push(json!({ "id": 0, "event": "renamed", "created_at": time(before.revision + 1) }));
        }
    }

    fn record(&mut self, event: &str, label: &str, actor: Option<&str>) {
        self.revision += 1;
        let (id, at) = (self.revision, time(self.revision));
        self.events.push(
            json!({ "id": id, "event": event, "label": { "name": label }, "actor": user(actor), "created_at": at }),
        );
    }
}

impl Review {
    pub fn on_line(&mut self, path: &'static str, line: u64, body: &str) {
        let comment = Comment::new(self.comment.author.as_deref(), body);
        self.on_lines.push((path, line, comment));
    }
}

impl Comment {
    fn new(author: Option<&str>, body: &str) -> Self {
        static IDS: AtomicU64 = AtomicU64::new(1 << 40);
        Self {
            author: author.map(Into::into),
            body: body.into(),
            id: IDS.fetch_add(1, Ordering::Relaxed),
        }
    }

    pub(super) fn json(&self) -> Value {
        authored(self.author.as_deref(), json!({ "id": self.id, "body": self.body }))
    }
}

pub fn time(revision: i64) -> String {
    Timestamp::from_second(1_700_000_000 + 60 * revision)
        .unwrap()
        .to_string()
}

pub fn user(login: Option<&str>) -> Value {
    json!(login.map(|login| json!({ "login": login, "type": if login.ends_with("[bot]") { "Bot" } else { "User" } })))
}

pub fn authored(author: Option<&str>, mut post: Value) -> Value {
    post["user"] = user(author);
    post["author_association"] = json!(if author == Some(OWNER) { "OWNER" } else { "NONE" });
    post
}
