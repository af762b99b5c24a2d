//! What becomes of a task's work: it lands and the task closes, or it goes to a branch. Only this moves the user's branch.

mod authorship;
mod bring_back;
mod close;
mod complete;
mod leave;
mod queue;
mod repositories;
mod retreat;
mod set_aside;
mod target;
mod test_setup;
pub mod ticks;

pub use self::authorship::own_commits;
pub use self::bring_back::bring_back;
pub use self::close::{close, close_after_kill};
pub use self::complete::{acceptance, final_check};
pub use self::leave::{kept_on_branch, leave_on_branch, make_way_for_second_try, refuse_changed};
pub use self::queue::MergeQueue;
pub use self::set_aside::set_aside;
pub use self::target::Target;
