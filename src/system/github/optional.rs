//! Reads what hank can do without. An endpoint that is missing or forbidden loses that detail, and not the run.

use std::time::{Duration, Instant};

use anyhow::Result;
use http::Method;
use serde::de::DeserializeOwned;

use super::client::Client;
use super::error::Cause;

/// A refusal counts against the rate limit each time, so it is remembered for this long.
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(60 * 60);

impl Client {
    /// `what` names the detail, for a warning.
    pub(super) fn optional<T>(&mut self, what: &'static str, path: &str) -> Result<Option<T>>
    where
        T: DeserializeOwned + Clone + Send + 'static,
    {
        self.unless_refused(what, path, |client| client.request(Method::GET, path, None))
    }

    pub(super) fn optional_list<T>(&mut self, what: &'static str, path: &str) -> Result<Option<Vec<T>>>
    where
        T: DeserializeOwned + Clone + Send + 'static,
    {
        self.unless_refused(what, path, |client| client.whole_list(path))
    }

    pub(super) fn unless_refused<T>(
        &mut self,
        what: &'static str,
        path: &str,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.refused_at.retain(|_, at| at.elapsed() < ASK_AGAIN_AFTER);
        if self.refused_at.contains_key(path) {
            return Ok(None);
        }
        let error = match read(self) {
            Ok(found) => return Ok(Some(found)),
            Err(error) => error,
        };
        match Cause::of(&error) {
            Some(Cause::Forbidden) => self.unreadable.push((what, error.to_string())),
            Some(Cause::Missing | Cause::Invalid) => {}
            _ => return Err(error),
        }
        self.refused_at.insert(path.to_owned(), Instant::now());
        Ok(None)
    }
}
