//! Tells what went wrong with a call. The protocol has no codes for a provider's errors, so their words must tell.

use std::sync::LazyLock;
use std::time::Duration;

use agent_client_protocol::v1::schema::StopReason;
use agent_client_protocol::{Error, ErrorCode, is_incoming_transport_closed};
use regex::Regex;

use super::conversation::Stage;
use super::process::Ended;
use super::turn::Turn;
use crate::model::text::{one_line, pattern};
use crate::policy::retry::{Fault, describe_timeout};

/// The first that matches stands.
#[rustfmt::skip]
const WORDS: [(&str, Fault); 8] = [
    (r"credit balance|insufficient.(quota|credit|funds|balance)|payment required|API usage limits|spend(ing)? (limit|cap)|\b402\b", Fault::Billing),
    (r"usage.limit|daily (quota|limit)", Fault::UsageLimit(None)),
    (r"prompt is too long|context.(length|window)|input token count", Fault::ContextOverflow),
    (r"rate.?limit|too many requests|quota|resource.exhausted|\b429\b", Fault::RateLimit),
    (r"api.?key|unauthori[sz]ed|authentication|not logged in|credential|\b40[13]\b", Fault::Authentication),
    (r"model.{0,80}(not.found|not supported|does not exist)|unknown model|^model: |: model: ", Fault::UnknownModel),
    (r"too many open files|EMFILE|ENFILE", Fault::Unavailable),
    (r"overloaded|high demand|server.error|service unavailable|bad gateway|(cannot|unable to|failed to) connect|connection (error|failed|refused|reset|closed)|ECONN|ENOTFOUND|fetch failed|network error|stream disconnected|timed out|\b5(0[0234]|29)\b", Fault::Server),
];
/// An error that is given as the agent's text is no longer than this.
const ERROR_LENGTH: usize = 1000;

#[derive(Debug, PartialEq)]
pub struct Trouble {
    pub fault: Fault,
    pub message: String,
}

pub fn of(ended: &Ended, timeout: Duration) -> Option<Trouble> {
    let conversation = &ended.conversation;
    let error = conversation
        .error
        .as_ref()
        .filter(|error| !is_incoming_transport_closed(error));
    match (ended.cut, error, conversation.stop_reason) {
        (Some(Fault::Timeout), ..) => Some(trouble(Fault::Timeout, &describe_timeout(timeout))),
        (Some(Fault::NoStart), ..) => Some(trouble(
            Fault::NoStart,
            &format!("it opened no session in time. {}", ended.stderr),
        )),
        (Some(fault), ..) => Some(trouble(fault, "the call was stopped")),
        (None, Some(error), _) => Some(of_error(error, conversation.stage)),
        (None, None, Some(reason)) => of_answer(reason, ended),
        (None, None, None) => {
            let fault = if ended.turn.prompted {
                Fault::Other
            } else {
                Fault::NoStart
            };
            Some(trouble(
                fault,
                &format!("it ended without an answer ({}). {}", ended.status, ended.stderr),
            ))
        }
    }
}

/// Whether the model itself has answered. Text alone may be the agent's report of an error.
pub fn model_replied(ended: &Ended) -> bool {
    let turn = &ended.turn;
    has_worked(ended) || !turn.failed && !turn.last_message.is_empty() && error_in_text(turn).is_none()
}

fn of_error(error: &Error, stage: Stage) -> Trouble {
    let details = error.data.as_ref().map(ToString::to_string).unwrap_or_default();
    let message = format!("{} {details}", error.message);
    let by_words = of_words(&format!("{message} {}", i32::from(error.code)));
    let fault = match stage {
        _ if error.code == ErrorCode::AUTH_REQUIRED => Fault::Authentication,
        Stage::Starting => by_words.unwrap_or(Fault::NoStart),
        Stage::Resuming => return trouble(Fault::LostSession, "the agent no longer has the session"),
        Stage::ChoosingModel => Fault::UnknownModel,
        Stage::Ready => by_words.unwrap_or(Fault::Other),
    };
    trouble(fault, &message)
}

fn of_answer(reason: StopReason, ended: &Ended) -> Option<Trouble> {
    let turn = &ended.turn;
    match reason {
        StopReason::EndTurn if turn.failed && turn.closing.status.is_none() => {
            let fault = of_words(&turn.last_message).unwrap_or(Fault::Other);
            Some(trouble(fault, &turn.last_message))
        }
        StopReason::EndTurn if has_worked(ended) => None,
        StopReason::EndTurn if turn.last_message.is_empty() => {
            Some(trouble(Fault::Other, "it ended its turn without a word"))
        }
        StopReason::EndTurn => error_in_text(turn).map(|fault| trouble(fault, &turn.last_message)),
        StopReason::Refusal => Some(trouble(Fault::Other, "the model refused")),
        StopReason::MaxTokens => Some(trouble(Fault::Other, "the model reached its limit on tokens")),
        StopReason::MaxTurnRequests => Some(trouble(Fault::Other, "the agent reached its limit on requests")),
        _ => Some(trouble(Fault::Other, "the agent gave up its turn")),
    }
}

fn has_worked(ended: &Ended) -> bool {
    ended.conversation.tokens.output_tokens > 0 || ended.turn.tool_calls > 0
}

fn error_in_text(turn: &Turn) -> Option<Fault> {
    let text = &turn.last_message;
    let is_an_answer = turn.closing.status.is_some() || text.contains("\"findings\"") || text.len() > ERROR_LENGTH;
    if is_an_answer { None } else { of_words(text) }
}

fn of_words(text: &str) -> Option<Fault> {
    static PATTERNS: LazyLock<[(Regex, Fault); 8]> =
        LazyLock::new(|| WORDS.map(|(words, fault)| (pattern(&format!("(?i){words}")), fault)));
    let found = PATTERNS.iter().find(|(words, _)| words.is_match(text));
    found.map(|&(_, fault)| fault)
}

fn trouble(fault: Fault, message: &str) -> Trouble {
    Trouble {
        fault,
        message: one_line(message, 600),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn providers_errors_are_told_apart_by_their_words() {
        let cases = [
            ("Internal error: invalid x-api-key", Some(Fault::Authentication)),
            (
                "Your credit balance is too low to access the Anthropic API.",
                Some(Fault::Billing),
            ),
            (
                "You have reached your specified API usage limits.",
                Some(Fault::Billing),
            ),
            (
                "You've hit your usage limit. Try again at 3:00 AM.",
                Some(Fault::UsageLimit(None)),
            ),
            (
                "exceeded retry limit, last status: 429 Too Many Requests",
                Some(Fault::RateLimit),
            ),
            ("Internal error: Overloaded", Some(Fault::Server)),
            ("Internal error: Internal server error", Some(Fault::Server)),
            (
                "prompt is too long: 1200000 tokens > 1000000 maximum",
                Some(Fault::ContextOverflow),
            ),
            ("Internal error: model: nope", Some(Fault::UnknownModel)),
            ("Internal error -32603", None),
            ("I changed 4290 lines.", None),
        ];
        for (words, fault) in cases {
            assert_eq!(of_words(words), fault, "{words}");
        }
    }
}
