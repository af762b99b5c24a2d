//! Finds an agent's program, and tells whether it has ever started.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail};

use crate::policy::retry::Fault;

/// Makes the program's path absolute, since workers run it from other folders. `fix` says how to get it.
pub fn locate(words: &[String], root: &Path, fix: &str) -> Result<Vec<String>> {
    let Ok(program) = which::which_in(&words[0], std::env::var_os("PATH"), root) else {
        bail!("cannot find `{}`. {fix}", words[0]);
    };
    Ok([&[program.to_string_lossy().into_owned()], &words[1..]].concat())
}

#[derive(Default)]
pub struct Starts(AtomicBool);

impl Starts {
    /// Gives the call's fault. Once the same command line has worked, a failure to start is likely to pass.
    pub fn note(&self, started: bool, fault: Option<Fault>) -> Option<Fault> {
        let started_before = self.0.fetch_or(started, Ordering::Relaxed);
        match fault {
            Some(Fault::NoStart) if started_before => Some(Fault::Unavailable),
            fault => fault,
        }
    }
}
