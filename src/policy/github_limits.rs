//! Decides how long GitHub wants to be left alone.

use std::time::Duration;

use jiff::Timestamp;

use super::backoff::Backoff;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// For a reset that has passed on our clock and not on GitHub's.
const AFTER_RESET: Backoff = Backoff::doubling(Duration::from_secs(1), Duration::from_secs(64));
/// For a limit that names no time.
const UNTIMED: Backoff = Backoff::doubling(Duration::from_secs(60), Duration::from_secs(64 * 60));

/// What one response says about rate limits.
#[derive(Clone, Copy, Debug, Default)]
pub struct LimitHeaders<'a> {
    pub status: u16,
    pub retry_after: Option<i64>,
    pub remaining: Option<i64>,
    /// Unix time.
    pub reset: Option<i64>,
    pub message: &'a str,
}

impl LimitHeaders<'_> {
    /// Whether the request was turned away by a limit, and not for want of permission.
    pub fn is_limited(&self) -> bool {
        let says_so = ["rate limit", "abuse"]
            .iter()
            .any(|words| self.message.to_lowercase().contains(words));
        self.status == 429
            || (self.status == 403 && (says_so || self.retry_after.is_some() || self.remaining == Some(0)))
    }

    /// When the next request may be sent, if not at once. `limited_in_a_row` counts the responses before this one.
    pub fn quiet_until(&self, now: Timestamp, limited_in_a_row: u32) -> Option<Timestamp> {
        let seconds = |number: i64| Duration::from_secs(number.max(1).unsigned_abs());
        let to_reset = self
            .reset
            .filter(|_| self.remaining == Some(0))
            .map(|reset| reset.saturating_sub(now.as_second()).saturating_add(1));
        let pause = match (self.retry_after, to_reset) {
            (Some(asked), _) if self.status >= 400 => seconds(asked),
            (_, Some(left)) if self.is_limited() => seconds(left).max(AFTER_RESET.pause(limited_in_a_row)),
            (_, Some(left)) if left > 0 => seconds(left),
            _ if self.is_limited() => UNTIMED.pause(limited_in_a_row),
            _ => return None,
        };
        Some(now + pause.min(DAY))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_limit_is_waited_out_as_github_says() {
        let now = Timestamp::from_second(1000).unwrap();
        let plain = |status| LimitHeaders {
            status,
            remaining: Some(9),
            reset: Some(1500),
            ..LimitHeaders::default()
        };
        let spent = |status| LimitHeaders {
            remaining: Some(0),
            ..plain(status)
        };
        let secondary = LimitHeaders {
            message: "You have exceeded a secondary rate limit",
            ..plain(403)
        };
        for (limits, limited_in_a_row, limited, wait) in [
            (plain(200), 0, false, None),
            (
                LimitHeaders {
                    message: "Resource not accessible by integration",
                    ..plain(403)
                },
                0,
                false,
                None,
            ),
            (
                LimitHeaders {
                    retry_after: Some(7),
                    ..spent(403)
                },
                3,
                true,
                Some(7),
            ),
            (
                LimitHeaders {
                    retry_after: Some(7),
                    ..plain(503)
                },
                0,
                false,
                Some(7),
            ),
            (
                LimitHeaders {
                    retry_after: Some(i64::MAX),
                    ..plain(429)
                },
                0,
                true,
                Some(86_400),
            ),
            (spent(403), 0, true, Some(501)),
            (spent(200), 0, false, Some(501)),
            (
                LimitHeaders {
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
            let until = limits
                .quiet_until(now, limited_in_a_row)
                .map(|until| until.as_second() - 1000);
            assert_eq!((limits.is_limited(), until), (limited, wait), "{limits:?}");
        }
    }
}
