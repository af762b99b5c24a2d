//! A run from start to end: checks on its input, recovery, its first event, the work, and its last event.

mod agent_lines;
mod carried_over;
mod clear_up;
mod describe;
mod edited_tests;
mod finish;
mod housekeeping;
mod input;
mod lifecycle;
mod orchestrate;
mod recover;
mod repository;
mod resources;
mod start;
mod summary;
mod uncounted;
mod work;

pub use self::lifecycle::{Locked, run};
pub use self::orchestrate::orchestrate;
