//! Decisions. Nothing here does I/O or reads a clock: time is a value.

pub mod failure;
pub mod github_limits;
pub mod issue_queue;
pub mod permissions;
pub mod plan_change;
pub mod schedule;
pub mod trust;
pub mod circuit_breaker;
pub mod exit_gate;
pub mod ledger;
pub mod retry;
pub mod ownership;
pub mod tampering;
