//! State and events as text and JSON. Reports write nothing to disk.
//!
//! Each report is a type that `load` fills, that serializes as its `--json`, and that has a `text` for a terminal.

pub mod audit;
pub mod circuit;
pub mod cost;
pub mod entry;
pub mod errors;
pub mod layout;
pub mod line;
pub mod logs;
pub mod markdown;
pub mod morning;
pub mod phases;
pub mod plan;
pub mod repeats;
pub mod replay;
pub mod repos;
mod run;
pub mod runs;
pub mod spend;
pub mod status;
pub mod tasks;
