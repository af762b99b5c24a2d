//! Where a task is worked on. A serial run and a parallel one differ in nothing else.

mod base;
mod checkout;
pub mod dependencies;
mod interface;
mod other_branches;
mod plan_watch;
mod preparation;
mod prepared;
mod restore;
mod user_files;
mod worktree;

pub use self::checkout::{Checkout, open_checkout};
pub use self::interface::{CallChanges, Place};
pub use self::prepared::{PreparedWorktree, open_workspace, park};
pub use self::worktree::WorktreePlace;
