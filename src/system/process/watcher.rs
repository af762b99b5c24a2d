//! Who reads a process's output, and says when it is to end.

use std::time::{Duration, Instant};

use super::stop::Stop;

pub trait Watcher {
    /// The next bytes of stdout, if the command has it piped.
    fn output(&mut self, _bytes: &[u8]) {}

    /// Asked several times a second, until it says yes.
    fn wants_end(&mut self) -> bool;
}

/// Ends a process when its time is up or its run is stopped.
pub struct TimeLimit<'a> {
    started: Instant,
    limit: Duration,
    stop: Option<&'a Stop>,
    pub expired: bool,
}

impl<'a> TimeLimit<'a> {
    pub fn new(limit: Duration, stop: Option<&'a Stop>) -> Self {
        Self {
            started: Instant::now(),
            limit,
            stop,
            expired: false,
        }
    }
}

impl Watcher for TimeLimit<'_> {
    fn wants_end(&mut self) -> bool {
        self.expired = self.started.elapsed() >= self.limit;
        self.expired || self.stop.is_some_and(|stop| stop.ending().is_some())
    }
}
