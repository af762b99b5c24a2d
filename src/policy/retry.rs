//! What can go wrong with a call, and what to do about it.

use std::time::Duration;

use jiff::Timestamp;

use crate::config::RetrySettings;
use crate::model::ending::{Ending, ExitReason};
use crate::model::error_category::ErrorCategory;
use crate::model::text::elapsed;
use crate::policy::backoff::Backoff;

/// Clocks differ, and a call that comes a moment early is refused again.
const AFTER_RESET: Duration = Duration::from_secs(3);
const UNKNOWN_RESET: Duration = Duration::from_secs(15 * 60);
/// An agent that has never started is probably set up wrongly, which the user should hear of while still there.
const FIRST_START_WAIT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Stopped,
    Timeout,
    /// The call used up its share of the budget.
    BudgetShare,
    RateLimit,
    Server,
    UsageLimit(Option<Timestamp>),
    Authentication,
    Billing,
    UnknownModel,
    ContextOverflow,
    LostSession,
    /// The CLI exited before it opened a session.
    NoStart,
    /// It cannot be run just now: it is being updated, say, or the machine is out of file descriptors.
    Unavailable,
    /// No call can work until the user has done what the message says.
    Unusable,
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Response {
    /// The loop is over, with whatever work it did.
    Conclude,
    Retry {
        after: Duration,
    },
    AwaitReset {
        until: Timestamp,
    },
    Halt(Ending),
}

impl Fault {
    /// `None` where hank cut the call for reasons of its own.
    pub fn category(self) -> Option<ErrorCategory> {
        Some(match self {
            Self::Stopped | Self::BudgetShare => return None,
            Self::Timeout => ErrorCategory::Timeout,
            Self::RateLimit => ErrorCategory::RateLimit,
            Self::Server | Self::UnknownModel => ErrorCategory::ApiError,
            Self::UsageLimit(_) => ErrorCategory::UsageLimit,
            Self::Authentication => ErrorCategory::Authentication,
            Self::Billing => ErrorCategory::Billing,
            Self::ContextOverflow => ErrorCategory::ContextOverflow,
            Self::LostSession | Self::NoStart | Self::Unavailable | Self::Unusable | Self::Other => {
                ErrorCategory::Unknown
            }
        })
    }

    pub fn is_outage(self) -> bool {
        matches!(self, Self::RateLimit | Self::Server)
    }

    pub fn is_providers_refusal(self) -> bool {
        matches!(
            self,
            Self::RateLimit
                | Self::Server
                | Self::UsageLimit(_)
                | Self::Authentication
                | Self::Billing
                | Self::UnknownModel
        )
    }

    /// What a wait before its retry is shown as.
    pub fn wait_reason(self) -> &'static str {
        match self {
            Self::NoStart | Self::Unavailable => "backing off, since the agent would not start",
            _ => "backing off after an API error",
        }
    }

    /// Whether the two count as the same fault, met again.
    pub fn is_like(self, other: Self) -> bool {
        self.category() == other.category() || self.is_outage() && other.is_outage()
    }

    pub fn spoils_session(self) -> bool {
        matches!(
            self,
            Self::ContextOverflow | Self::LostSession | Self::NoStart | Self::Unavailable
        )
    }
}

/// The circumstances of a fault.
pub struct Situation<'a> {
    /// The agent's name, and what to do when its login is refused.
    pub agent: &'a str,
    pub login_advice: &'a str,
    /// Calls of this loop, in a row before this one, that had the same kind of fault.
    pub repeats: u32,
    pub resumed: bool,
    /// The CLI's own words.
    pub message: &'a str,
    pub wait_on_usage_limit: bool,
    pub now: Timestamp,
}

pub fn respond(fault: Fault, situation: &Situation, settings: &RetrySettings) -> Response {
    let halt = |reason, what: &str, next: &str| {
        Response::Halt(Ending::new(reason, format!("{what}: {}", situation.message), next))
    };
    match fault {
        Fault::RateLimit | Fault::Server if situation.repeats < settings.max_attempts => Response::Retry {
            after: Backoff::of(settings).pause(situation.repeats),
        },
        Fault::UsageLimit(reset) if situation.wait_on_usage_limit => {
            let until = match reset {
                Some(reset) if reset > situation.now || situation.repeats == 0 => {
                    later(reset.max(situation.now), AFTER_RESET)
                }
                // It has refused again after the reset that it named.
                Some(_) => later(
                    situation.now,
                    Backoff::of(settings).pause(situation.repeats - 1).max(AFTER_RESET),
                ),
                None => later(situation.now, UNKNOWN_RESET),
            };
            Response::AwaitReset { until }
        }
        Fault::UsageLimit(_) => halt(
            ExitReason::UsageLimit,
            "The usage limit was reached",
            "Run `hank` after it resets.",
        ),
        Fault::Authentication => halt(
            ExitReason::Authentication,
            &format!("{} is not logged in, or its login or key was refused", situation.agent),
            &format!("{}; then run `hank`.", situation.login_advice),
        ),
        Fault::Billing => halt(
            ExitReason::Billing,
            "The account cannot pay for calls",
            "Add credit or raise its spending limit, then run `hank`.",
        ),
        Fault::UnknownModel => halt(
            ExitReason::AgentError,
            "The model is unknown",
            "Correct --model or CLAUDE_MODEL.",
        ),
        Fault::ContextOverflow | Fault::LostSession | Fault::NoStart if situation.repeats == 0 || situation.resumed => {
            Response::Retry { after: Duration::ZERO }
        }
        Fault::NoStart if situation.repeats < settings.max_attempts => Response::Retry {
            after: Backoff::of(settings).pause(situation.repeats - 1).min(FIRST_START_WAIT),
        },
        Fault::Unavailable if situation.repeats == 0 => Response::Retry { after: Duration::ZERO },
        Fault::Unavailable if situation.repeats <= settings.max_attempts => Response::Retry {
            after: Backoff::of(settings).pause(situation.repeats - 1),
        },
        Fault::Unusable => halt(
            ExitReason::AgentError,
            "The agent cannot be used",
            "Run `hank --doctor`.",
        ),
        Fault::NoStart | Fault::Unavailable => halt(
            ExitReason::AgentError,
            &format!("{} would not start", situation.agent),
            "Run `hank --doctor`.",
        ),
        _ => Response::Conclude,
    }
}

pub fn describe_timeout(timeout: Duration) -> String {
    format!(
        "the call was interrupted after {} (--timeout)",
        elapsed(timeout.as_millis() as u64)
    )
}

/// Saturates at the end of time.
pub fn later(time: Timestamp, by: Duration) -> Timestamp {
    time.checked_add(by).unwrap_or(Timestamp::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SETTINGS: RetrySettings = RetrySettings {
        max_attempts: 5,
        initial: Duration::from_secs(30),
        max: Duration::from_secs(300),
        multiplier: 2.0,
    };

    fn situation(repeats: u32) -> Situation<'static> {
        Situation {
            agent: "",
            login_advice: "",
            repeats,
            resumed: false,
            message: "",
            wait_on_usage_limit: true,
            now: Timestamp::UNIX_EPOCH,
        }
    }

    #[test]
    fn an_agent_that_cannot_start_is_waited_for_and_then_ends_the_run() {
        for (fault, waits) in [
            (Fault::NoStart, vec![0, 3, 3, 3, 3]),
            (Fault::Unavailable, vec![0, 30, 60, 120, 240, 300]),
        ] {
            for (repeats, &seconds) in (0..).zip(&waits) {
                let after = Duration::from_secs(seconds);
                assert_eq!(
                    respond(fault, &situation(repeats), &SETTINGS),
                    Response::Retry { after }
                );
            }
            let last = respond(fault, &situation(waits.len() as u32), &SETTINGS);
            assert!(matches!(last, Response::Halt(_)), "{fault:?}");
        }
    }

    #[test]
    fn backoff_grows_to_its_ceiling_and_the_round_ends() {
        let responses: Vec<_> = (0..6)
            .map(|repeats| respond(Fault::Server, &situation(repeats), &SETTINGS))
            .collect();
        let waits = [30, 60, 120, 240, 300].map(|seconds| Response::Retry {
            after: Duration::from_secs(seconds),
        });
        assert_eq!(responses, [&waits[..], &[Response::Conclude]].concat());
    }

    #[test]
    fn a_usage_limit_is_never_retried_at_once() {
        let at = |second| Timestamp::from_second(second).unwrap();
        for (reset, repeats, until) in [(Some(600), 0, 603), (Some(-5), 0, 3), (Some(-5), 2, 60), (None, 0, 900)] {
            let response = respond(Fault::UsageLimit(reset.map(at)), &situation(repeats), &SETTINGS);
            assert_eq!(response, Response::AwaitReset { until: at(until) });
        }
    }
}
