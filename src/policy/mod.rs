//! Decisions. Nothing here does I/O or reads a clock: time is a value.

pub mod failure;
pub mod permissions;
pub mod plan_change;
pub mod schedule;
