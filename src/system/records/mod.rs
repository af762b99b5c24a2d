//! What a run writes down: the journal, the cost log and the files in `.hank/logs/`.

pub mod clean;
#[cfg(debug_assertions)]
mod crash_point;
pub mod guarded_log;
pub mod journal;
pub mod logs;
pub mod recorder;
mod spare;
