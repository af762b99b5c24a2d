//! Reads the tasks of a plan, in Markdown or JSON, and edits it in place.

mod append;
mod checks;
mod edit;
mod fences;
#[cfg(test)]
mod format_tests;
mod heading;
mod item;
pub mod json;
mod line;
pub mod marks;
mod order;
mod outline;
mod pairing;
mod put_back;
mod reader;
mod reopen;
mod sections;
pub mod splice;
mod status;
mod survey;
#[cfg(test)]
mod tests;
mod wording;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

pub use self::append::{append, harmless, line_ending};
pub use self::checks::checks_in;
pub use self::edit::Syntax;
pub use self::item::{Item, Reading};
pub use self::outline::body;
pub use self::pairing::partners;
use crate::model::task::Board;

/// What to tell someone whose plan has no task that hank can count.
pub const HOW_TO_COUNT: &str =
    "Write its tasks as `- [ ] ...`, or add `[pending]` to a heading such as `## Phase 1: ...`.";

/// Reads a Markdown plan.
pub fn parse(text: &str) -> Board {
    board(reader::read(text, &[]), &Board::default())
}

/// The tasks of a Markdown plan, with their steps.
pub fn items(text: &str) -> Vec<Item> {
    reader::read(text, &[]).items
}

/// The board for a later version of a plan. One that was counted stays so, although its tasks have been cleared away.
pub fn board(reading: Reading, earlier: &Board) -> Board {
    let tasks: Vec<_> = reading.items.into_iter().map(Item::into_task).collect();
    Board {
        counted: earlier.counted || !tasks.is_empty(),
        format: if tasks.is_empty() {
            earlier.format.clone()
        } else {
            reading.format
        },
        is_document: reading.is_document,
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
    let done = crate::model::task::TaskState::Done;
    splice::apply_to_text(text, Syntax::Markdown.set_state(text, task, done).unwrap())
}
