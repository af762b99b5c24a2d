//! Data and parsers, with no I/O.

pub mod activity;
pub mod breaker;
pub mod ci_check;
pub mod cost;
pub mod ending;
pub mod error_category;
pub mod event;
pub mod file_edit;
pub mod issue;
pub mod phases;
pub mod plan;
pub mod proof;
pub mod pull_request;
pub mod record;
pub mod remote;
pub mod repos;
pub mod rerun;
pub mod round;
pub mod session;
pub mod spend;
pub mod state;
pub mod status_block;
pub mod task;
pub mod test_results;
pub mod text;
pub mod work;
