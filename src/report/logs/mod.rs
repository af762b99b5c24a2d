//! Quick readers of the journal and the cost log, whether hank or bash Hank wrote them.

pub mod call;
mod cost_series;
pub mod costs;
pub mod events;
mod field;
mod row;

use crate::model::text::count;
use crate::system::console;

/// How many lines of each log could not be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Damage {
    pub journal: usize,
    pub cost_log: usize,
}

impl Damage {
    pub fn in_journal(lines: usize) -> Self {
        Self {
            journal: lines,
            cost_log: 0,
        }
    }

    /// "3 damaged lines in .hank/cost_log.jsonl", for each log that has any.
    pub fn descriptions(self) -> Vec<String> {
        let logs = [(self.journal, "audit_log.jsonl"), (self.cost_log, "cost_log.jsonl")];
        let damaged = logs.into_iter().filter(|(lines, _)| *lines > 0);
        damaged
            .map(|(lines, file)| format!("{} in .hank/{file}", count(lines, "damaged line")))
            .collect()
    }

    pub fn warn(self) {
        for description in self.descriptions() {
            console::warn(format_args!("skipped {description}"));
        }
    }
}

/// A line less its white space, and the byte-order mark that an editor may have put before the first.
pub fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}
