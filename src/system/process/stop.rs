//! Tells every thread of a run that it is to end, and cuts their waits short.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use jiff::Timestamp;

use crate::model::ending::Ending;

/// How long a wait may take to notice that it is over.
pub const POLL: Duration = Duration::from_millis(100);

static HURRY: AtomicBool = AtomicBool::new(false);

/// From now on, a process that is to end is killed outright: the user has pressed Ctrl-C twice.
pub fn hurry() {
    HURRY.store(true, Ordering::Relaxed);
}

pub fn in_a_hurry() -> bool {
    HURRY.load(Ordering::Relaxed)
}

/// The error that unwinds work which was cut short. [`Stop::ending`] says why.
#[derive(Debug)]
pub struct Stopped;

impl std::fmt::Display for Stopped {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("the run was stopped")
    }
}

impl std::error::Error for Stopped {}

#[derive(Clone, Default)]
pub struct Stop {
    ending: Arc<OnceLock<Ending>>,
    parent: Option<Box<Stop>>,
}

impl Stop {
    /// One that can be requested alone, and is also requested whenever this one is.
    pub fn child(&self) -> Self {
        Self {
            ending: Arc::default(),
            parent: Some(Box::new(self.clone())),
        }
    }

    /// The first request stands.
    pub fn request(&self, ending: Ending) {
        let _ = self.ending.set(ending);
    }

    pub fn ending(&self) -> Option<&Ending> {
        self.ending.get().or_else(|| self.parent.as_ref()?.ending())
    }

    pub fn check(&self) -> Result<(), Stopped> {
        self.ending().map_or(Ok(()), |_| Err(Stopped))
    }

    /// The deadline is on the wall clock, so a laptop that slept wakes up right.
    pub fn sleep_until(&self, deadline: Timestamp) -> Result<(), Stopped> {
        loop {
            self.check()?;
            match Duration::try_from(Timestamp::now().duration_until(deadline)) {
                Ok(left) if !left.is_zero() => std::thread::sleep(left.min(POLL)),
                _ => return Ok(()),
            }
        }
    }
}
