//! Follows a command line as a shell would, and lists its effects without having them.
//!
//! Where the line branches, every branch is followed, so there may be several shells at once.

mod builtins;
mod compound;
mod files;
mod find;
mod git;
mod output;
mod programs;
mod reader;
mod runners;
mod shell;
mod simple;
mod toolchain;
mod words;

use std::path::Path;

use self::reader::Reader;
use self::shell::Shell;
use super::effect::Effect;
use super::machine::Machine;

pub fn effects(line: &str, folder: &Path, machine: &dyn Machine) -> Vec<Effect> {
    let mut reader = Reader::new(machine);
    reader.script(line, Shell::new(folder));
    reader.effects
}
