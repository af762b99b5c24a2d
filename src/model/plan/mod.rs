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
#[cfg(test)]
mod plan_mode_tests;
mod put_back;
mod reader;
mod reopen;
mod sections;
pub mod splice;
mod status;
mod steps;
mod stub;
mod survey;
#[cfg(test)]
mod tests;
mod whole;
mod wording;

pub use self::append::{append, harmless, line_ending};
pub use self::checks::checks_in;
pub use self::edit::Syntax;
use self::item::Dialect;
pub use self::item::{Item, Reading};
pub use self::outline::body;
pub use self::pairing::partners;
pub use self::stub::outside;
use crate::model::task::Board;

/// What to tell someone whose plan has no task that hank can count.
pub const HOW_TO_COUNT: &str =
    "Write its tasks as `- [ ] ...`, or add `[pending]` to a heading such as `## Phase 1: ...`.";

/// Reads a Markdown plan.
pub fn parse(text: &str) -> Board {
    board(reader::read(text, &[], Dialect::Any), &Board::default())
}

/// The tasks of a Markdown plan, with their steps.
pub fn items(text: &str) -> Vec<Item> {
    reader::read(text, &[], Dialect::Any).items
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
    stub::is_only_headings(text) && !parse(text).counted
}

/// The text with this task done.
#[cfg(test)]
pub fn tick(text: &str, task: &crate::model::task::Task) -> String {
    let done = crate::model::task::TaskState::Done;
    splice::apply_to_text(text, Syntax::MARKDOWN.set_state(text, task, done).unwrap())
}
