//! What the agent may do: as Claude Code's permission rules, and as hank's own judge of commands.
//!
//! Both prevent accidents. The sandbox is the boundary.

mod advice;
mod claude;
mod git_rules;
mod paths;
mod rules;

pub use self::advice::{rule_for, rule_naming};
pub use self::claude::Permissions;
pub use self::rules::{Rules, default_rules};

#[cfg(test)]
mod tests;
