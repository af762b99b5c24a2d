//! hank runs Claude Code in a loop until a plan is done, verified and committed.
//!
//! Facts become events, events fold into state, and pure functions decide. Imports point down this list:
//!
//! - [`cli`]: arguments, and one file per command that wires the parts together
//! - [`engine`], [`monitor`], [`dashboard`], [`hooks`], [`setup`], [`demo`]: what the commands do
//! - [`proof`]: the evidence for doubts, and `hank check`
//! - [`follow`], [`actions`]: a project's files as they change, and what a user can do to a run or a task
//! - [`agent`], [`sources`], [`report`]: who does the work; where tasks come from; state and events as text and JSON
//! - [`system`]: processes, git, files and the network
//! - [`policy`]: decisions, with no I/O and no clock
//! - [`model`], [`config`]: data and parsers
//!
//! The library exists for the binary, its tests and its benchmark. It is not a stable interface.

mod actions;
pub mod agent;
pub mod cli;
pub mod config;
mod dashboard;
pub mod demo;
mod engine;
pub mod follow;
mod hooks;
pub mod model;
pub mod monitor;
pub mod policy;
mod proof;
mod report;
pub mod setup;
pub mod sources;
pub mod system;

pub use cli::run;
