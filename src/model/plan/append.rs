//! Adds tasks to a Markdown plan, leaving every other byte as it is.

use super::item::Dialect;
use super::outline::body;
use super::splice::{Splice, apply_to_text};
use super::{checks, marks, reader, wording};
use crate::model::task::TaskState;
use crate::model::text::one_line;

const LONGEST_TITLE: usize = 1000;

/// The ending that the text's first line has.
pub fn line_ending(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) {
        "\r\n"
    } else {
        "\n"
    }
}

/// The text with open tasks under a new heading, after the others.
pub fn append(text: &str, heading: &str, titles: &[String]) -> String {
    apply_to_text(text, addition(text, heading, titles))
}

/// Adds open tasks under a new heading, after the others.
pub fn addition(text: &str, heading: &str, titles: &[String]) -> Vec<Splice> {
    let newline = line_ending(text);
    let titles = titles.iter().map(|title| harmless(title));
    let items: String = titles
        .filter(|title| !title.is_empty())
        .map(|title| format!("- [ ] {title}{newline}"))
        .collect();
    if items.is_empty() {
        return Vec::new();
    }
    vec![new_section(text, &harmless(heading), &items)]
}

/// Puts these tasks where they read as open: at the end under this heading if they do there, otherwise at the start.
pub(super) fn new_section(text: &str, heading: &str, items: &str) -> Splice {
    let newline = line_ending(text);
    let gap = if body(text).is_empty() || text.ends_with(&newline.repeat(2)) {
        String::new()
    } else if text.ends_with('\n') {
        newline.to_owned()
    } else {
        newline.repeat(2)
    };
    let open_from = |plan: &str, start: usize| {
        let items = reader::read(plan, &[], Dialect::Any).items;
        let added = items
            .iter()
            .map(|item| &item.task)
            .filter(|task| task.span.start >= start);
        added
            .filter(|task| task.state == TaskState::Open && task.parent.is_none())
            .count()
    };
    let expected = open_from(items, 0);
    // A level-1 "Future" section would claim a level-2 heading, and an unclosed fence or comment claims any.
    for hashes in ["##", "#"] {
        let section = format!("{gap}{hashes} {heading}{newline}{newline}{items}");
        if open_from(&format!("{text}{section}"), text.len()) == expected {
            return Splice::insert(text.len(), section);
        }
    }
    Splice::insert(text.len() - body(text).len(), format!("{items}{newline}"))
}

/// One line, on which no note makes the task optional, done or dependent, or has a command run.
pub fn harmless(title: &str) -> String {
    let title = one_line(title, LONGEST_TITLE);
    let meaningful = |note: &marks::Note| {
        wording::is_optional(note.words) || note.is_done_mark(&title) || note.dependencies().next().is_some()
    };
    if marks::notes(&title).iter().any(meaningful) || !checks::notes(&title).is_empty() {
        title.replace(['(', '['], "{").replace([')', ']'], "}")
    } else {
        title
    }
}
