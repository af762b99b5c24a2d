//! Finds out whether work may be accepted: the verify command, a task's own checks, and doubts.

mod agent_check;
mod cache;
pub mod doubts;
mod first_base;
pub mod scripts;
mod stamps;
mod suite;
mod verdict;
mod verifier;

pub use self::agent_check::AgentCheck;
pub use self::suite::Rerun;
pub use self::verdict::{Assessment, FailedCheck, Passed};
pub use self::verifier::Verifier;
