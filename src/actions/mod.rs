//! What a user can do to a run or a task. The command line, the monitor and the dashboard all go through here.
//!
//! Each action returns the words that say what came of it.

mod plan;
mod regression;
mod retry;
mod steer;
mod undo;

pub use self::retry::retry;
pub use self::steer::{pause, say, stop, unpause};
pub use self::undo::Undo;
