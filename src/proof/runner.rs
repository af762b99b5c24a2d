//! Runs a verify command outside any run.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, bail};

use crate::config::Settings;
use crate::system::detect::detect;
use crate::system::process::child_env::ChildEnv;
use crate::system::process::cleaner::Cleaner;
use crate::system::process::stop::Stop;
use crate::system::project::Project;
use crate::system::sandbox::{self, Job, ProjectCommand};
use crate::system::verify::{self, Suite, SuiteRun, VERIFYING};

pub fn verify_command(settings: &Settings, root: &Path) -> Option<String> {
    let command = settings.verify_command.clone().or_else(|| detect(root).verify_command);
    command.filter(|command| !command.trim().is_empty())
}

pub struct Runner<'a> {
    project: &'a Project,
    pub(super) settings: &'a Settings,
    pub(super) stop: &'a Stop,
    cleaner: Cleaner,
}

impl<'a> Runner<'a> {
    pub fn new(project: &'a Project, settings: &'a Settings, stop: &'a Stop) -> Result<Self> {
        if Job::Verify.is_confined(settings) {
            sandbox::check()?;
        }
        Ok(Self {
            project,
            settings,
            stop,
            cleaner: Cleaner::start()?,
        })
    }

    pub fn run(&self, line: &str, root: &Path, variables: &[(OsString, OsString)]) -> Result<SuiteRun> {
        if std::env::var(VERIFYING).is_ok_and(|outer| outer == line) {
            bail!("`hank check` runs `{line}`, which runs `hank check`. Set VERIFY_COMMAND to the tests alone.");
        }
        let log = tempfile::tempfile()?;
        let command = ProjectCommand {
            line,
            job: Job::Verify,
            root,
            env: ChildEnv::with(&self.settings.exports),
            output: &log,
        };
        let mut command = command.build(self.project, self.settings)?;
        command.envs(variables.iter().cloned()).env(VERIFYING, line);
        self.cleaner.clean_up_after(command, |command| {
            verify::run(Suite {
                command,
                log: &log,
                root,
                report: self.settings.verify_report.as_deref(),
                timeout: self.settings.verify_timeout,
                stop: self.stop,
            })
        })
    }
}
