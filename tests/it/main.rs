//! Features, tested through the binary with real git and the scripted agent. One file per feature.

#![allow(clippy::unwrap_used)]

mod support;

mod check;
mod dashboard;
mod doctor;
mod enable;
mod faults;
mod gate;
mod git;
mod github;
mod hooks;
mod install;
mod manual;
mod monitor;
mod new_project;
mod orchestrate;
mod other_agents;
mod other_plans;
mod parts;
mod phased_runs;
mod plan_commands;
mod plan_sources;
mod proof;
mod real_cli;
mod real_opencode;
mod real_runners;
mod reference;
mod reports;
mod review;
mod sessions;
mod settings;
mod stalls;
mod tasks;
mod undo;
mod usage;
mod wizard;
mod workers;
