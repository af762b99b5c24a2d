//! Decisions. Nothing here does I/O or reads a clock: time is a value.

pub mod authorship;
pub mod backoff;
pub mod blame;
pub mod budget;
pub mod circuit_breaker;
pub mod commands;
pub mod doubts;
pub mod exit_gate;
pub mod failure;
pub mod github_limits;
pub mod issue_queue;
pub mod ledger;
pub mod ownership;
pub mod permissions;
pub mod plan_change;
pub mod push_failure;
pub mod remarks;
pub mod retry;
pub mod roles;
pub mod rounds;
pub mod schedule;
pub mod scheduler;
pub mod test_output;
pub mod trust;
