//! Reads a status in words or signs: on a heading, as in "Phase 1 [pending]", or on a `Status:` line.

use std::ops::Range;

use super::item::{Mark, Spelling};
use super::marks::DECORATION;
use crate::model::task::TaskState;

const WORDS: Spelling = Spelling::new("Not Started", "Complete", "Blocked");
const SIGN: Spelling = Spelling::new("⬜", "✅", "⛔");
/// For a heading that has no status yet.
const ADDED: Spelling = Spelling::new(" [Not Started]", " [DONE]", " [Blocked]");

const PHRASES: [(TaskState, &str); 4] = [
    (
        TaskState::Done,
        "complete|completed|done|finished|implemented|shipped|merged|closed|resolved",
    ),
    (
        TaskState::Open,
        "pending|not started|todo|to do|in progress|wip|planned|started|next|up next|current|partial",
    ),
    (TaskState::Blocked, "blocked|on hold"),
    (
        TaskState::Optional,
        "deferred|cancelled|canceled|skipped|dropped|postponed|won't do|wontfix|obsolete",
    ),
];
const SIGNS: [(TaskState, &str); 3] = [
    (TaskState::Done, "✅✓✔☑"),
    (TaskState::Open, "⬜☐🔲⏳🚧🔄🔜❌"),
    (TaskState::Blocked, "⛔🚫"),
];
/// Words that take back a "Complete" before them.
const HEDGES: [&str; 6] = ["except", "but", "partial", "partially", "mostly", "remaining"];
/// Makes the character before it an emoji.
const EMOJI_STYLE: char = '\u{fe0f}';

/// All that is said of one heading's progress.
#[derive(Clone, Default)]
pub struct Status {
    pub marks: Vec<Mark>,
    said: Vec<TaskState>,
    shown: Vec<TaskState>,
    /// Its line has words that name no state, and no sign.
    pub is_unknown: bool,
}

impl Status {
    /// Words outrank signs, which may be decoration. Where they differ, the work is not done.
    pub fn state(&self) -> Option<TaskState> {
        let states = if self.said.is_empty() { &self.shown } else { &self.said };
        states
            .iter()
            .find(|&&state| state != TaskState::Done)
            .or(states.first())
            .copied()
    }

    /// Whether it has a `Status:` line, given where the heading ends.
    pub fn has_line(&self, heading_end: usize) -> bool {
        self.marks.iter().any(|mark| mark.range.start > heading_end)
    }

    /// Its marks, or else the place at the end of its heading where one would go.
    pub fn marks_or_place(&self, heading_end: usize) -> Vec<Mark> {
        if self.marks.is_empty() {
            return vec![Mark::missing(heading_end, ADDED)];
        }
        self.marks.clone()
    }

    pub fn add(&mut self, other: Self) {
        self.marks.extend(other.marks);
        self.said.extend(other.said);
        self.shown.extend(other.shown);
    }

    /// The status on a line such as `**Status**: Not Started`. A value that is not known is open.
    pub fn on_line(text: &str, line: Range<usize>) -> Option<Self> {
        let value = after_label(text, line.clone())?;
        let start = value
            + leading(&text[value..line.end], |c| {
                c.is_whitespace() || "[(".contains(c) || is_decoration(c)
            });
        let (mut status, mut words) = Self::signs(text, start..line.end);
        let rest = text[words.start..line.end].to_lowercase();
        let mut state = phrase_state(&text[words.clone()]);
        if state == Some(TaskState::Done)
            && rest
                .split(|c: char| !c.is_alphabetic())
                .any(|word| HEDGES.contains(&word))
        {
            state = None;
            words.end = line.end;
        } else if let Some(length) = rest.find(']').filter(|&length| rest[..length].contains('|')) {
            // A template's list of choices.
            state = None;
            words.end = text.floor_char_boundary(words.start + length).min(line.end);
        }
        if text[words.clone()].contains(char::is_alphabetic) || (status.marks.is_empty() && !words.is_empty()) {
            status.is_unknown = state.is_none() && status.marks.is_empty();
            status.said.push(state.unwrap_or_default());
            status.marks.push(Mark::new(words, WORDS));
        }
        (!status.marks.is_empty()).then_some(status)
    }

    /// The status that this part of a heading starts with, and where it ends.
    pub fn in_heading(text: &str, part: Range<usize>) -> Option<(Self, usize)> {
        let opening = leading(&text[part.clone()], |c| " ([-–—|".contains(c) || is_decoration(c));
        let (mut status, words) = Self::signs(text, part.start + opening..part.end);
        let mut end = words.start;
        if let Some(state) = phrase_state(&text[words.clone()]) {
            status.said.push(state);
            status.marks.push(Mark::new(words.clone(), WORDS));
            end = words.end;
        } else if status.shown.is_empty() {
            return None;
        }
        end += leading(&text[end..part.end], |c| ")]".contains(c) || is_decoration(c));
        let stands_alone = end == part.end && status.marks.len() == 1;
        if stands_alone || status.said.is_empty() || text[..end].ends_with([')', ']']) {
            status.marks[0].whole = Some(part.start..end);
        }
        Some((status, end))
    }

    /// The sign that a text starts with, if any, and the words after it, up to any punctuation.
    fn signs(text: &str, part: Range<usize>) -> (Self, Range<usize>) {
        let mut status = Self::default();
        let mut at = part.start;
        let sign = text[part.clone()].chars().next();
        if let Some((state, _)) = SIGNS
            .iter()
            .find(|(_, signs)| sign.is_some_and(|sign| signs.contains(sign)))
        {
            at += sign.map_or(0, char::len_utf8);
            at += leading(&text[at..part.end], |c| c == EMOJI_STYLE);
            status.shown.push(*state);
            status.marks.push(Mark::new(part.start..at, SIGN));
        }
        at += leading(&text[at..part.end], |c| {
            c.is_whitespace() || is_decoration(c) || is_emoji(c)
        });
        let rest = &text[at..part.end];
        let words = &rest[..leading(rest, |c| c.is_alphanumeric() || " _-'%/".contains(c))];
        let words = words
            .split(" - ")
            .next()
            .unwrap_or(words)
            .trim_end_matches([' ', '_', '-']);
        (status, at..at + words.len())
    }
}

/// The state that these words name, as in "Not started", `in_progress` or "Done on 2026-01-05".
pub fn phrase_state(words: &str) -> Option<TaskState> {
    let words = words.to_lowercase().replace(['_', '-'], " ");
    let is_phrase = |phrase: &str| {
        let Some(rest) = words.strip_prefix(phrase) else {
            return false;
        };
        let date = rest.strip_prefix(" on").or(rest.strip_prefix(" in")).unwrap_or(rest);
        let is_dated = date
            .strip_prefix(' ')
            .is_some_and(|date| date.bytes().take_while(u8::is_ascii_digit).count() == 4);
        rest.is_empty() || is_dated || (phrase == "blocked" && (rest.starts_with(" on ") || rest.starts_with(" by ")))
    };
    PHRASES
        .iter()
        .find(|(_, phrases)| phrases.split('|').any(is_phrase))
        .map(|(state, _)| *state)
}

pub fn is_sign(c: char) -> bool {
    SIGNS.iter().any(|(_, signs)| signs.contains(c))
}

pub fn is_emoji(c: char) -> bool {
    matches!(c, '\u{2190}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}' | '\u{200d}' | EMOJI_STYLE)
}

/// Where the value starts, if "Status:" begins the line or one of its `|` fields. In code or in quotes, it is a
/// field of something that the plan describes.
fn after_label(text: &str, line: Range<usize>) -> Option<usize> {
    let mut start = line.start;
    for field in text[line].split_inclusive(['|', '·']) {
        if let Some((label, _)) = field.split_once(':')
            && label
                .trim_matches(|c: char| !c.is_alphanumeric() && !"`\"".contains(c))
                .eq_ignore_ascii_case("status")
        {
            return Some(start + label.len() + 1);
        }
        start += field.len();
    }
    None
}

fn is_decoration(c: char) -> bool {
    DECORATION.contains(&c)
}

/// The length of the run of such characters that the text starts with.
fn leading(text: &str, wanted: impl Fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(wanted).len()
}
