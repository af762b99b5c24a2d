//! Reads the tasks of a Markdown plan, and edits it in place.

mod checks;
mod edit;
pub mod marks;
mod outline;
mod pairing;
mod reader;
mod reopen;
pub mod splice;
#[cfg(test)]
mod tests;
mod wording;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

pub use self::checks::checks_in;
pub use self::edit::{addition, append, harmless, line_ending, set_state};
pub use self::outline::body;
pub use self::pairing::partners;
pub use self::reopen::reopen;
use crate::model::task::Board;

pub fn parse(text: &str) -> Board {
    parse_after(text, &Board::default())
}

/// Reads a later version of a plan. It stays counted, and a bare item that was a task stays one even though the
/// `[DONE]` items of its list have been cleared away.
pub fn parse_after(text: &str, earlier: &Board) -> Board {
    let tasks: Vec<_> = reader::read(text, &earlier.tasks)
        .into_iter()
        .map(|found| found.task)
        .collect();
    Board {
        counted: earlier.counted || !tasks.is_empty(),
        tasks,
    }
}

/// Whether the text holds nothing but headings, comments and blanks.
pub fn is_stub(text: &str) -> bool {
    let mut in_heading = false;
    let mut html = String::new();
    for event in Parser::new(body(text)) {
        match event {
            Event::Start(Tag::Heading { .. }) => in_heading = true,
            Event::End(TagEnd::Heading(_)) => in_heading = false,
            Event::Html(line) => html.push_str(&line),
            Event::Start(Tag::HtmlBlock) | Event::End(TagEnd::HtmlBlock) | Event::Rule => {}
            Event::Text(words) if words.trim().is_empty() => {}
            _ if in_heading => {}
            _ => return false,
        }
    }
    let only_comments = html
        .split("-->")
        .all(|part| part.trim().is_empty() || part.trim_start().starts_with("<!--"));
    only_comments && !parse(text).counted
}

/// The text with this task done.
#[cfg(test)]
pub fn tick(text: &str, task: &crate::model::task::Task) -> String {
    splice::apply_to_text(text, set_state(text, task, crate::model::task::TaskState::Done))
}
