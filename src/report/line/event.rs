//! Gives each event its line.

use super::figures::{
    about, call_completed, doubt_raised, fields, loop_completed, loop_started, payer, run_started, task_closed,
    task_sync, title, verified,
};
use super::tone::{Line, Tone};
use super::words::{
    circuit_name, circuit_tone, error_text, is_web_address, joined, sentence_case, usage_text, waiting,
};
use crate::model::cost::Purpose;
use crate::model::event::*;
use crate::model::record::Record;
use crate::model::state::Circuit;
use crate::model::text::{count, dollars, listing};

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
        // A new run forgets the last one's idle loops.
        Event::CircuitChanged(change) if change.from_state == Circuit::HalfOpen && change.number == 0 => {
            Dim.detail(format!("Circuit breaker {}", circuit_name(change.to_state)))
        }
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
        Event::DoubtRaised(doubt) => Warn.line(doubt_raised(doubt)),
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

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use serde_json::Value;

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
