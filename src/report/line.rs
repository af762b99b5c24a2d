//! The one function from an event to a line, shared by a run's own output, the reports and the viewers.

use anstyle::Style;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::layout::{clock_time, rough_time};
use crate::model::cost::Purpose;
use crate::model::ending::{ExitReason, RunStatus};
use crate::model::event::*;
use crate::model::proof::Proof;
use crate::model::record::Record;
use crate::model::state::{Circuit, Payer};
use crate::model::task::Counts;
use crate::model::text::{count, dollars, elapsed, listing, one_line};
use crate::system::console::{BAD, DIM, GOOD, WARN, paint};

const LINE_LIMIT: usize = 600;
const TITLE_LIMIT: usize = 120;
/// The rest of a doubt's evidence is for the second opinion.
const DOUBT_LINES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Plain,
    Good,
    Warn,
    Bad,
    Dim,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Line {
    pub tone: Tone,
    /// One line without escape codes, timestamp or worker.
    pub text: String,
    /// Bookkeeping, which a run shows only with `--verbose`.
    pub detail: bool,
}

impl Tone {
    pub fn of(status: RunStatus) -> Self {
        match status {
            RunStatus::Idle => Self::Plain,
            RunStatus::Running | RunStatus::Completed => Self::Good,
            RunStatus::Waiting | RunStatus::Paused | RunStatus::Stopped => Self::Warn,
            RunStatus::Halted | RunStatus::Crashed => Self::Bad,
        }
    }

    pub fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Good => GOOD,
            Self::Warn => WARN,
            Self::Bad => BAD,
            Self::Dim => DIM,
        }
    }

    fn line(self, text: impl AsRef<str>) -> Line {
        Line {
            tone: self,
            text: one_line(text.as_ref(), LINE_LIMIT),
            detail: false,
        }
    }

    fn detail(self, text: impl AsRef<str>) -> Line {
        Line {
            detail: true,
            ..self.line(text)
        }
    }
}

impl Line {
    pub fn painted(&self) -> String {
        paint(self.tone.style(), &self.text)
    }
}

pub fn describe(record: &Record) -> Line {
    use Tone::{Bad, Dim, Good, Plain, Warn};
    match &record.event {
        Event::RunStarted(start) => Plain.detail(run_started(start)),
        Event::Checkpoint(_) => Dim.detail("Checkpoint"),
        Event::RunEnded(end) => Tone::of(end.ending.exit_reason.status()).detail(joined(
            format!("Run ended ({})", end.ending.exit_reason),
            &end.ending.message,
        )),
        Event::ExitSignal(signal) => Dim.detail(joined("Exit signal", &signal.reason)),
        Event::TaskSync(sync) => Dim.detail(task_sync(sync)),
        Event::LoopStarted(start) => Plain.line(loop_started(start)),
        Event::CallStarted(call) if call.purpose == Purpose::SecondOpinion => Plain.line("Asking for a second opinion"),
        Event::CallStarted(call) => Dim.detail(format!(
            "Calling the agent in {} session",
            if call.resumed { "the same" } else { "a new" }
        )),
        Event::CallCompleted(call) => call_completed(call),
        Event::VerificationStarted(start) => Dim.detail(joined("Verifying", &start.command)),
        Event::Verified(check) => verified(record.loop_number, check),
        Event::LoopCompleted(done) => loop_completed(record.loop_number, done),
        Event::TaskClosed(task) => task_closed(task),
        Event::TaskBlocked(task) => Warn.line(about("Set aside", &task.task, &task.reason)),
        Event::CompletionRefused(refusal) => Warn.line(joined("Not finished yet", &refusal.reason)),
        Event::ErrorDetected(error) => Bad.line(error_text(&error.category, &error.message)),
        Event::PermissionDenied(denial) => Warn.line(format!("Denied: {} {}", denial.tool, denial.input)),
        Event::RetryTriggered(retry) if retry.category.is_empty() => Warn.line("Waiting for the hourly call limit"),
        Event::RetryTriggered(retry) => Warn.line(format!("The call will be tried again (retry {})", retry.attempt)),
        Event::WaitStarted(wait) => Warn.line(waiting(wait, record.timestamp)),
        Event::WaitEnded(_) => Dim.detail("The wait is over"),
        Event::Paused(_) => Warn.line("Paused until `hank --unpause`"),
        Event::Unpaused(_) => Plain.line("Carrying on after the pause"),
        Event::MessageDelivered(message) => Plain.line(joined("Told the agent", &message.text)),
        Event::BreakerUpdated(update) => Dim.detail(format!(
            "Circuit breaker {}, {} without progress",
            circuit_name(update.breaker.state),
            count(update.breaker.no_progress, "loop")
        )),
        Event::CircuitChanged(change) => circuit_tone(change.to_state).line(joined(
            format!("Circuit breaker {}", circuit_name(change.to_state)),
            &change.reason,
        )),
        Event::SessionReset(reset) => Dim.detail(joined("New session", &reset.reason)),
        Event::PayerLearned(learned) => Dim.detail(payer(learned)),
        Event::UsageReported(usage) => Dim.detail(joined("Subscription usage", &usage_text(usage))),
        Event::TaskQueued(task) => Dim.detail(joined("Waiting to land", &task.task)),
        Event::TaskUndone(task) => Warn.line(joined("Undone", &task.task)),
        Event::TaskReopened(task) => Plain.line(joined("Open again", &task.task)),
        Event::TaskReworded(task) => Dim.detail(joined("Reworded as", &task.task)),
        Event::TaskLanded(task) => Good.detail(format!(
            "Reached the branch: {} ({})",
            title(&task.task),
            count(task.commits.len(), "commit")
        )),
        Event::TaskReturned(task) => Warn.line(format!(
            "{} (kept on {})",
            about("Not landed", &task.task, &task.reason),
            task.branch
        )),
        Event::DoubtRaised(doubt) => {
            let gist: Vec<_> = doubt.detail.lines().take(DOUBT_LINES).collect();
            Warn.line(joined(format!("Doubt ({})", doubt.kind), &gist.join(" ")))
        }
        Event::SecondOpinionGiven(opinion) => match &opinion.findings {
            None => Warn.line("The second opinion could not be read, which is no pass"),
            Some(findings) if findings.is_empty() => Good.line("The second opinion found nothing wrong"),
            Some(findings) => Warn.line(joined("The second opinion refuses the work", &listing(findings, 3))),
        },
        Event::Reviewed(review) if review.findings.is_empty() => Good.line("The review found nothing to fix"),
        Event::Reviewed(Reviewed { round, findings }) => Warn.line(format!(
            "Review {round} has {}: {}",
            count(findings.len(), "finding"),
            listing(findings, 3)
        )),
        Event::IssueClosed(issue) => Good.line(joined(format!("Closed #{}", issue.issue_number), &issue.summary)),
        Event::PullRequestOpened(pull) => Good.line(format!("Pull request for #{}: {}", pull.issue_number, pull.url)),
        Event::PullRequestUpdated(update) => Good.line(format!(
            "Pull request #{}, for #{}: round {} {}",
            update.pull_request,
            update.issue_number,
            update.round,
            if update.pushed {
                "pushed"
            } else {
                "answered without a change"
            }
        )),
        Event::Notice(notice) => if notice.topic == Topic::Info { Plain } else { Warn }.line(&notice.message),
        Event::OrchestrationStarted(OrchestrationStarted { repo_count: 1 }) => Plain.line("Orchestrating 1 repository"),
        Event::OrchestrationStarted(start) => Plain.line(format!("Orchestrating {} repositories", start.repo_count)),
        Event::RepoStarted(start) => Plain.line(format!("Repository {} started", start.repo)),
        Event::RepoCompleted(done) if done.loops == 0 => Good.line(format!("Repository {} is complete", done.repo)),
        Event::RepoCompleted(RepoCompleted { repo, loops, cost_usd }) => Good.line(format!(
            "Repository {repo} completed · {} · {}",
            count(*loops, "loop"),
            dollars(*cost_usd)
        )),
        Event::RepoBlocked(repo) => Bad.line(joined(format!("Repository {} is blocked", repo.repo), &repo.reason)),
        Event::Other(other) => Dim.line(joined(sentence_case(&other.kind), &fields(&other.details))),
    }
}

/// The web address that an event's line leads to. It came from GitHub, not from the agent.
pub fn link(event: &Event) -> Option<String> {
    match event {
        Event::PullRequestOpened(pull) if is_web_address(&pull.url) => Some(pull.url.clone()),
        _ => None,
    }
}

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

fn about(head: &str, task: &str, reason: &str) -> String {
    joined(
        head,
        &if task.is_empty() {
            reason.to_owned()
        } else {
            joined(title(task), reason)
        },
    )
}

fn title(task: &str) -> String {
    one_line(task, TITLE_LIMIT)
}

fn sentence_case(name: &str) -> String {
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

fn fields(details: &Value) -> String {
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

fn run_started(start: &RunStarted) -> String {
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

fn task_sync(sync: &TaskSync) -> String {
    let found = match sync.tasks {
        Some(counts) => counts_text(counts),
        None if sync.source == "github" => count(sync.issue_count, "issue"),
        None => "not counted".to_owned(),
    };
    format!("Tasks from {}: {found}", sync.source)
}

fn loop_started(start: &LoopStarted) -> String {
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

fn task_closed(closed: &TaskClosed) -> Line {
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

fn call_completed(call: &CallCompleted) -> Line {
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

fn verified(loop_number: u32, check: &Verified) -> Line {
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

fn loop_completed(number: u32, done: &LoopCompleted) -> Line {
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

fn payer(learned: &PayerLearned) -> String {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn line(kind: &str, loop_number: u32, details: &str) -> Line {
        let event = Event::parse(kind, details);
        describe(&Record {
            timestamp: Timestamp::UNIX_EPOCH,
            run_id: String::new(),
            loop_number,
            event,
        })
    }

    #[test]
    fn a_finished_loop_is_one_line_with_its_figures() {
        let details =
            r#"{"commits":[{}],"files_changed":2,"progress":true,"verified":true,"duration_ms":12000,"cost_usd":0.5}"#;
        let line = line("loop_complete", 3, details);
        assert_eq!(
            line.text,
            "Loop 3 finished · 1 commit · 2 files · verified · 12s · $0.50"
        );
        assert_eq!((line.tone, line.detail), (Tone::Good, false));
    }

    #[test]
    fn events_of_bash_hank_and_of_later_versions_read_sensibly() {
        for (kind, details, text) in [
            (
                "loop_complete",
                r#"{"files_changed":2,"cost_usd":0}"#,
                "Loop finished · 2 files",
            ),
            (
                "retry_triggered",
                r#"{"reason":"rate_limit","calls_made":9}"#,
                "Waiting for the hourly call limit",
            ),
            (
                "repo_completed",
                r#"{"repo":"core","cost_usd":"0"}"#,
                "Repo completed: repo core, cost_usd 0",
            ),
            ("moon_landed", "7", "Moon landed"),
        ] {
            assert_eq!(line(kind, 0, details).text, text);
        }
    }

    #[test]
    fn no_event_gives_an_empty_line_or_one_that_drives_the_terminal() {
        let names = [
            "task", "reason", "message", "text", "command", "repo", "input", "summary",
        ];
        let details: serde_json::Map<_, _> = names
            .into_iter()
            .map(|name| (name.to_owned(), "a\x1b[2J\nb\r".into()))
            .collect();
        for kind in Event::KINDS {
            let text = line(kind, 1, &Value::Object(details.clone()).to_string()).text;
            assert!(!text.is_empty() && !text.contains(char::is_control), "{kind}: {text:?}");
        }
    }
}
