//! Makes one request at a time through octocrab: conditional when it reads, and never repeated.

use std::any::Any;
use std::collections::HashMap;
use std::time::Instant;

use anyhow::Result;
use http::header::{ACCEPT, ETAG, IF_NONE_MATCH, USER_AGENT};
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode};
use jiff::Timestamp;
use octocrab::{FromResponse, Octocrab, Page};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::access::Access;
use super::error::{Cause, advice, complaint};
use crate::model::issue::Repository;
use crate::model::text::one_line;
use crate::policy::github_limits::LimitHeaders;
use crate::system::network::http::{self as network, block_on};
use crate::system::process::stop::{POLL, Stop, Stopped};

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
    limited_in_a_row: u32,
    /// When each optional path was last refused.
    pub(super) refused_at: HashMap<String, Instant>,
    /// What the token may not read, with GitHub's reason, until the user has been told.
    pub(super) unreadable: Vec<(&'static str, String)>,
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
        let http = network::build(network::builder().redirect(reqwest::redirect::Policy::none()))?;
        // Given the API's path too, octocrab would put it before that of GraphQL. Every address here is whole.
        let octocrab = Octocrab::builder()
            .base_uri(access.api.join("/")?.as_str())?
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
            limited_in_a_row: 0,
            refused_at: HashMap::new(),
            unreadable: Vec::new(),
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

    pub(super) fn write(&mut self, method: Method, path: &str, body: Value) -> Result<()> {
        self.request::<IgnoredAny>(method, path, Some(body)).map(drop)
    }

    /// Empty if what it belongs to is gone.
    pub(super) fn list<T: DeserializeOwned + Clone + Send + 'static>(&mut self, path: &str) -> Result<Vec<T>> {
        Ok(Cause::Missing.tolerate(self.whole_list(path))?.unwrap_or_default())
    }

    pub(super) fn whole_list<T: DeserializeOwned + Clone + Send + 'static>(&mut self, path: &str) -> Result<Vec<T>> {
        let (items, last_page) = self.pages(path)?;
        if ends_on_full_page(&items) {
            self.cache.remove(&last_page);
        }
        Ok(items)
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

    pub(super) fn address(&self, path: &str) -> String {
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
            return Err(Cause::Limited.error("GitHub's rate limit has been reached"));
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
        let mut reply = self.unless_stopped(self.exchange::<T>(request, body))?;
        tracing::debug!("{method} {address}: {}", reply.status);
        let cached = self
            .cache
            .get(address)
            .and_then(|cached| cached.value.downcast_ref::<T>());
        match (&reply.content, cached, reply.headers.get(ETAG)) {
            (Err(_), Some(value), _) if reply.status == StatusCode::NOT_MODIFIED => {
                reply.status = StatusCode::OK;
                reply.content = Ok(value.clone());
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
        let request = self.octocrab.build_request(request, body)?;
        let response = self.octocrab.execute(request).await?;
        let status = response.status();
        let headers = response.headers().clone();
        let content = if status.is_success() {
            Ok(T::from_response(response).await?)
        } else {
            Err(self.octocrab.body_to_string(response).await.unwrap_or_default())
        };
        Ok(Reply {
            status,
            headers,
            content,
        })
    }

    /// Runs an exchange with GitHub until it ends, or the run does.
    pub(super) fn unless_stopped<T>(&self, exchange: impl Future<Output = Result<T>>) -> Result<T> {
        let may_go_on = || match self.deadline {
            Some(deadline) => Instant::now() < deadline,
            None => self.stop.check().is_ok(),
        };
        let cut_short = async {
            while may_go_on() {
                tokio::time::sleep(POLL).await;
            }
        };
        let answer = block_on(async {
            tokio::select! {
                biased;
                () = cut_short => None,
                answer = exchange => Some(answer),
            }
        });
        let why = match answer {
            Some(Ok(answer)) => return Ok(answer),
            Some(Err(error)) => one_line(&error.root_cause().to_string(), 200),
            None if self.deadline.is_some() => "it took too long".to_owned(),
            None => return Err(Stopped.into()),
        };
        let message = format!("no usable answer from {}: {why}", self.root());
        Err(match network::certificate_advice(&why) {
            Some(advice) => Cause::Other.error(format!("{message}. {advice}")),
            None => Cause::Unavailable.error(message),
        })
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
        let limits = LimitHeaders {
            status: reply.status.as_u16(),
            retry_after: number("retry-after"),
            remaining: number("x-ratelimit-remaining"),
            reset: number("x-ratelimit-reset"),
            message: &message,
        };
        self.quiet_until = limits.quiet_until(Timestamp::now(), self.limited_in_a_row);
        self.limited_in_a_row = if limits.is_limited() {
            self.limited_in_a_row + 1
        } else {
            0
        };
        if let Ok(content) = reply.content {
            return Ok(content);
        }
        let status = limits.status;
        let cause = if limits.is_limited() {
            Cause::Limited
        } else {
            Cause::of_status(status)
        };
        let address = self.address(path);
        let path = address
            .trim_start_matches(self.root())
            .split('?')
            .next()
            .unwrap_or_default();
        let mut text = format!("GitHub answered {status} to {method} {path} ({message})");
        if cause != Cause::Limited
            && let Some(advice) = advice(status, &message, &self.access)
        {
            text = format!("{text}. {advice}");
        }
        Err(cause.error(text))
    }
}

/// Such a page reads as unchanged when another is added after it.
pub(super) fn ends_on_full_page<T>(items: &[T]) -> bool {
    !items.is_empty() && items.len().is_multiple_of(PAGE_SIZE)
}

pub(super) fn encode(text: &str) -> String {
    utf8_percent_encode(text, &const { NON_ALPHANUMERIC.remove(b'-').remove(b'_') }).to_string()
}
