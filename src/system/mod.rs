//! Processes, git, files and the network.

pub mod blocks;
#[cfg(target_os = "linux")]
mod brand;
pub mod claude;
pub mod clean;
pub mod console;
pub mod control;
pub mod detect;
pub mod errand;
pub mod files;
pub mod git;
pub mod github;
pub mod guarded_log;
pub mod http;
pub mod journal;
pub mod leftovers;
pub mod lines;
pub mod lock;
pub mod logs;
pub mod mutex;
pub mod notify;
pub mod plan_tree;
pub mod process;
pub mod process_table;
pub mod project;
pub mod recorder;
pub mod repos;
pub mod sandbox;
pub mod secrets;
pub mod settings;
pub mod settings_guard;
pub mod signals;
pub mod stop;
pub mod vault;
pub mod verify;
pub mod watchdog;
