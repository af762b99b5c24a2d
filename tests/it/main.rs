//! Features, tested through the binary with real git and the scripted agent. One file per feature.

#![allow(clippy::unwrap_used)]

mod support;

mod dashboard;
mod doctor;
mod enable;
mod faults;
mod github;
mod hooks;
mod install;
mod monitor;
mod new_project;
mod phased_runs;
mod plan_commands;
mod plan_sources;
mod real_cli;
mod reference;
mod reports;
mod settings;
mod usage;
mod wizard;
