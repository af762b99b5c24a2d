//! Starts the agent and users' commands, and sees each one to its end.

pub mod awake;
pub mod child_env;
pub mod cleaner;
mod ids;
pub mod leftovers;
mod lineage;
mod listing;
mod mark;
pub mod network_command;
pub mod open_files;
mod pipes;
#[cfg(target_os = "linux")]
mod rlimit_marker;
mod shell;
pub mod signals;
pub mod stop;
mod supervise;
pub mod table;
mod tracker;
pub mod watchdog;
mod watcher;

pub use self::ids::{own_program, pid};
pub use self::listing::command_line;
pub use self::shell::{last_words, send_output, shell, shell_with_input};
pub use self::stop::in_a_hurry;
pub use self::supervise::{attend, supervise, supervise_with_stdin};
pub use self::watcher::{TimeLimit, Watcher};
