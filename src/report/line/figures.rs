//! The lines of the events that have several parts or figures to give.

use serde_json::Value;

use super::tone::{Line, Tone};
use super::words::{counts_text, job_name, joined};
use crate::model::cost::Purpose;
use crate::model::event::{
    CallCompleted, DoubtRaised, LoopCompleted, LoopStarted, PayerLearned, RunStarted, TaskClosed, TaskSync, Verified,
};
use crate::model::proof::Proof;
use crate::model::state::Payer;
use crate::model::text::{count, dollars, elapsed, one_line};

const TITLE_LIMIT: usize = 120;
const DOUBT_LIMIT: usize = 300;

pub fn about(head: &str, task: &str, reason: &str) -> String {
    joined(
        head,
        &if task.is_empty() {
            reason.to_owned()
        } else {
            joined(title(task), reason)
        },
    )
}

pub fn title(task: &str) -> String {
    one_line(task, TITLE_LIMIT)
}

pub fn fields(details: &Value) -> String {
    let field = |(name, value): (&String, &Value)| match value {
        Value::String(text) => format!("{name} {text}"),
        other => format!("{name} {other}"),
    };
    details
        .as_object()
        .into_iter()
        .flatten()
        .map(field)
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn run_started(start: &RunStarted) -> String {
    let parts = [
        (!start.mode.is_empty()).then(|| format!("{} mode", start.mode)),
        start.dry_run.then(|| "dry run".to_owned()),
        (!start.source.is_empty()).then(|| format!("tasks from {}", start.source)),
        (start.workers > 1).then(|| count(start.workers, "worker")),
        (!start.branch.is_empty()).then(|| format!("on {}", start.branch)),
    ];
    let head = if start.format == 0 {
        "Run started by bash Hank"
    } else {
        "Run started"
    };
    joined(head, &parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

pub fn task_sync(sync: &TaskSync) -> String {
    let found = match sync.tasks {
        Some(counts) => counts_text(counts),
        None if sync.source == "github" => count(sync.issue_count, "issue"),
        None => "not counted".to_owned(),
    };
    format!("Tasks from {}: {found}", sync.source)
}

pub fn loop_started(start: &LoopStarted) -> String {
    let second_try = if start.second_try { ", on a second try" } else { "" };
    joined(
        format!("Loop {}{}{second_try}", start.number, by_agent(&start.agent)),
        &title(job_name(&start.task, start.purpose)),
    )
}

/// " (opencode)", or nothing in a run that has only Claude.
fn by_agent(agent: &str) -> String {
    if agent.is_empty() {
        String::new()
    } else {
        format!(" ({})", one_line(agent, 40))
    }
}

pub fn task_closed(closed: &TaskClosed) -> Line {
    let Some(proof) = closed.proof else {
        return task_closed_in_format_1(closed);
    };
    let mut facts = vec![proof.to_string()];
    if !closed.commits.is_empty() {
        facts.push(count(closed.commits.len(), "commit"));
    }
    if closed.removed {
        facts.push("removed from the plan".to_owned());
    }
    if closed.failing {
        facts.push("verification still fails".to_owned());
    }
    let tone = if closed.failing || proof == Proof::Unverified {
        Tone::Warn
    } else {
        Tone::Good
    };
    tone.line(format!("Landed: {} ({})", title(&closed.task), facts.join(", ")))
}

fn task_closed_in_format_1(closed: &TaskClosed) -> Line {
    if closed.removed {
        Tone::Plain.line(joined("Removed from the plan", &closed.task))
    } else if closed.failing {
        Tone::Warn.line(joined("Ticked, though verification fails", &closed.task))
    } else {
        Tone::Good.line(joined("Done", &closed.task))
    }
}

/// The evidence may quote a test runner, whose ruled lines mean nothing once they are on one line.
pub fn doubt_raised(doubt: &DoubtRaised) -> String {
    let is_rule = |word: &&str| word.len() > 3 && word.chars().all(|letter| "-_=".contains(letter));
    let words: Vec<_> = doubt.detail.split_whitespace().filter(|word| !is_rule(word)).collect();
    joined(
        format!("Doubt ({})", doubt.kind),
        &one_line(&words.join(" "), DOUBT_LIMIT),
    )
}

pub fn call_completed(call: &CallCompleted) -> Line {
    let Some(cost) = call.cost_usd else {
        if !matches!(call.agent.as_str(), "" | "claude") {
            return Tone::Dim.detail(format!(
                "Call finished · {} · no cost was reported",
                elapsed(call.duration_ms)
            ));
        }
        return Tone::Warn.line("The cost of a call could not be recovered");
    };
    let time = elapsed(call.duration_ms);
    let tokens = count(call.tokens.total(), "token");
    Tone::Dim.detail(format!("Call finished · {time} · {tokens} · {}", dollars(cost)))
}

pub fn verified(loop_number: u32, check: &Verified) -> Line {
    let time = elapsed(check.duration_ms);
    let what = if check.own_check {
        "The task's check"
    } else {
        "Verification"
    };
    if check.passed {
        return Tone::Good.detail(format!("{what} passed in {time}: {}", check.command));
    }
    // Worker 0 is the merge queue, which runs checks after the work.
    if check.own_check && loop_number == 0 && check.worker > 0 {
        return Tone::Dim.detail(format!("{what} fails before the work, as it should: {}", check.command));
    }
    let log = if check.log.is_empty() {
        String::new()
    } else {
        format!(" (see {})", check.log)
    };
    Tone::Bad.line(format!("{what} failed in {time}: {}{log}", title(&check.command)))
}

pub fn loop_completed(number: u32, done: &LoopCompleted) -> Line {
    let changed = !done.commits.is_empty() || done.files_changed > 0;
    let parts = [
        Some(if number == 0 {
            "Loop finished".to_owned()
        } else {
            format!("Loop {number}{} finished", by_agent(&done.agent))
        }),
        (!done.commits.is_empty()).then(|| count(done.commits.len(), "commit")),
        (done.files_changed > 0).then(|| count(done.files_changed, "file")),
        match done.progress {
            Some(false) => Some("no progress".to_owned()),
            _ => (!changed && done.purpose == Purpose::Build).then(|| "no files changed".to_owned()),
        },
        done.verified
            .map(|passed| if passed { "verified" } else { "verification failed" }.to_owned()),
        (done.duration_ms > 0).then(|| elapsed(done.duration_ms)),
        // Zero may stand for a cost that is not known, as in all of bash Hank's rows.
        (done.cost_usd > 0.0).then(|| dollars(done.cost_usd)),
    ];
    let tone = match (done.verified, done.progress) {
        (Some(false), _) => Tone::Bad,
        (_, Some(false)) => Tone::Warn,
        _ if done.has_errors => Tone::Warn,
        (_, Some(true)) => Tone::Good,
        _ => Tone::Plain,
    };
    tone.line(parts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
}

pub fn payer(learned: &PayerLearned) -> String {
    let who = match learned.payer {
        Payer::ApiKey => "An API key pays",
        Payer::Subscription => "A subscription pays",
        Payer::Unknown => "It is not known who pays",
    };
    match learned.budget_usd {
        Some(budget) => format!("{who}; the budget is {}", dollars(budget)),
        None => format!("{who}; there is no budget"),
    }
}
