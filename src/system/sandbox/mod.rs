//! `--sandbox`: Claude Code's own sandbox for the agent's commands, and one like it for those that hank runs.

mod bubblewrap;
mod claude;
mod confinement;
pub mod git_hooks;
mod layout;
pub mod placeholders;
mod project_command;
mod readiness;
mod seatbelt;
mod toolchains;

pub use self::claude::{ANY_COMMAND, settings};
pub use self::confinement::Job;
pub use self::project_command::ProjectCommand;
pub use self::readiness::check;
