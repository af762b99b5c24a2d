//! The text that hank posts. Words that are not its own mention nobody, close nothing and leak no secret.

use std::sync::LazyLock;

use regex::Regex;

use super::proof_text;
use super::saved::RoundOutcome;
use crate::config::secret::HIDDEN;
use crate::model::round::Round;
use crate::model::text::{count, dollars, one_line, pattern, plain};
use crate::sources::Work;
use crate::system::secrets;

/// Opens every comment of hank's.
pub const MARKER_START: &str = "<!-- hank:";
/// Opens hank's one comment on an issue, which is how it is found again.
pub const PROGRESS_MARKER: &str = "<!-- hank:progress -->";
/// The Actions workflow knows hank's pull requests by this.
const PULL_REQUEST_MARKER: &str = "<!-- hank:pull-request -->";
const MOST_CHECKS_NAMED: usize = 20;
const LONGEST_QUOTE: usize = 2000;

/// The start of a mention, or of any way to refer to an issue.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(@)(\w)|(#|\bgh-|/issues/|/pull/)(\d)"));
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:gh[pousr]_|github_pat_|sk-ant-)[\w-]{16,}"));

pub enum IssueStatus<'a> {
    Working,
    /// The run ended first.
    Interrupted,
    Blocked(&'a str),
    Done,
    DoneButUnpushed,
    InReview {
        url: &'a str,
    },
}

pub fn progress_comment(status: &IssueStatus, work: &Work) -> String {
    let headline = match status {
        IssueStatus::Working => "**hank is working on this.**",
        IssueStatus::Interrupted => "**hank stopped before this was finished.** Its next run carries on.",
        IssueStatus::Blocked(_) => {
            "**hank is blocked.** Answer below, then remove the label `hank:blocked` to queue this again."
        }
        IssueStatus::Done => "**hank finished this.**",
        IssueStatus::DoneButUnpushed => "**hank finished this.** The commits are not pushed yet.",
        IssueStatus::InReview { url } => &format!("**hank finished this, and it awaits review:** {url}"),
    };
    let words = match status {
        IssueStatus::Blocked(reason) => *reason,
        _ => &work.summary,
    };
    let proof = match status {
        IssueStatus::Working | IssueStatus::Interrupted | IssueStatus::Blocked(_) => String::new(),
        _ => proof_text::describe(work).unwrap_or_default(),
    };
    paragraphs([
        format!("{PROGRESS_MARKER}\n{headline}"),
        quote(words),
        commits(work),
        proof,
        figures(work),
    ])
}

pub fn pull_request(issue: u64, work: &Work) -> String {
    paragraphs([
        format!("Closes #{issue}"),
        quote(&work.summary),
        commits(work),
        proof_text::describe(work).unwrap_or_default(),
        figures(work),
        PULL_REQUEST_MARKER.to_owned(),
    ])
}

/// How the round would end, were it to change nothing at this head.
pub fn round_outcome(round: &Round, head: &str) -> RoundOutcome {
    let mut subjects = Vec::new();
    for remark in &round.remarks {
        let login = literal(remark.comment.author.login().unwrap_or_default(), 50);
        subjects.push(match remark.comment.html_url.as_str() {
            "" => format!("A comment by {login}"),
            url => format!("[A comment]({url}) by {login}"),
        });
    }
    for check in round.failed_checks.iter().take(MOST_CHECKS_NAMED) {
        subjects.push(format!("The failed check {}", literal(&check.name, 100)));
    }
    if round.has_conflict {
        subjects.push(format!(
            "The conflict with {}",
            literal(&round.pull_request.base.branch, 100)
        ));
    }
    RoundOutcome {
        pull_request: round.pull_request.number,
        record: round.record(head),
        subjects,
        blocked_for: None,
    }
}

/// The comment that ends a round, and holds its record.
pub fn reply(issue: u64, outcome: &RoundOutcome, work: &Work) -> String {
    let record = &outcome.record;
    let headline = match &outcome.blocked_for {
        Some(_) => {
            &format!("**hank is blocked** until the label `hank:blocked` is removed from #{issue}. It is about:")
        }
        None if record.to == record.from => "**hank changed nothing.** This answers:",
        None => "**hank pushed to this pull request.** This answers:",
    };
    let subjects: Vec<_> = outcome.subjects.iter().map(|subject| format!("- {subject}")).collect();
    let mut parts = vec![format!("{}\n{headline}", record.as_html_comment()), subjects.join("\n")];
    match &outcome.blocked_for {
        Some(reason) => parts.push(quote(reason)),
        None => parts.extend([quote(&work.summary), commits(work)]),
    }
    if record.to != record.from {
        parts.extend(proof_text::describe(work));
    }
    parts.push(figures(work));
    paragraphs(parts)
}

/// A zero-width space breaks each reference. Code formatting would not do: a squash merge makes the text a commit message.
pub fn without_references(text: &str, limit: usize) -> String {
    REFERENCE
        .replace_all(&one_line(&without_secrets(text), limit), "$1$3\u{200b}$2$4")
        .into_owned()
}

pub fn without_secrets(text: &str) -> String {
    CREDENTIAL
        .replace_all(&secrets::hide_with_environment(&plain(text)), HIDDEN)
        .into_owned()
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.join("\n\n")
}

fn quote(words: &str) -> String {
    if words.trim().is_empty() {
        return String::new();
    }
    format!("> {}", literal(words, LONGEST_QUOTE))
}

fn commits(work: &Work) -> String {
    let commits = work.commits.iter();
    let lines: Vec<_> = commits
        .map(|commit| format!("- {:.10} {}", commit.id, literal(&commit.subject, 120)))
        .collect();
    lines.join("\n")
}

/// Empty if this machine has neither done nor verified any work.
fn figures(work: &Work) -> String {
    let verification = proof_text::verification(work);
    match work.loops {
        0 if work.proof.is_none() => String::new(),
        0 => verification,
        loops => format!("{verification} {}, {}.", count(loops, "loop"), dollars(work.cost_usd)),
    }
}

/// As a code span, in which no link, image or HTML has any effect.
fn literal(text: &str, limit: usize) -> String {
    format!("`{}`", without_references(text, limit).replace('`', "'"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::model::event::Commit;

    fn saying(words: &str) -> Work {
        let commit = Commit {
            id: "0123456789abcdef".into(),
            subject: words.into(),
            ..Commit::default()
        };
        Work {
            summary: words.into(),
            commits: vec![commit],
            loops: 2,
            cost_usd: 0.5,
            ..Work::default()
        }
    }

    #[test]
    fn a_comment_gives_the_words_the_commits_and_the_cost() {
        assert_eq!(
            progress_comment(
                &IssueStatus::DoneButUnpushed,
                &Work {
                    verified: Some(true),
                    ..saying("Add `a`\n<img>")
                }
            ),
            "<!-- hank:progress -->\n**hank finished this.** The commits are not pushed yet.\n\n> `Add 'a' <img>`\n\n\
             - 0123456789 `Add 'a' <img>`\n\nVerification passed. 2 loops, $0.50."
        );
    }

    #[test]
    fn tokens_are_hidden_even_when_control_characters_split_them() {
        secrets::register("a-registered-secret");
        let words = "a-registered\x1b[0m-secret and ghp_0123456789abcdefghij";
        assert_eq!(without_references(words, 99), "(hidden) and (hidden)");
    }

    #[test]
    fn the_longest_post_is_within_githubs_limit() {
        let mut progress = saying(&"#1".repeat(50_000));
        progress.commits = vec![progress.commits[0].clone(); 100];
        assert!(pull_request(1, &progress).chars().count() < 65_536);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_words_mention_anyone_or_refer_to_an_issue(words in r"(@|#|GH-|/issues/|/|`|2|octo|Fixes |\n|\x07|\PC){0,20}") {
            let text = pull_request(7, &saying(&words)).replacen("Closes #7", "", 1);
            prop_assert!(!pattern(r"(?i)@[a-z0-9]|#\d|\bgh-\d|/issues/\d").is_match(&text), "{text}");
        }
    }
}
