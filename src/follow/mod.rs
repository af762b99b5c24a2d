//! Follows a project's files, and gives the monitor and the dashboard one [`View`] of them.
//!
//! Nothing here writes, or reads more than the end of a log, so a viewer neither slows a run nor slows with its history.

mod jobs;
pub mod plan;
pub mod recent;
mod stamp;
mod tail;
mod view;
mod waker;
pub mod warnings;
mod watched;

pub use view::{Job, Stage, Step, View};
pub use waker::{TICK, Waker};
pub use watched::Watched;
