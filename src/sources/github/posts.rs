//! The text that hank posts. Words that are not its own mention nobody, close nothing and leak no secret.

use std::sync::LazyLock;

use regex::Regex;

use crate::config::secret::HIDDEN;
use crate::model::text::{count, dollars, one_line, pattern, plain};
use crate::sources::Work;
use crate::system::secrets;

/// Opens hank's one comment on an issue, which is how it is found again.
pub const MARKER: &str = "<!-- hank:progress -->";
const LONGEST_QUOTE: usize = 2000;

/// The start of a mention, or of any way to refer to an issue.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(@)(\w)|(#|\bgh-|/issues/|/pull/)(\d)"));
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:gh[pousr]_|github_pat_|sk-ant-)[\w-]{16,}"));

pub enum Standing<'a> {
    Working,
    /// The run ended first.
    Interrupted,
    Blocked(&'a str),
    Done {
        pushed: bool,
    },
    InReview {
        url: &'a str,
    },
}

pub fn comment(standing: &Standing, progress: &Work) -> String {
    let (headline, words) = match *standing {
        Standing::Working => ("**hank is working on this.**".to_owned(), &*progress.summary),
        Standing::Interrupted => (
            "**hank stopped before this was finished.** Its next run carries on.".to_owned(),
            &*progress.summary,
        ),
        Standing::Blocked(reason) => (
            "**hank is blocked.** Answer below, then remove the label `hank:blocked` to queue this again.".to_owned(),
            reason,
        ),
        Standing::Done { pushed: true } => ("**hank finished this.**".to_owned(), &*progress.summary),
        Standing::Done { pushed: false } => (
            "**hank finished this.** The commits are not pushed yet.".to_owned(),
            &*progress.summary,
        ),
        Standing::InReview { url } => (
            format!("**hank finished this, and it awaits review:** {url}"),
            &*progress.summary,
        ),
    };
    format!("{MARKER}\n{headline}\n\n{}", account(words, progress))
}

pub fn pull_request(number: u64, progress: &Work) -> String {
    format!("Closes #{number}\n\n{}", account(&progress.summary, progress))
}

/// A zero-width space breaks each reference. Code formatting would not do: a squash merge makes the text a commit message.
pub fn inert(text: &str, limit: usize) -> String {
    REFERENCE
        .replace_all(&one_line(&without_secrets(text), limit), "$1$3\u{200b}$2$4")
        .into_owned()
}

pub fn without_secrets(text: &str) -> String {
    CREDENTIAL
        .replace_all(&secrets::hide_with_environment(&plain(text)), HIDDEN)
        .into_owned()
}

fn account(words: &str, progress: &Work) -> String {
    let quote = (!words.trim().is_empty()).then(|| format!("> {}", literal(words, LONGEST_QUOTE)));
    let line = |commit: &crate::model::event::Commit| format!("- {:.10} {}", commit.id, literal(&commit.subject, 120));
    let commits = progress.commits.iter().map(line).collect::<Vec<_>>().join("\n");
    let verification = match progress.verified {
        Some(true) => "Verification passed.",
        Some(false) => "Verification failed.",
        None => "No verify command was run.",
    };
    let figures = format!(
        "{verification} {}, {}.",
        count(progress.loops, "loop"),
        dollars(progress.cost_usd)
    );
    quote
        .into_iter()
        .chain([commits, figures])
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}

/// As a code span, in which no link, image or HTML has any effect.
fn literal(text: &str, limit: usize) -> String {
    format!("`{}`", inert(text, limit).replace('`', "'"))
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
            comment(
                &Standing::Done { pushed: false },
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
        assert_eq!(inert(words, 99), "(hidden) and (hidden)");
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
