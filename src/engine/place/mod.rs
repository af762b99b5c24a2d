//! Where a task is worked on. A serial run and a parallel one differ in nothing else.

mod base;
mod checkout;
mod interface;
mod plan_watch;
mod prepared;
mod restore;
mod user_files;
mod worktree;

pub use self::checkout::{Checkout, open_checkout};
pub use self::interface::{CallChanges, Place};
pub use self::prepared::{PreparedWorktree, open_workspace};
pub use self::worktree::WorktreePlace;
