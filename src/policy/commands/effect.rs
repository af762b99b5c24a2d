//! What a command line would do, as far as its text shows.

use std::path::PathBuf;

use super::hazard::Hazard;

/// A path is absolute and resolved, unless it starts with [`UNKNOWN`](super::machine::UNKNOWN). It may hold wildcards.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Run(Run),
    Write(PathBuf),
    Remove(PathBuf),
    /// git changes the repository that this folder is in.
    ChangeRepository(PathBuf),
    /// With the command in its plain form, such as `git push origin main`.
    Hazard(Hazard, String),
    /// A loop, a subshell, a substitution or the like, which none of Claude Code's own rules can allow.
    Construct,
    /// With what could not be read.
    Unreadable(&'static str),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    /// The program and its arguments, expanded. Never empty.
    pub words: Vec<String>,
    /// The variables that are set before it, as they were typed.
    pub assignments: Vec<String>,
    /// The command as it was typed, and so each one that it is run through, the outermost first.
    pub typed: Vec<String>,
    /// The files that the program may be.
    pub files: Vec<PathBuf>,
    /// The project's toolchain finds or has just built the program, as with `uv run`.
    pub is_from_toolchain: bool,
}

/// `/usr/bin/git` is `git`.
pub fn program_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}
