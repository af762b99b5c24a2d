//! `--tasks`: the plan's tasks in order, with what became of each over all runs.

pub mod diff;
pub mod history;
pub mod join;
mod list;
pub mod row;

pub use self::list::{TaskList, forget_deleted_branches};
