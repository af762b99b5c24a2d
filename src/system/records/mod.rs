//! What a run writes down: the journal, the cost log and the files in `.hank/logs/`.

pub mod clean;
pub mod guarded_log;
pub mod journal;
pub mod logs;
pub mod recorder;
