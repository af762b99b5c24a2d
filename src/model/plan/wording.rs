//! Tells a label such as "Future work" from a topic such as "Optional chaining".

use super::marks::{self, DECORATION};

const OPTIONAL: [&str; 7] = [
    "optional",
    "future",
    "nice to haves",
    "nice to have",
    "nice-to-haves",
    "nice-to-have",
    "out of scope",
];
/// Words that name no topic, in the singular.
const GENERAL: &str = "work idea task item enhancement improvement feature extra addition extension consideration \
    plan goal todo to-do follow-up followup backlog roadmap direction scope step phase version release milestone \
    polish stuff thing change development iteration optimization optimisation cleanup refactoring issue";
const JOINING: &str = "for if and or on by until unless";
const NUMBERED: &str = "phase step part stage section milestone priority tier sprint appendix";
const CLOSING: &str = "acceptance criteria|definition of done|success criteria|completion criteria|exit criteria|\
    done when|done criteria|verification checklist|validation checklist";
const CLOSING_OR_TOPIC: &str = "verification|validation|acceptance|testing checklist|test checklist|test plan|\
    manual testing|manual verification|success metrics|quality gates|checklist";
/// A label is decided by its first words.
const LOOKED_AT: usize = 120;

pub fn has_optional_note(text: &str) -> bool {
    marks::notes(text).iter().any(|note| is_optional(note.words))
}

/// As [`has_optional_note`], for an item of a list. Other tools' numbered items are long, and a note in one may be
/// about the word beside it, as in "T012 Store the name, the port (optional) and the host".
pub fn is_noted_optional(title: &str) -> bool {
    if marks::spec_kit_id(title).or(marks::outline_number(title)).is_none() {
        return has_optional_note(title);
    }
    marks::notes(title).iter().any(|note| {
        let (before, after) = (&title[..note.range.start], &title[note.range.end..]);
        let mut words_before = before.split_whitespace().skip(1);
        let comes_first = words_before.all(|word| word.starts_with('[') || !word.contains(char::is_alphanumeric));
        let is_in_a_list = before.contains([',', ';']);
        let goes_on = after
            .trim_start()
            .starts_with(|c: char| c.is_alphanumeric() || "`,".contains(c));
        is_optional(note.words) && (comes_first || !is_in_a_list && !goes_on)
    })
}

pub fn is_optional(text: &str) -> bool {
    let words = simplify(text).replace("out-of-scope", "out of scope");
    OPTIONAL
        .iter()
        .any(|label| words.strip_prefix(label).is_some_and(ends_label))
}

pub fn is_blocked(text: &str) -> bool {
    simplify(text).strip_prefix("blocked").is_some_and(ends_label)
}

/// Whether this names a checklist by which to judge the work, as "Acceptance criteria" does.
pub fn is_closing(text: &str) -> bool {
    is_named(text, CLOSING)
}

pub fn may_be_closing(text: &str) -> bool {
    is_named(text, CLOSING_OR_TOPIC)
}

/// Whether a task only confirms the work before it, as Kiro's checkpoints and ralphex's last task do.
pub fn is_checkpoint(title: &str) -> bool {
    let words = simplify(unnumbered(title));
    let words = words.strip_prefix("final ").unwrap_or(&words);
    words.starts_with("checkpoint - ") || words == "checkpoint" || words == "verify acceptance criteria"
}

/// Whether a title starts as "Step 2" does, and so comes after another.
pub fn is_in_sequence(title: &str) -> bool {
    let (word, rest) = title.trim_start_matches(DECORATION).split_once(' ').unwrap_or_default();
    rest.starts_with(|c: char| c.is_ascii_digit())
        && ["phase", "stage", "step"]
            .iter()
            .any(|kind| word.eq_ignore_ascii_case(kind))
}

/// Whether the text is one of these names, which `|` separates.
pub fn is_named(text: &str, names: &str) -> bool {
    let words = simplify(unnumbered(text));
    let words = ["overall ", "final "]
        .iter()
        .find_map(|start| words.strip_prefix(start))
        .unwrap_or(&words);
    names
        .split('|')
        .any(|name| words.strip_prefix(name).is_some_and(ends_label))
}

/// A heading without its "3.1", "IV.", "Phase 4:" or ":rocket:".
pub fn unnumbered(heading: &str) -> &str {
    let mut rest = heading;
    for _ in 0..4 {
        let (word, after) = rest.trim_start().split_once(char::is_whitespace).unwrap_or_default();
        let bare = word.trim_matches(|c: char| !c.is_alphanumeric());
        let ordinal = bare.len() == 1 || bare.chars().all(|c| "IVXivx".contains(c));
        let figure = bare.chars().any(char::is_numeric) && bare.chars().filter(|c| c.is_alphabetic()).count() < 2;
        let shortcode = word.len() > 2 && word.starts_with(':') && word.ends_with(':');
        if word.is_empty() || !(ordinal || figure || shortcode || is_among(NUMBERED, &bare.to_lowercase())) {
            break;
        }
        rest = after;
    }
    rest
}

fn simplify(text: &str) -> String {
    let start = text.trim_start_matches(|c: char| !c.is_alphabetic() && c != '`');
    start
        .chars()
        .take(LOOKED_AT)
        .filter(|&c| c != '*')
        .flat_map(char::to_lowercase)
        .collect()
}

pub fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// Whether what follows a word leaves it a label: nothing, punctuation, or general words.
fn ends_label(rest: &str) -> bool {
    let Some(next) = rest.find(char::is_alphanumeric) else {
        return true;
    };
    let (gap, rest) = rest.split_at(next);
    if gap.is_empty() {
        return false;
    }
    if gap.trim().is_empty() {
        let (word, rest) = rest.split_at(
            rest.find(|c: char| !c.is_alphanumeric() && c != '-')
                .unwrap_or(rest.len()),
        );
        let singular = word.strip_suffix('s').unwrap_or(word);
        return is_among(JOINING, word) || (is_among(GENERAL, singular) && ends_label(rest));
    }
    // Punctuation that clings to the next word makes a name: future-proof, Optional<T>, Future::poll, optional --flag.
    let gap = gap.trim_end_matches(DECORATION);
    let apart = gap.ends_with(char::is_whitespace) && !gap.trim().is_empty();
    apart || ["/", ":", ",", "—", "–", " (", " ["].contains(&gap)
}
