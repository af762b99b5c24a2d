//! Waits for new issues, and for GitHub to come back.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::Issues;
use crate::model::event::{WaitEnded, WaitStarted};
use crate::sources::Source;
use crate::system::github::Fault;
use crate::system::project::control::Control;

/// Looks start close together, since one new issue is often followed by another.
const FIRST_LOOK: Duration = Duration::from_secs(2);
const SLOWEST_LOOK: Duration = Duration::from_secs(15);
/// How long an issue that was not ours to take is passed over, at least.
const PASS_OVER: Duration = Duration::from_secs(60);

impl Issues {
    /// Repeats a step through an outage by the `RETRY_*` settings, or with `--watch` for as long as it lasts.
    pub(super) fn persist<T>(&mut self, mut step: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        let mut pause = self.retry.initial.max(Duration::from_secs(1));
        let mut retries = 0..self.retry.max_attempts;
        loop {
            match step(self) {
                Err(error) if Fault::will_pass(&error) && (retries.next().is_some() || self.options.watch) => {
                    self.recorder
                        .wait(0, &error.to_string(), Timestamp::now() + pause, &self.stop)?;
                    let longer = Duration::try_from_secs_f64(pause.as_secs_f64() * self.retry.multiplier);
                    pause = longer.unwrap_or(self.retry.max).min(self.retry.max).max(pause);
                }
                result => return result,
            }
        }
    }

    /// Returns for a pause, or once another issue is ready. Any that is ready now is one that the run has set aside.
    pub(super) fn watch(&mut self) -> Result<bool> {
        let (mut pause, mut shown_at) = (FIRST_LOOK, None);
        let declined: Vec<_> = self.ready().iter().map(|issue| issue.number).collect();
        let watched = loop {
            // Any other wait will have taken this one off the display.
            if shown_at != Some(self.recorder.revision()) {
                self.recorder.emit(WaitStarted {
                    worker: 0,
                    reason: "watching for new issues".to_owned(),
                    until: None,
                })?;
                shown_at = Some(self.recorder.revision());
            }
            self.reconsider_others();
            let looked = self
                .stop
                .sleep_until(Timestamp::now() + pause)
                .map_err(Into::into)
                .and_then(|()| self.sync());
            let has_news = self.ready().iter().any(|issue| !declined.contains(&issue.number));
            if looked.is_err() || has_news || Control::of(&self.project).pause_requested() {
                break looked;
            }
            pause = pause.mul_f32(1.25).min(SLOWEST_LOOK);
        };
        self.recorder.emit(WaitEnded { worker: 0 })?;
        watched.map(|_| true)
    }

    /// Before the run ends: a queue that could not be read is not known to be empty, and outcomes may be unsent.
    pub(super) fn catch_up(&mut self) -> Result<bool> {
        if !self.stale && self.unsent().is_empty() {
            return Ok(false);
        }
        let caught_up = self.persist(|this| {
            this.refresh()?;
            match this.unsent().first() {
                Some(number) => Err(Fault::Unavailable.error(format!("GitHub has yet to be told about #{number}"))),
                None => Ok(()),
            }
        });
        match caught_up {
            Err(error) if self.stale || !Fault::will_pass(&error) => Err(error),
            _ => Ok(!self.ready().is_empty()),
        }
    }

    /// Called only when idle or after a claim, so that a runner which is looking for work always gets further.
    pub(super) fn reconsider_others(&mut self) {
        self.elsewhere.retain(|_, since| since.elapsed() < PASS_OVER);
    }
}
