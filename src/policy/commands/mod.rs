//! Judges a shell command before the agent runs it. This prevents accidents, and is no boundary.
//!
//! `reading` lists what the line would do, and the [`Judge`] weighs each of those effects against the rules.

mod allowed;
mod arguments;
mod edits;
mod effect;
mod hazard;
mod judge;
mod known;
mod machine;
mod pattern;
mod places;
mod reading;
mod ruling;
mod syntax;

pub use self::allowed::is_plain;
pub use self::hazard::Hazard;
pub use self::judge::{Judge, List, rules_to_run};
pub use self::machine::{Machine, NoMachine};
pub use self::pattern::rule_matches;
pub use self::places::PROTECTED;
pub use self::ruling::{Refusal, Ruling};

/// `hank hook` takes this, and then a [`Judge`] as JSON.
pub const HOOK_NAME: &str = "judge";

#[cfg(test)]
mod tests;
