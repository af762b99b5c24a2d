//! Waits for new issues, and for GitHub to come back.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::issues::Issues;
use crate::model::event::{WaitEnded, WaitStarted};
use crate::policy::backoff::Backoff;
use crate::sources::Source;
use crate::system::github::Cause;
use crate::system::project::control::Control;

/// Looks start close together, since one new issue is often followed by another.
const LOOKS: Backoff = Backoff {
    first: Duration::from_secs(2),
    multiplier: 1.25,
    longest: Duration::from_secs(15),
};
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);

impl Issues {
    /// Repeats a step through an outage by the `RETRY_*` settings, or with `--watch` for as long as it lasts.
    pub(super) fn through_outage<T>(&mut self, mut step: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        let mut retries = 0;
        loop {
            match step(self) {
                Err(error) if Cause::will_pass(&error) && (retries < self.retry.max_attempts || self.options.watch) => {
                    let pause = Backoff::of(&self.retry).pause(retries).max(SHORTEST_PAUSE);
                    let until = Timestamp::now() + pause;
                    self.notices.recorder.wait(0, &error.to_string(), until, &self.stop)?;
                    retries += 1;
                }
                result => return result,
            }
        }
    }

    /// Returns for a pause, or once another task is ready. Any that is ready now is one that the run has set aside.
    pub(super) fn watch(&mut self) -> Result<bool> {
        let watched = self.look_until_news();
        self.notices.recorder.emit(WaitEnded { worker: 0 })?;
        watched.map(|()| true)
    }

    /// Before the run ends: a queue that could not be read is not known to be empty, and outcomes may be unsent.
    pub(super) fn catch_up(&mut self) -> Result<bool> {
        if !self.stale && self.unsent().is_empty() {
            return Ok(false);
        }
        self.through_outage(|this| {
            this.refresh()?;
            this.require_all_sent()?;
            Ok(!this.board.open_tasks().is_empty())
        })
    }

    fn look_until_news(&mut self) -> Result<()> {
        let recorder = self.notices.recorder.clone();
        let declined: Vec<_> = self.board.open_tasks().into_iter().map(|task| task.key).collect();
        let mut shown_at = None;
        for looks in 0.. {
            // Any other wait will have taken this one off the display.
            if shown_at != Some(recorder.revision()) {
                recorder.emit(WaitStarted {
                    worker: 0,
                    reason: self.what_is_watched().to_owned(),
                    until: None,
                })?;
                shown_at = Some(recorder.revision());
            }
            self.board.reconsider_passed_over();
            self.stop.sleep_until(Timestamp::now() + LOOKS.pause(looks))?;
            self.sync()?;
            let has_news = self.board.open_tasks().iter().any(|task| !declined.contains(&task.key));
            let control = Control::of(&self.project);
            if has_news || control.pause_requested() || !control.retries().is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn what_is_watched(&self) -> &'static str {
        if self.options.pull_requests {
            "watching for new issues, reviews and checks"
        } else {
            "watching for new issues"
        }
    }
}
