//! Runs a command that prepares a work tree: the set-up command, or an install of dependencies.

use std::path::Path;

use anyhow::{Result, bail};

use crate::engine::context::{Context, Marks};
use crate::system::git::worktree::SETUP_LIMIT;
use crate::system::process::{self, TimeLimit};
use crate::system::sandbox::Job;

pub fn run(context: &Context, marks: Marks, root: &Path, line: &str) -> Result<()> {
    let output = tempfile::tempfile()?;
    let command = context.shell(line, Job::Prepare, root, marks, &output)?;
    let status = process::supervise(command, &[], &mut TimeLimit::new(SETUP_LIMIT, Some(&context.stop)))?;
    context.end_leftovers(marks);
    context.stop.check()?;
    if !status.success() {
        bail!("it ended with {status}: {}", process::last_words(&output));
    }
    Ok(())
}
