//! Finds a task's own checks: notes such as ``(check: `make test`)``.

use std::ops::Range;

const OPENING: &str = "(check:";

pub struct CheckNote {
    pub command: String,
    /// Brackets included.
    pub range: Range<usize>,
}

/// The command of every check note in a task's text, each once.
pub fn checks_in(text: &str) -> Vec<String> {
    let unique: indexmap::IndexSet<_> = notes(text).into_iter().map(|note| note.command).collect();
    unique.into_iter().collect()
}

pub fn notes(text: &str) -> Vec<CheckNote> {
    let mut notes = Vec::new();
    for start in openings(text) {
        let quoted = text[start + OPENING.len()..].trim_start();
        let (ticks, rest) = quoted.split_at(quoted.len() - quoted.trim_start_matches('`').len());
        let Some((code, rest)) = rest.split_once(ticks).filter(|_| !ticks.is_empty()) else {
            continue;
        };
        let Some(rest) = rest.trim_start().strip_prefix(')') else {
            continue;
        };
        // Markdown reads a line break in code as a space.
        let command = code.trim().lines().map(str::trim).collect::<Vec<_>>().join(" ");
        if !command.is_empty() {
            let range = start..text.len() - rest.len();
            notes.push(CheckNote { command, range });
        }
    }
    notes
}

/// The title as it would be had no check been written on it. The last note may run on to the next line.
pub fn without_notes(title: &str) -> String {
    let mut kept = String::new();
    let mut copied = 0;
    for note in notes(title) {
        kept.push_str(title.get(copied..note.range.start).unwrap_or_default().trim_end());
        copied = copied.max(note.range.end);
    }
    let rest = &title[copied..];
    let unfinished = openings(rest).find(|&at| {
        let note = rest[at + OPENING.len()..].trim_start();
        note.is_empty() || note.starts_with('`')
    });
    kept.push_str(&rest[..unfinished.unwrap_or(rest.len())]);
    kept.trim().to_owned()
}

fn openings(text: &str) -> impl Iterator<Item = usize> {
    let opens = |&at: &usize| {
        text.get(at..at + OPENING.len())
            .is_some_and(|word| word.eq_ignore_ascii_case(OPENING))
    };
    memchr::memchr_iter(b'(', text.as_bytes()).filter(opens)
}
