//! Reads the marks on one line of a plan: its box, its id, and its notes in brackets.

use std::ops::Range;

use crate::model::task::TaskState;

/// Emphasis and code marks, which may surround any word.
pub const DECORATION: [char; 4] = ['*', '_', '`', '~'];

/// The words before the number in a heading such as "Phase 2".
pub const HEADING_WORDS: [&str; 6] = ["task", "phase", "stage", "step", "milestone", "iteration"];

pub fn first_line(text: &str) -> &str {
    &text[..memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())]
}

/// What follows the colour codes that a line copied from a terminal starts with.
pub fn after_colours(mut text: &str) -> &str {
    while let Some(code) = text.strip_prefix("\x1b[")
        && let Some(rest) = code
            .trim_start_matches(|c: char| c.is_ascii_digit() || c == ';')
            .strip_prefix('m')
    {
        text = rest;
    }
    text
}

/// What follows `-`, `*`, `+`, `1.` or `1)`.
pub fn after_list_marker(text: &str) -> Option<&str> {
    let number = text.bytes().take(9).take_while(u8::is_ascii_digit).count();
    let rest = if number == 0 {
        text.strip_prefix(['-', '*', '+'])
    } else {
        text[number..].strip_prefix(['.', ')'])
    }?;
    rest.chars()
        .next()
        .is_none_or(char::is_whitespace)
        .then(|| rest.trim_start())
}

/// The state of the box that the text starts with. `[x](url)` is a link.
pub fn checkbox(text: &str) -> Option<TaskState> {
    match text.as_bytes() {
        [b'[', b'x' | b'X' | b'-' | b'/', b']', b'(' | b'[' | b':', ..] => None,
        [b'[', b'x' | b'X', b']', ..] => Some(TaskState::Done),
        [b'[', b' ' | b'~' | b'/', b']', ..] | [b'[', b']', b' ', ..] => Some(TaskState::Open),
        [b'[', b'-', b']', ..] => Some(TaskState::Optional),
        [b'[', b'!', b']', ..] => Some(TaskState::Blocked),
        _ if ["[✓] ", "[✔] ", "[✅] "].iter().any(|ticked| text.starts_with(ticked)) => Some(TaskState::Done),
        _ => text.starts_with("[\u{a0}]").then_some(TaskState::Open),
    }
}

/// What follows the box that the text starts with.
pub fn after_box(text: &str) -> &str {
    text.split_once(']').map_or(text, |(_, rest)| rest)
}

/// What follows the star of Kiro's optional `[ ]*`, given what follows the box.
pub fn after_star(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('*').or_else(|| text.strip_prefix("\\*"))?;
    rest.starts_with(|c: char| c.is_whitespace() || c.is_ascii_digit())
        .then_some(rest)
}

/// The `T001` that a spec-kit task starts with.
pub fn spec_kit_id(title: &str) -> Option<&str> {
    let title = title.trim_start_matches(|c| DECORATION.contains(&c) || c == '[');
    let figures = title.strip_prefix('T')?.bytes().take_while(u8::is_ascii_digit).count();
    let length = title
        .find(|c: char| !c.is_ascii_alphanumeric() && c != '.')
        .unwrap_or(title.len());
    (figures >= 2).then(|| title[..length].trim_end_matches('.'))
}

/// The `1` of a leading `1.`, or a leading `2.3`.
pub fn outline_number(title: &str) -> Option<&str> {
    let title = title.trim_start_matches(DECORATION);
    if !title.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let word = title.split_whitespace().next()?.trim_end_matches(DECORATION);
    let number = word.trim_end_matches(['.', ')', ':']);
    let figures = number.strip_suffix(|c: char| c.is_ascii_lowercase()).unwrap_or(number);
    let is_short = |part: &str| (1..=3).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit());
    (word.contains(['.', ')']) && figures.split('.').all(is_short)).then_some(number)
}

/// The ids in a text's `(after: …)` notes.
pub fn dependencies(text: &str) -> Vec<String> {
    let mut ids: Vec<&str> = Vec::new();
    for id in notes(text).iter().flat_map(Note::dependencies) {
        // "Task 2" is the heading whose id is 2.
        let is_number = id.contains(|c: char| c.is_ascii_digit()) || id.chars().all(char::is_uppercase);
        let is_kind = |word: &mut &str| {
            HEADING_WORDS
                .iter()
                .any(|kind| word.trim_end_matches('s').eq_ignore_ascii_case(kind))
        };
        if is_number {
            ids.pop_if(is_kind);
        }
        ids.push(id);
    }
    ids.into_iter().map(str::to_owned).collect()
}

/// The number in a leading `[#12]` or `#12`, and what follows it.
pub fn issue(title: &str) -> Option<(u64, &str)> {
    let (number, rest) = match title.strip_prefix("[#") {
        Some(rest) => rest.split_once(']').filter(|(_, rest)| !rest.starts_with('('))?,
        None => title.strip_prefix('#')?.split_once([' ', ':'])?,
    };
    Some((number.parse().ok()?, rest.trim_start()))
}

/// The one word before a leading colon.
pub fn id(title: &str) -> Option<&str> {
    let word = title
        .split_whitespace()
        .next()?
        .trim_end_matches(DECORATION)
        .strip_suffix(':')?;
    let word = word.trim_matches(DECORATION);
    (!word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c))).then_some(word)
}

/// Text in `()` or `[]`.
pub struct Note<'a> {
    pub words: &'a str,
    /// Brackets included.
    pub range: Range<usize>,
}

impl<'a> Note<'a> {
    /// bash Hank's `[DONE]` or `[COMPLETE]`.
    pub fn is_done_mark(&self, text: &str) -> bool {
        text[self.range.start..].starts_with('[')
            && ["done", "complete"]
                .iter()
                .any(|mark| self.words.eq_ignore_ascii_case(mark))
    }

    /// The ids in `(after: a, b)`.
    pub fn dependencies(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let list = self
            .words
            .split_once(':')
            .filter(|(word, _)| word.trim().eq_ignore_ascii_case("after"));
        let ids = list
            .map_or("", |(_, list)| list)
            .split(|c: char| c == ',' || c.is_whitespace());
        ids.map(|id| id.trim_matches(DECORATION))
            .filter(|id| !["", "and"].contains(id))
    }
}

/// The notes in a text. Code, links and the brackets of `call(x)` are not notes.
pub fn notes(text: &str) -> Vec<Note<'_>> {
    const DEEPEST: usize = 3;
    let (mut notes, mut open) = (Vec::new(), Vec::new());
    let bytes = text.as_bytes();
    if memchr::memchr2(b'(', b'[', bytes).is_none() {
        return notes;
    }
    let last_backtick = memchr::memrchr(b'`', bytes);
    let mut in_code = false;
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'`' if at == 0 || bytes[at - 1] != b'`' => in_code = !in_code && Some(at) != last_backtick,
            b'(' | b'[' if !in_code => open.push(at),
            b')' | b']' if !in_code => {
                let opener = if byte == b')' { b'(' } else { b'[' };
                let Some(start) = open.pop_if(|start| bytes[*start] == opener) else {
                    continue;
                };
                let before = bytes[..start].last().copied().unwrap_or(b' ');
                let link = (byte == b']' && bytes.get(at + 1) == Some(&b'(')) || (byte == b')' && before == b']');
                if !link && !before.is_ascii_alphanumeric() && open.len() < DEEPEST {
                    notes.push(Note {
                        words: text[start + 1..at].trim(),
                        range: start..at + 1,
                    });
                }
            }
            _ => {}
        }
    }
    notes
}

/// Where the title's `[DONE]` is, with its emphasis and the space that sets it apart. Next to a box the mark counts
/// only at either end, since "Handle the [DONE] event" is work to do.
pub fn done_mark(title: &str, anywhere: bool) -> Option<Range<usize>> {
    let mark = notes(title).into_iter().find(|note| note.is_done_mark(title))?.range;
    let (before, after) = (&title[..mark.start], &title[mark.end..]);
    let emphasis = after
        .bytes()
        .zip(before.bytes().rev())
        .take_while(|(a, b)| a == b && b"*_".contains(a))
        .count();
    let before = &before[..before.len() - emphasis];
    let after = after[emphasis..].trim_start();
    let wordless = |text: &str| !text.chars().any(char::is_alphanumeric);
    let leading = wordless(issue(before.trim_end()).map_or(before, |(_, rest)| rest));
    let start = if after.is_empty() { before.trim_end() } else { before }.len();
    (anywhere || leading || wordless(after)).then_some(start..title.len() - after.len())
}
