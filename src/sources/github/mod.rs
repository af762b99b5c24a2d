//! GitHub's issues as the queue, and with `--pr` the rounds of work on their pull requests.
//!
//! | Job | Files |
//! |---|---|
//! | The source | `issues`, `source`, `board`, `claiming`, `progress`, `outcomes`, `waiting` |
//! | Reading | `queue`, `vetting`, `pull_requests`, `brief`, `round_brief` |
//! | Writing | `delivery`, `round_delivery`, `updates`, `posts`, `proof_text`, `plan_section` |
//! | Branches and claims | `branches` |
//!
//! An outcome is `saved` before it is sent, so an outage or a crash only delays it.

mod board;
mod branches;
mod brief;
mod claiming;
mod delivery;
mod issues;
mod notices;
mod outcomes;
mod plan_section;
mod posts;
mod progress;
mod proof_text;
mod pull_requests;
pub mod queue;
mod round_brief;
mod round_delivery;
mod saved;
mod source;
mod updates;
mod vetting;
mod waiting;

pub use self::issues::{Issues, Options};
pub use crate::system::github::TOKEN_VARIABLES;
