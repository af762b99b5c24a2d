//! Where tasks come from: a plan file, hplan's phases, or GitHub's issues.

mod brief;
pub mod github;
pub mod hplan;
mod interface;
mod listing;
pub mod mark;
mod moved;
pub mod plan_file;
pub mod task_files;

pub use self::interface::{Brief, Claim, PlanTexts, Source};
pub use self::listing::read_board;
pub use crate::model::work::{Closing, Work};
