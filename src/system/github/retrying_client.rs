//! Repeats a step that failed for a passing reason.

use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

use super::client::Client;
use super::failure::Fault;

/// Enough for a hiccup. What to do about an outage is for the caller to decide.
const PAUSES: [Duration; 3] = [
    Duration::from_millis(500),
    Duration::from_secs(1),
    Duration::from_secs(2),
];
/// For this long after those were used up, a failure is taken for the same outage.
const OUTAGE: Duration = Duration::from_secs(30);
/// For all the requests of a run that is ending.
const LAST_MOMENTS: Duration = Duration::from_secs(5);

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
        let mut pauses = PAUSES.into_iter().filter(|_| !in_outage);
        loop {
            let error = match step(&mut self.client) {
                Err(error) if self.client.deadline.is_none() => error,
                result => return result,
            };
            match (Fault::of(&error), self.client.quiet_until) {
                (Some(Fault::Limited), Some(until)) => (self.wait)("GitHub's rate limit", until)?,
                (Some(Fault::Unavailable), _) => match pauses.next() {
                    Some(pause) => (self.wait)("GitHub is unavailable", Timestamp::now() + pause)?,
                    None => {
                        self.gave_up_at = Some(Instant::now());
                        return Err(error);
                    }
                },
                _ => return Err(error),
            }
        }
    }

    /// While on, each step is tried once, even if the run has been stopped, and all of them get a few seconds.
    pub fn hurry(&mut self, on: bool) {
        self.client.deadline = on.then(|| Instant::now() + LAST_MOMENTS);
    }
}
