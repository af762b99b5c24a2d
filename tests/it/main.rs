//! Features, tested through the binary with real git and the scripted agent. One file per feature.

#![allow(clippy::unwrap_used)]

mod support;

mod hooks;
mod install;
mod plan_commands;
mod plan_sources;
mod real_cli;
mod reports;
mod settings;
mod usage;
