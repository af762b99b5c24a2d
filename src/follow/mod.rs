//! Follows a project's files, and gives the monitor and the dashboard one [`View`] of them.
//!
//! Nothing here writes, or reads more than the end of a log, so a viewer neither slows a run nor slows with its history.

pub mod plan;
pub mod recent;
mod stamp;
mod tail;
mod view;
mod waker;
pub mod warnings;
mod watched;

pub use view::{Job, Step, View};
pub use waker::{TICK, Waker};
pub use watched::Watched;

/// The most characters of a title or a step that a viewer is given.
const TEXT_LIMIT: usize = 300;
