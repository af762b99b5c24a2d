//! Decides how long GitHub wants to be left alone.

use jiff::Timestamp;

const DAY: i64 = 24 * 60 * 60;

/// What one response says about rate limits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Signals<'a> {
    pub status: u16,
    pub retry_after: Option<i64>,
    pub remaining: Option<i64>,
    /// Unix time.
    pub reset: Option<i64>,
    pub message: &'a str,
}

impl Signals<'_> {
    /// Whether the request was turned away by a limit, and not for want of permission.
    pub fn is_limited(&self) -> bool {
        let says_so = ["rate limit", "abuse"]
            .iter()
            .any(|words| self.message.to_lowercase().contains(words));
        self.status == 429
            || (self.status == 403 && (says_so || self.retry_after.is_some() || self.remaining == Some(0)))
    }

    /// When the next request may be sent, if not at once. `strikes` counts the limited responses just before this one.
    pub fn quiet_until(&self, now: Timestamp, strikes: u32) -> Option<Timestamp> {
        let growing = 1 << strikes.min(6);
        let to_reset = self
            .reset
            .filter(|_| self.remaining == Some(0))
            .map(|reset| reset.saturating_sub(now.as_second()));
        let seconds = match (self.retry_after, to_reset) {
            (Some(seconds), _) if self.status >= 400 => seconds.max(1),
            // A reset that has passed on our clock and not on GitHub's must not have us knock every second.
            (_, Some(seconds)) if self.is_limited() => seconds.saturating_add(1).max(growing),
            (_, Some(seconds)) if seconds >= 0 => seconds.saturating_add(1),
            _ if self.is_limited() => 60 * growing,
            _ => return None,
        };
        Some(now + std::time::Duration::from_secs(seconds.min(DAY).unsigned_abs()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_limit_is_waited_out_as_github_says() {
        let now = Timestamp::from_second(1000).unwrap();
        let plain = |status| Signals {
            status,
            remaining: Some(9),
            reset: Some(1500),
            ..Signals::default()
        };
        let spent = |status| Signals {
            remaining: Some(0),
            ..plain(status)
        };
        let secondary = Signals {
            message: "You have exceeded a secondary rate limit",
            ..plain(403)
        };
        for (signals, strikes, limited, wait) in [
            (plain(200), 0, false, None),
            (
                Signals {
                    message: "Resource not accessible by integration",
                    ..plain(403)
                },
                0,
                false,
                None,
            ),
            (
                Signals {
                    retry_after: Some(7),
                    ..spent(403)
                },
                3,
                true,
                Some(7),
            ),
            (
                Signals {
                    retry_after: Some(7),
                    ..plain(503)
                },
                0,
                false,
                Some(7),
            ),
            (
                Signals {
                    retry_after: Some(i64::MAX),
                    ..plain(429)
                },
                0,
                true,
                Some(DAY),
            ),
            (spent(403), 0, true, Some(501)),
            (spent(200), 0, false, Some(501)),
            (
                Signals {
                    reset: Some(i64::MIN),
                    ..spent(429)
                },
                4,
                true,
                Some(16),
            ),
            (secondary, 0, true, Some(60)),
            (secondary, 2, true, Some(240)),
            (plain(429), 99, true, Some(3840)),
        ] {
            let until = signals.quiet_until(now, strikes).map(|until| until.as_second() - 1000);
            assert_eq!((signals.is_limited(), until), (limited, wait), "{signals:?}");
        }
    }
}
