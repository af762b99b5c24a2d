//! Makes one request at a time through octocrab: conditional when it reads, and never repeated.

use std::any::Any;
use std::collections::HashMap;
use std::time::Instant;

use anyhow::{Context, Result};
use http::header::{ACCEPT, ETAG, IF_NONE_MATCH, USER_AGENT};
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode};
use jiff::Timestamp;
use octocrab::{FromResponse, Octocrab, Page};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::access::Access;
use super::failure::Fault;
use crate::model::issue::Repository;
use crate::model::text::one_line;
use crate::policy::github_limits::Signals;
use crate::system::network::http::{block_on, builder};
use crate::system::process::stop::{POLL, Stop, Stopped};
use crate::system::secrets;

pub(super) const PAGE_SIZE: usize = 100;
const MOST_CACHED: usize = 4096;

pub struct Client {
    octocrab: Octocrab,
    pub(super) access: Access,
    /// By address.
    pub(super) cache: HashMap<String, Cached>,
    pub(super) stop: Stop,
    /// Set while the run is ending: requests then go out in spite of `stop`, until this time.
    pub(super) deadline: Option<Instant>,
    pub(super) quiet_until: Option<Timestamp>,
    strikes: u32,
}

pub(super) struct Cached {
    etag: HeaderValue,
    pub value: Box<dyn Any + Send>,
    pub used: Instant,
}

struct Reply<T> {
    status: StatusCode,
    headers: HeaderMap,
    /// The content of a success, or the body of anything else.
    content: Result<T, String>,
}

impl Client {
    pub fn new(access: Access, stop: Stop) -> Result<Self> {
        // reqwest would resend a redirected POST as a GET, and follow an issue into another repository.
        let http = builder()
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .context("cannot set up HTTPS")?;
        let octocrab = Octocrab::builder()
            .base_uri(access.api.as_str())?
            .personal_token(access.token.clone())
            .add_header(ACCEPT, "application/vnd.github+json".to_owned())
            .add_header(USER_AGENT, concat!("hank/", env!("CARGO_PKG_VERSION")).to_owned());
        let octocrab = block_on(async { octocrab.build_with_reqwest(http) })?;
        Ok(Self {
            octocrab,
            access,
            cache: HashMap::new(),
            stop,
            deadline: None,
            quiet_until: None,
            strikes: 0,
        })
    }

    /// Reads the repository, and from now on uses the name that it has today.
    pub(super) fn locate(&mut self) -> Result<Repository> {
        let mut reply = self.send::<Repository>(Method::GET, &self.address(""), None)?;
        if let Some(location) = reply.headers.get("location").and_then(|value| value.to_str().ok()) {
            let location = self.own_address(location)?;
            reply = self.send(Method::GET, &location, None)?;
        }
        let repository = self.content(reply, "GET", "")?;
        self.access.repository.clone_from(&repository.full_name);
        Ok(repository)
    }

    /// `path` is within the repository, unless it is a whole address.
    pub(super) fn request<T>(&mut self, method: Method, path: &str, body: Option<Value>) -> Result<T>
    where
        T: FromResponse + Clone + Send + 'static,
    {
        let address = self.address(path);
        let mut reply = self.send(method.clone(), &address, body.as_ref())?;
        if reply.status.is_redirection() {
            self.locate()?;
            if self.address(path) != address {
                reply = self.send(method.clone(), &self.address(path), body.as_ref())?;
            }
        }
        self.content(reply, method.as_str(), path)
    }

    /// Every page of a list, and the address of the last.
    pub(super) fn pages<T>(&mut self, path: &str) -> Result<(Vec<T>, String)>
    where
        T: DeserializeOwned + Clone + Send + 'static,
    {
        let mut path = format!(
            "{path}{}per_page={PAGE_SIZE}",
            if path.contains('?') { '&' } else { '?' }
        );
        let mut items = Vec::new();
        loop {
            let page: Page<T> = self.request(Method::GET, &path, None)?;
            items.extend(page.items);
            match page.next {
                Some(next) => path = self.own_address(&next.to_string())?,
                None => return Ok((items, self.address(&path))),
            }
        }
    }

    pub(super) fn root(&self) -> &str {
        self.access.api.as_str().trim_end_matches('/')
    }

    fn address(&self, path: &str) -> String {
        if path.starts_with("http") {
            path.to_owned()
        } else {
            format!("{}/repos/{}{path}", self.root(), self.access.repository)
        }
    }

    /// Moves an address that GitHub gave onto the host that the user chose: a proxy's links name the server behind it.
    fn own_address(&self, given: &str) -> Result<String> {
        let given = self.access.api.join(given)?;
        let mut own = self.access.api.clone();
        own.set_path(given.path());
        own.set_query(given.query());
        Ok(own.into())
    }

    fn send<T>(&mut self, method: Method, address: &str, body: Option<&Value>) -> Result<Reply<T>>
    where
        T: FromResponse + Clone + Send + 'static,
    {
        if self.quiet_until.is_some_and(|until| until > Timestamp::now()) {
            return Err(Fault::Limited.error("GitHub's rate limit has been reached"));
        }
        let is_read = method == Method::GET;
        let cached = self
            .cache
            .get_mut(address)
            .filter(|cached| is_read && cached.value.is::<T>());
        let mut request = Request::builder().method(&method).uri(address);
        if let Some(cached) = cached {
            cached.used = Instant::now();
            request = request.header(IF_NONE_MATCH, &cached.etag);
        }
        let mut reply = block_on(self.exchange::<T>(request, body))?;
        tracing::debug!("{method} {address}: {}", reply.status);
        let cached = self
            .cache
            .get(address)
            .and_then(|cached| cached.value.downcast_ref::<T>());
        match (&reply.content, cached, reply.headers.get(ETAG)) {
            (Err(_), Some(value), _) if reply.status == StatusCode::NOT_MODIFIED => {
                (reply.status, reply.content) = (StatusCode::OK, Ok(value.clone()));
            }
            (Ok(value), _, Some(etag)) if is_read => {
                if self.cache.len() >= MOST_CACHED {
                    self.cache.clear();
                }
                let cached = Cached {
                    etag: etag.clone(),
                    value: Box::new(value.clone()),
                    used: Instant::now(),
                };
                self.cache.insert(address.to_owned(), cached);
            }
            _ => {}
        }
        Ok(reply)
    }

    async fn exchange<T: FromResponse>(
        &self,
        request: http::request::Builder,
        body: Option<&Value>,
    ) -> Result<Reply<T>> {
        let answered = async {
            let response = self
                .octocrab
                .execute(self.octocrab.build_request(request, body)?)
                .await?;
            let (status, headers) = (response.status(), response.headers().clone());
            let content = match status.is_success() {
                true => Ok(T::from_response(response).await?),
                false => Err(self.octocrab.body_to_string(response).await.unwrap_or_default()),
            };
            anyhow::Ok(Reply {
                status,
                headers,
                content,
            })
        };
        let cut_short = async {
            while self
                .deadline
                .map_or(self.stop.check().is_ok(), |deadline| Instant::now() < deadline)
            {
                tokio::time::sleep(POLL).await;
            }
        };
        let unavailable = |why: &str| Fault::Unavailable.error(format!("no usable answer from {}: {why}", self.root()));
        tokio::select! {
            biased;
            () = cut_short => {
                Err(if self.deadline.is_some() { unavailable("it took too long") } else { Stopped.into() })
            }
            reply = answered => reply.map_err(|error| unavailable(&one_line(&error.root_cause().to_string(), 200))),
        }
    }

    /// Notes what the reply says about rate limits, and turns anything but a success into an error.
    fn content<T>(&mut self, reply: Reply<T>, method: &str, path: &str) -> Result<T> {
        let number = |name| reply.headers.get(name)?.to_str().ok()?.trim().parse().ok();
        let message = reply
            .content
            .as_ref()
            .err()
            .map(|body| complaint(body))
            .unwrap_or_default();
        let signals = Signals {
            status: reply.status.as_u16(),
            retry_after: number("retry-after"),
            remaining: number("x-ratelimit-remaining"),
            reset: number("x-ratelimit-reset"),
            message: &message,
        };
        self.quiet_until = signals.quiet_until(Timestamp::now(), self.strikes);
        self.strikes = if signals.is_limited() { self.strikes + 1 } else { 0 };
        reply.content.map_err(|_| {
            let fault = if signals.is_limited() {
                Fault::Limited
            } else {
                Fault::of_status(signals.status)
            };
            let (what, source) = (self.address(path), self.access.token_source);
            let what = what
                .trim_start_matches(self.root())
                .split('?')
                .next()
                .unwrap_or_default();
            let advice = match (signals.status, fault) {
                (401, _) => format!(". Put a valid token in GH_TOKEN; this one came from {source}."),
                (_, Fault::Forbidden) => format!(". Check what the token from {source} is allowed to do."),
                _ => String::new(),
            };
            fault.error(format!(
                "GitHub answered {} to {method} {what} ({message}){advice}",
                signals.status
            ))
        })
    }
}

/// GitHub's own words for an error, with its details.
fn complaint(body: &str) -> String {
    let body: Value = serde_json::from_str(body).unwrap_or_default();
    let details = body["errors"].as_array().into_iter().flatten();
    let details = details.filter_map(|detail| detail["message"].as_str().or(detail["code"].as_str()));
    let words: Vec<_> = [body["message"].as_str().unwrap_or("no reason given")]
        .into_iter()
        .chain(details)
        .collect();
    one_line(&secrets::hide(&words.join(": ")), 300)
}
