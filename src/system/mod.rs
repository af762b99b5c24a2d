//! Processes, git, files and the network.

pub mod commands;
pub mod console;
pub mod dependencies;
pub mod detect;
pub mod files;
pub mod git;
pub mod github;
pub mod network;
pub mod process;
pub mod project;
pub mod records;
pub mod sandbox;
pub mod secrets;
pub mod verify;
