//! Pauses that grow with each failure, up to a limit.

use std::time::Duration;

use crate::config::RetrySettings;

#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    pub first: Duration,
    pub multiplier: f64,
    pub longest: Duration,
}

impl Backoff {
    pub const fn doubling(first: Duration, longest: Duration) -> Self {
        Self {
            first,
            multiplier: 2.0,
            longest,
        }
    }

    /// The one that the `RETRY_*` settings describe.
    pub fn of(settings: &RetrySettings) -> Self {
        Self {
            first: settings.initial,
            multiplier: settings.multiplier,
            longest: settings.max,
        }
    }

    /// The pause that follows this many earlier ones.
    pub fn pause(&self, earlier_pauses: u32) -> Duration {
        let seconds = self.first.as_secs_f64() * self.multiplier.powf(earlier_pauses.into());
        Duration::try_from_secs_f64(seconds)
            .unwrap_or(self.longest)
            .min(self.longest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_grow_to_the_longest_and_stay_there() {
        let backoff = Backoff::doubling(Duration::from_secs(30), Duration::from_secs(100));
        let seconds = [0, 1, 2, u32::MAX].map(|earlier| backoff.pause(earlier).as_secs());
        assert_eq!(seconds, [30, 60, 100, 100]);
    }
}
