//! Tells from the CLI's structured fields what went wrong with a call.

use std::time::Duration;

use super::process::{Ended, Interruption};
use super::transcript::{ErrorResult, Transcript};
use crate::policy::retry::{Fault, describe_timeout};

/// A cap that the account's owner set comes as a plain 400, so only its words tell it from a bad request.
const SPENDING_CAP: [&str; 4] = ["usage limit", "spend limit", "spending limit", "spending cap"];
const OUT_OF_DESCRIPTORS: [&str; 4] = ["emfile", "enfile", "too many open files", "file descriptors"];

pub fn of(ended: &Ended) -> Option<Fault> {
    let transcript = &ended.transcript;
    let fault = match (&ended.cut, &transcript.error) {
        (Some(Interruption::Stopped), _) => Fault::Stopped,
        (Some(Interruption::Timeout), _) => Fault::Timeout,
        (Some(Interruption::Unauthorized), _) => Fault::Authentication,
        (Some(Interruption::Outdated(_)), _) => Fault::Unusable,
        (Some(Interruption::Lingering), None) => return None,
        (Some(Interruption::Lingering), Some(error)) if error.terminal_reason.starts_with("aborted") => return None,
        (_, Some(error)) => of_result(error, transcript),
        (None, None) if transcript.settled => return None,
        (None, None) if transcript.started || transcript.replied => Fault::Other,
        (None, None) => Fault::NoStart,
    };
    if matches!(fault, Fault::NoStart | Fault::Other) && mentions(&own_words(ended), &OUT_OF_DESCRIPTORS) {
        return Some(Fault::Unavailable);
    }
    Some(fault)
}

fn of_result(error: &ErrorResult, transcript: &Transcript) -> Fault {
    match (error.category.as_str(), error.api_status) {
        _ if error.is_lost_session() => Fault::LostSession,
        _ if error.api_error == "usage_limit_reached" => Fault::UsageLimit(transcript.limit_resets_at),
        _ if error.terminal_reason == "budget_exhausted" => Fault::BudgetShare,
        _ if error.terminal_reason == "prompt_too_long" => Fault::ContextOverflow,
        ("billing_error" | "account_on_hold", _) | (_, Some(402)) => Fault::Billing,
        (_, Some(400)) if mentions(&error.message, &SPENDING_CAP) => Fault::Billing,
        ("model_not_found", _) => Fault::UnknownModel,
        ("authentication_failed" | "oauth_org_not_allowed" | "verification_required" | "cloud_credential_error", _)
        | (_, Some(401 | 403)) => Fault::Authentication,
        ("rate_limit", _) | (_, Some(429)) => Fault::RateLimit,
        ("server_error" | "overloaded", _) | (_, Some(500..)) => Fault::Server,
        _ if !error.startup_failure.is_empty() || !transcript.started && !transcript.replied => Fault::NoStart,
        _ => Fault::Other,
    }
}

pub fn explain(fault: Fault, ended: &Ended, timeout: Duration) -> String {
    match (fault, &ended.cut) {
        (_, Some(Interruption::Outdated(words))) => format!("Claude Code {words}"),
        (_, Some(Interruption::Unauthorized)) => "the API answered 401".to_owned(),
        (Fault::Timeout, _) => describe_timeout(timeout),
        (Fault::LostSession, _) => "the CLI no longer has the session".to_owned(),
        _ => own_words(ended),
    }
}

/// An exit status explains nothing once a result has come: the CLI exits with 0 after some errors.
fn own_words(ended: &Ended) -> String {
    match &ended.transcript.error {
        Some(error) if !error.message.is_empty() => error.message.clone(),
        _ if !ended.stderr.is_empty() => ended.stderr.clone(),
        Some(error) => error.codes(),
        None if ended.status.success() => "it ended without a result".to_owned(),
        None => format!("it ended with {}", ended.status),
    }
}

fn mentions(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use serde_json::json;

    use super::*;

    fn ended(stream: &str) -> Ended {
        Ended {
            transcript: Transcript::of(stream.as_bytes()),
            ..Ended::default()
        }
    }

    #[test]
    fn recorded_failures_are_told_apart() {
        let reset = Timestamp::from_second(1_798_764_003).ok();
        let cases = [
            ("success", None),
            ("denied", None),
            ("usage-warning", None),
            ("usage-limit", Some(Fault::UsageLimit(reset))),
            ("overloaded", Some(Fault::Server)),
            ("auth", Some(Fault::Authentication)),
            ("prompt-too-long", Some(Fault::ContextOverflow)),
            ("budget", Some(Fault::BudgetShare)),
            ("unknown-session", Some(Fault::LostSession)),
            ("interrupted", Some(Fault::Other)),
        ];
        for (name, fault) in cases {
            let stream = std::fs::read_to_string(format!("tests/fixtures/claude/{name}.jsonl")).unwrap();
            assert_eq!(of(&ended(&stream)), fault, "{name}");
        }
    }

    #[test]
    fn trouble_with_the_account_or_the_machine_is_named() {
        let cap = "API Error: 400 You have reached your specified workspace API usage limits.";
        let cases = [
            ("unknown", Some(400), cap, Fault::Billing),
            ("unknown", Some(400), "bad", Fault::Other),
            ("account_on_hold", None, "", Fault::Billing),
            ("oauth_org_not_allowed", None, "", Fault::Authentication),
            ("verification_required", None, "", Fault::Authentication),
            ("cloud_credential_error", None, "", Fault::Authentication),
            ("unknown", None, "EMFILE: too many open files", Fault::Unavailable),
        ];
        for (category, status, message, fault) in cases {
            let stream = [
                json!({"type": "system", "subtype": "init"}),
                json!({"type": "assistant", "message": {"model": "<synthetic>"}, "error": category}),
                json!({"type": "result", "is_error": true, "api_error_status": status, "result": message}),
            ];
            let stream = stream.map(|event| event.to_string()).join("\n");
            assert_eq!(of(&ended(&stream)), Some(fault), "{category} {message}");
        }
    }

    #[test]
    fn an_error_without_words_is_explained_by_its_codes() {
        let result = r#"{"type":"result","is_error":true,"subtype":"error_max_turns","terminal_reason":"max_turns"}"#;
        assert_eq!(
            own_words(&ended(result)),
            "it reported an error (error_max_turns, max_turns)"
        );
    }
}
