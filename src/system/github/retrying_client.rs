//! Repeats a step that failed for a passing reason.

use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

use super::client::Client;
use super::error::Cause;
use crate::policy::backoff::Backoff;

/// Enough for a brief failure. What to do about an outage is for the caller to decide.
const RETRIES: u32 = 3;
const PAUSES: Backoff = Backoff::doubling(Duration::from_millis(500), Duration::from_secs(2));
/// For this long after the retries were used up, a failure is taken for the same outage.
const OUTAGE: Duration = Duration::from_secs(30);
/// For all the requests of a run that is ending.
const TIME_WHILE_ENDING: Duration = Duration::from_secs(5);

type Wait = Box<dyn Fn(&str, Timestamp) -> Result<()> + Send>;

/// A [`Client`], and the way to wait for it.
pub struct RetryingClient {
    client: Client,
    wait: Wait,
    gave_up_at: Option<Instant>,
}

impl RetryingClient {
    /// `wait` shows a reason and sleeps until the time given.
    pub fn new(client: Client, wait: impl Fn(&str, Timestamp) -> Result<()> + Send + 'static) -> Self {
        Self {
            client,
            wait: Box::new(wait),
            gave_up_at: None,
        }
    }

    /// The whole step is repeated, so one that writes must first read whether its write has already landed.
    pub fn attempt<T>(&mut self, mut step: impl FnMut(&mut Client) -> Result<T>) -> Result<T> {
        let in_outage = self.gave_up_at.is_some_and(|at| at.elapsed() < OUTAGE);
        let mut retries = 0;
        loop {
            let error = match step(&mut self.client) {
                Err(error) if self.client.deadline.is_none() => error,
                result => return result,
            };
            match (Cause::of(&error), self.client.quiet_until) {
                (Some(Cause::Limited), Some(until)) => (self.wait)("GitHub's rate limit", until)?,
                (Some(Cause::Unavailable), _) if retries < RETRIES && !in_outage => {
                    (self.wait)("GitHub is unavailable", Timestamp::now() + PAUSES.pause(retries))?;
                    retries += 1;
                }
                (Some(Cause::Unavailable), _) => {
                    self.gave_up_at = Some(Instant::now());
                    return Err(error);
                }
                _ => return Err(error),
            }
        }
    }

    /// What GitHub would not show since this was last asked, with its reason.
    pub fn take_unreadable(&mut self) -> Vec<(&'static str, String)> {
        std::mem::take(&mut self.client.unreadable)
    }

    /// From now on each step is tried once, even if the run has been stopped, and all of them get a few seconds.
    pub fn hurry(&mut self) {
        self.client.deadline = Some(Instant::now() + TIME_WHILE_ENDING);
    }

    pub fn stop_hurrying(&mut self) {
        self.client.deadline = None;
    }
}
