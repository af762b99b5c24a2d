//! The one way to start a command line that runs the project's code.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Command;

use super::confinement::{Job, confine};
use crate::config::Settings;
use crate::system::process::child_env::ChildEnv;
use crate::system::process::{send_output, shell};
use crate::system::project::Project;

/// The verify command, a task's check, the set-up command or an install.
pub struct ProjectCommand<'a> {
    pub line: &'a str,
    pub job: Job,
    /// The project's root: in the checkout, or in a worktree or another copy.
    pub root: &'a Path,
    pub env: ChildEnv,
    /// Takes both streams.
    pub output: &'a File,
}

impl ProjectCommand<'_> {
    /// Under `--sandbox` it is confined.
    pub fn build(&self, project: &Project, settings: &Settings) -> io::Result<Command> {
        let mut command = shell(self.line, self.root, self.output)?;
        self.env.apply(&mut command);
        if self.job.is_confined(settings) {
            command = confine(&command, self.job, project, self.root);
            send_output(&mut command, self.output)?;
        }
        Ok(command)
    }
}
