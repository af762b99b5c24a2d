//! The steps of a task, which are the same in every place.

mod account;
mod call;
mod check_requests;
mod judge;
mod messages;
mod prompt;
mod review;
mod session;
mod single;
mod steps;

pub use self::account::{completion, cost_row};
pub use self::call::Caller;
pub use self::messages::Messages;
pub use self::prompt::{main_prompt, read_main_prompt};
pub use self::review::review_base_file;
pub use self::steps::{carry_out, put_away};
