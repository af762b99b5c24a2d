//! Finds out whether a revert breaks what passed before it.

use std::collections::HashSet;

use anyhow::{Result, bail};

use crate::config::Settings;
use crate::model::text::{listing, one_line};
use crate::proof::runner::{Runner, verify_command};
use crate::system::console;
use crate::system::git::revert::Revert;
use crate::system::process::stop::Stop;
use crate::system::project::Project;
use crate::system::verify::SuiteRun;

pub struct Checker<'a> {
    project: &'a Project,
    settings: &'a Settings,
    stop: &'a Stop,
    /// As it was before the revert, which may take away what it was detected from.
    command: Option<String>,
}

impl<'a> Checker<'a> {
    pub fn new(project: &'a Project, settings: &'a Settings, stop: &'a Stop) -> Self {
        let command = verify_command(settings, &project.root);
        Self {
            project,
            settings,
            stop,
            command,
        }
    }

    /// The revert must be applied, and is again on return. Gives a sentence on what verification found.
    pub fn require_no_harm(&self, revert: &Revert) -> Result<&'static str> {
        let Some(command) = &self.command else {
            return Ok("There is no verify command, so that is not verified.");
        };
        console::say(format_args!(
            "Verifying the project without it: {}",
            one_line(command, 200)
        ));
        let runner = Runner::new(self.project, self.settings, self.stop)?;
        let verify = || runner.run(command, &self.project.root, &[]);
        let mut after = verify()?;
        // A failure is run once more before it is believed.
        if after.failure.is_some() && !after.timed_out {
            after = verify()?;
        }
        if after.failure.is_none() {
            return Ok("Verification passes.");
        }
        revert.take_back()?;
        let before = verify();
        revert.apply()?;
        match harm(&before?, &after) {
            Some(what) => bail!("without it, verification fails: {what}. Undo the tasks that build on it first"),
            None => Ok("Verification fails, as it did before."),
        }
    }
}

/// The task's own tests go with it, so a test that is merely missing afterwards is no harm.
fn harm(before: &SuiteRun, after: &SuiteRun) -> Option<String> {
    let failure = after.failure.as_ref()?;
    let failed = |run: &SuiteRun| run.tests.iter().flat_map(|tests| tests.failed()).collect::<Vec<_>>();
    let passed = |run: &SuiteRun| run.tests.as_ref().map_or(0, |tests| tests.counts().passed);
    let failed_before: HashSet<_> = failed(before).into_iter().collect();
    let mut broken = failed(after);
    broken.retain(|test| !failed_before.contains(test));
    let Some(earlier) = &before.failure else {
        return Some(failure.headline.clone());
    };
    if !broken.is_empty() && before.tests.is_some() {
        return Some(listing(&broken, 10));
    }
    let no_longer_runs =
        passed(before) > 0 && (after.tests.is_none() || after.timed_out || failure.category != earlier.category);
    no_longer_runs.then(|| failure.headline.clone())
}
