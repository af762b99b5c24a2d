//! What the caller knows about a piece of work, and how it runs a command.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;

use super::changes::Changes;
use crate::policy::doubts::Verification;
use crate::system::process::stop::Stop;
use crate::system::verify::SuiteRun;

pub struct Claim<'a> {
    pub changes: &'a Changes,
    /// `None` if the project has none.
    pub verify_command: Option<&'a str>,
    pub base: Verification<'a>,
    pub now: Verification<'a>,
    pub stop: &'a Stop,
}

/// The verify command, to be run in a copy of the project.
pub struct CopyCommand {
    pub line: String,
    /// The project's root in the copy.
    pub root: PathBuf,
    /// The top of the copy.
    pub top: PathBuf,
    /// These come after any others.
    pub variables: Vec<(OsString, OsString)>,
}

pub type RunInCopy<'a> = &'a mut dyn FnMut(&CopyCommand) -> Result<SuiteRun>;
