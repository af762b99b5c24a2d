//! Tells from the CLI's structured fields what went wrong with a call, and what to do about it.

use std::time::Duration;

use jiff::Timestamp;

use crate::config::RetrySettings;
use crate::model::ending::{Ending, ExitReason};
use crate::model::error_category::ErrorCategory;
use crate::model::transcript::Transcript;
use crate::policy::backoff::Backoff;

/// Clocks differ, and a call that comes a moment early is refused again.
const AFTER_RESET: Duration = Duration::from_secs(3);
const UNKNOWN_RESET: Duration = Duration::from_secs(15 * 60);

/// Why hank ended a call itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    Stopped,
    Timeout,
    /// It stayed on after its last result, which stands.
    Lingering,
    Unauthorized,
}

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
    pub fn of(transcript: &Transcript, cut: Option<Interruption>) -> Option<Self> {
        let failure = match (cut, &transcript.failure) {
            (Some(Interruption::Stopped), _) => return Some(Self::Stopped),
            (Some(Interruption::Timeout), _) => return Some(Self::Timeout),
            (Some(Interruption::Unauthorized), _) => return Some(Self::Authentication),
            (Some(Interruption::Lingering), None) => return None,
            (Some(Interruption::Lingering), Some(failure)) if failure.terminal_reason.starts_with("aborted") => {
                return None;
            }
            (_, Some(failure)) => failure,
            (None, None) if transcript.settled => return None,
            (None, None) if transcript.started || transcript.replied => return Some(Self::Other),
            (None, None) => return Some(Self::NoStart),
        };
        Some(
            match (
                failure.error.as_str(),
                failure.terminal_reason.as_str(),
                failure.api_status,
            ) {
                _ if failure.startup_failure == "resume_target_not_found" => Self::LostSession,
                _ if failure.api_error == "usage_limit_reached" => Self::UsageLimit(transcript.limit_resets_at),
                (_, "budget_exhausted", _) => Self::BudgetShare,
                (_, "prompt_too_long", _) => Self::ContextOverflow,
                ("authentication_failed", ..) | (.., Some(401)) => Self::Authentication,
                ("billing_error", ..) => Self::Billing,
                ("model_not_found", ..) => Self::UnknownModel,
                ("rate_limit", ..) | (.., Some(429)) => Self::RateLimit,
                ("server_error" | "overloaded", ..) | (.., Some(500..)) => Self::Server,
                _ if !failure.startup_failure.is_empty() || !transcript.started && !transcript.replied => Self::NoStart,
                _ => Self::Other,
            },
        )
    }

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
            Self::LostSession | Self::NoStart | Self::Other => ErrorCategory::Unknown,
        })
    }

    pub fn is_outage(self) -> bool {
        matches!(self, Self::RateLimit | Self::Server)
    }

    pub fn spoils_session(self) -> bool {
        matches!(self, Self::ContextOverflow | Self::LostSession | Self::NoStart)
    }
}

/// The circumstances of a fault.
pub struct Situation<'a> {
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
            "Claude Code is not logged in, or its key was refused",
            "Run `claude auth login`, or correct ANTHROPIC_API_KEY; then run `hank`.",
        ),
        Fault::Billing => halt(
            ExitReason::Billing,
            "The account has no credit",
            "Add credit, then run `hank`.",
        ),
        Fault::UnknownModel => halt(
            ExitReason::AgentError,
            "The model is unknown",
            "Correct --model or CLAUDE_MODEL.",
        ),
        Fault::ContextOverflow | Fault::LostSession | Fault::NoStart if situation.repeats == 0 || situation.resumed => {
            Response::Retry { after: Duration::ZERO }
        }
        Fault::NoStart => halt(
            ExitReason::AgentError,
            "Claude Code would not start",
            "Run `hank --doctor`.",
        ),
        _ => Response::Conclude,
    }
}

/// Saturates at the end of time.
pub fn later(time: Timestamp, by: Duration) -> Timestamp {
    time.checked_add(by).unwrap_or(Timestamp::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::stream::decode;

    const SETTINGS: RetrySettings = RetrySettings {
        max_attempts: 5,
        initial: Duration::from_secs(30),
        max: Duration::from_secs(300),
        multiplier: 2.0,
    };

    fn situation(repeats: u32) -> Situation<'static> {
        Situation {
            repeats,
            resumed: false,
            message: "",
            wait_on_usage_limit: true,
            now: Timestamp::UNIX_EPOCH,
        }
    }

    #[test]
    fn recorded_failures_are_told_apart() {
        let cases = [
            ("success", None),
            ("denied", None),
            ("usage-warning", None),
            (
                "usage-limit",
                Some(Fault::UsageLimit(Timestamp::from_second(1_798_764_003).ok())),
            ),
            ("overloaded", Some(Fault::Server)),
            ("auth", Some(Fault::Authentication)),
            ("prompt-too-long", Some(Fault::ContextOverflow)),
            ("budget", Some(Fault::BudgetShare)),
            ("unknown-session", Some(Fault::LostSession)),
            ("interrupted", Some(Fault::Other)),
        ];
        for (name, fault) in cases {
            let stream = std::fs::read_to_string(format!("tests/fixtures/claude/{name}.jsonl")).unwrap();
            let mut transcript = Transcript::default();
            stream
                .lines()
                .filter_map(|line| decode(line.as_bytes()))
                .for_each(|event| drop(transcript.read(&event)));
            assert_eq!(Fault::of(&transcript, None), fault, "{name}");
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
