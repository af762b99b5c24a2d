//! Tells whether two failures are the same one.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::lines::ascii_classes;
use crate::model::text::{digest, pattern};

/// What differs between two runs of the same failing command.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        r"\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:\d\d(?::\d\d)?(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?)?",
        r"\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? [\w ]{5,11} )?\d?\d:\d\d:\d\d(?:[.,]\d+)?",
        r"\b(?:\d+(?:\.\d+)? ?(?:[nuµm]?s|secs?|(?:milli)?seconds?|m|mins?|minutes?|h))+\b",
        r"(?:\b\d{1,3}(?:\.\d{1,3}){3}|\blocalhost|\[::1?\])(?::\d+)?",
        // A rooted path, a relative one, or a file's name with a line number.
        r#"(?:\B(?:~|\.\.?)?/[^\s:'"`(),]+|[\w.@-]+(?:/[\w.@-]+)+\.\w+)(?::\d+)*"#,
        r"[\w.-]+\.[A-Za-z]\w*(?::\d+)+",
        r"\(\d+(?:[:,]\d+)?\) panicked|\(\d+[:,]\d+\)|\[\d+,\d+\]|\[ *\d+%\]",
        r#"(?i)\b(?:line|column|col|pid|port|thread|threadid|goroutine|\w*seed|request.id)[\s:=#("-]*\w*\d\w*"#,
        r"(?i)\b0x[0-9a-f]+|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{10,}\b|@[0-9a-f]{6,8}\b",
        r"\breq_\w+|_{3,}",
    ];
    pattern(&ascii_classes(&parts.map(|part| format!("(?:{part})")).join("|")))
});

/// Lines past this many are not compared, which bounds time and memory.
const MOST_LINES: usize = 20_000;

/// A set of lines without their incidental parts, so that neither order nor repetition counts.
#[derive(Default)]
pub struct Essence {
    lines: BTreeSet<String>,
    seen: usize,
}

impl Essence {
    pub fn add(&mut self, line: &str) {
        self.seen += 1;
        if self.seen <= MOST_LINES && !line.trim().is_empty() {
            let essential = INCIDENTAL.replace_all(line, "#");
            self.lines
                .insert(digest(essential.split_whitespace().collect::<String>()));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn signature(parts: impl IntoIterator<Item = Self>) -> String {
        digest(parts.into_iter().flat_map(|part| part.lines).collect::<String>())
    }
}

/// The same for two messages that differ only in times, durations, paths, line numbers, addresses, ids, seeds, or the
/// order of their lines.
pub fn signature(text: &str) -> String {
    let mut essence = Essence::default();
    crate::model::text::plain(text)
        .lines()
        .for_each(|line| essence.add(line));
    Essence::signature([essence])
}
