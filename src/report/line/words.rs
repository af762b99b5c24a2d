//! Phrases that lines, reports and viewers share.

use jiff::Timestamp;

use super::tone::Tone;
use crate::model::cost::Purpose;
use crate::model::ending::{ExitReason, RunStatus};
use crate::model::event::{UsageReported, WaitStarted};
use crate::model::state::Circuit;
use crate::model::task::Counts;
use crate::report::layout::{clock_time, rough_time};

pub fn is_web_address(url: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || ":/.-_".contains(letter);
    (url.starts_with("https://") || url.starts_with("http://")) && url.chars().all(is_plain)
}

/// "completed", "halted (budget)".
pub fn result_text(status: RunStatus, reason: Option<ExitReason>) -> String {
    match reason {
        None | Some(ExitReason::ProjectComplete | ExitReason::Interrupted) => status.to_string(),
        Some(reason) => format!("{status} ({})", reason.to_string().replace('_', " ")),
    }
}

/// "2 open, 1 done", and the optional and blocked ones if there are any.
pub fn counts_text(counts: Counts) -> String {
    let rare = [(counts.blocked, "blocked"), (counts.optional, "optional")]
        .into_iter()
        .filter(|(n, _)| *n > 0);
    let parts = [(counts.open, "open"), (counts.done, "done")].into_iter().chain(rare);
    parts
        .map(|(number, state)| format!("{number} {state}"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Empty if nothing was reported.
pub fn usage_text(usage: &UsageReported) -> String {
    let limits = [(usage.five_hour, "5-hour"), (usage.seven_day, "7-day")].into_iter();
    let shares = limits.filter_map(|(share, name)| Some(format!("{:.0}% of the {name} limit", share? * 100.0)));
    shares.collect::<Vec<_>>().join(", ")
}

pub fn circuit_name(circuit: Circuit) -> &'static str {
    match circuit {
        Circuit::Closed => "closed",
        Circuit::HalfOpen => "half-open",
        Circuit::Open => "open",
    }
}

pub fn circuit_tone(circuit: Circuit) -> Tone {
    match circuit {
        Circuit::Closed => Tone::Good,
        Circuit::HalfOpen => Tone::Warn,
        Circuit::Open => Tone::Bad,
    }
}

/// The wait as seen at `now`.
pub fn waiting(wait: &WaitStarted, now: Timestamp) -> String {
    let length = wait.until.map(|until| {
        // From second to second, as the journal has them, so that a replay agrees with the run.
        let left = u64::try_from(until.as_second() - now.as_second()).unwrap_or_default() * 1000;
        format!(" {}, until {}", rough_time(left), clock_time(until))
    });
    joined(format!("Waiting{}", length.unwrap_or_default()), &wait.reason)
}

/// "head: rest", or the head alone.
pub fn joined(head: impl std::fmt::Display, rest: &str) -> String {
    if rest.trim().is_empty() {
        head.to_string()
    } else {
        format!("{head}: {rest}")
    }
}

pub(super) fn sentence_case(name: &str) -> String {
    let mut letters = name.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}

/// The message under its category's name, unless it starts with that already.
pub fn error_text(category: &str, message: &str) -> String {
    let name = match category {
        "" | "unknown" => "Error".to_owned(),
        "api_error" => "API error".to_owned(),
        other => sentence_case(other),
    };
    let repeats = message
        .get(..name.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(&name));
    if repeats {
        message.to_owned()
    } else {
        joined(name, message)
    }
}

/// What a loop is for. Empty when the agent chooses its own work.
pub fn job_name(task: &str, purpose: Purpose) -> &str {
    match purpose {
        Purpose::Build => task,
        Purpose::Plan => "writing the plan",
        Purpose::DryRun => "dry run",
        Purpose::Import => "importing the document",
        Purpose::Review => "reviewing the work",
        Purpose::SecondOpinion => "a second opinion",
    }
}
