//! Diffs and actions are for whoever started the dashboard, so they need the secret that it printed.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use ring::digest::{SHA256, digest};
use uuid::Uuid;

const NO_SECRET: &str = "This needs the secret. Open the whole address that `hank dash` printed when it started.";

pub struct Access {
    pub secret: String,
    /// Any user of the machine can read a browser's command line, so that gets this, which buys the secret once.
    ticket: Mutex<Option<String>>,
}

impl Access {
    pub fn new() -> Self {
        Self {
            secret: random_word(),
            ticket: Mutex::new(None),
        }
    }

    pub fn issue_ticket(&self) -> String {
        self.ticket.lock().insert(random_word()).clone()
    }

    pub fn allows(&self, headers: &HeaderMap) -> bool {
        is_borne(&self.secret, headers)
    }
}

pub async fn require_secret(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    if request.method() != Method::GET && !is_from_this_page(request.headers()) {
        return (StatusCode::FORBIDDEN, "Another site may not act on this dashboard.").into_response();
    }
    if !access.allows(request.headers()) {
        return (StatusCode::FORBIDDEN, NO_SECRET).into_response();
    }
    next.run(request).await
}

pub async fn redeem_ticket(State(access): State<Arc<Access>>, headers: HeaderMap) -> Response {
    let is_good = |ticket: &mut String| is_from_this_page(&headers) && is_borne(ticket, &headers);
    match access.ticket.lock().take_if(is_good) {
        Some(_) => access.secret.clone().into_response(),
        None => (StatusCode::FORBIDDEN, NO_SECRET).into_response(),
    }
}

fn random_word() -> String {
    Uuid::new_v4().simple().to_string()
}

/// Digests are compared, so that the time taken says nothing about the word.
fn is_borne(word: &str, headers: &HeaderMap) -> bool {
    let given = headers
        .get(header::AUTHORIZATION)
        .and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
    given.is_some_and(|given| digest(&SHA256, given).as_ref() == digest(&SHA256, word.as_bytes()).as_ref())
}

/// A browser names the page behind every such request. A script names none.
fn is_from_this_page(headers: &HeaderMap) -> bool {
    let Some(origin) = headers.get(header::ORIGIN) else {
        return true;
    };
    let host = headers.get(header::HOST).map(|host| host.as_bytes());
    origin
        .as_bytes()
        .strip_prefix(b"http://")
        .is_some_and(|named| Some(named) == host)
}
