//! `hank check` where no run is going on: it verifies the work tree, and the base in a copy.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use super::runner::{Runner, verify_command};
use super::{Changes, CheckOutcome, Claim, CopyCommand, ProjectCopy, ignored_file_doubt, test_doubts};
use crate::config::Settings;
use crate::model::proof::{Doubt, DoubtKind};
use crate::model::test_results::TestResults;
use crate::policy::doubts::{Verification, doubt};
use crate::system::git::Git;
use crate::system::git::ignored::relocate_text;
use crate::system::git::snapshot::Scanner;
use crate::system::process::stop::Stop;
use crate::system::project::{Project, settings};
use crate::system::verify::SuiteRun;

pub fn check(project: &Project, settings: &Settings, since: Option<&str>, stop: &Stop) -> Result<CheckOutcome> {
    let changes = changes(project, since)?;
    let runner = Runner::new(project, settings, stop)?;
    let command = verify_command(settings, &project.root);
    let now = command
        .as_ref()
        .map(|line| runner.run(line, &project.root, &[]))
        .transpose()?;
    let doubts = match changes.filter(|changes| !changes.files.is_empty()) {
        Some(changes) => doubts(&changes, now.as_ref(), &runner)?,
        None => Vec::new(),
    };
    Ok(CheckOutcome {
        passed: now.as_ref().is_some_and(|run| run.failure.is_none()),
        doubts,
        tests: now.as_ref().and_then(|run| run.tests.as_ref()).map(TestResults::counts),
        command,
        failure: now.and_then(|run| run.failure),
        notes: Vec::new(),
    })
}

/// `None` before the first commit.
fn changes(project: &Project, since: Option<&str>) -> Result<Option<Changes>> {
    let git = Git::new(&project.work_tree);
    let base = match since {
        Some(name) => Some(base_named(&git, name)?),
        None => git.resolve("HEAD"),
    };
    let now = Scanner::new(&project.work_tree).scan(&|_| false)?;
    base.map(|base| Changes::since(project, &base, &now)).transpose()
}

/// A branch may have moved on since this work left it, and its new tests are not lost.
fn base_named(git: &Git, name: &str) -> Result<String> {
    let commit = git.resolve(&format!("{name}^{{commit}}")).with_context(|| {
        format!("--since {name}: this repository has no such commit. In a shallow clone, fetch it first.")
    })?;
    Ok(git.merge_base(&commit, "HEAD").unwrap_or(commit))
}

fn doubts(changes: &Changes, now: Option<&SuiteRun>, runner: &Runner) -> Result<Vec<Doubt>> {
    let mut copy = ProjectCopy::default();
    let mut run = |command: &CopyCommand| runner.run(&command.line, &command.root, &command.variables);
    let mut at_base = copy.prepare(changes, |_| true, "", runner.stop)?;
    // The change may be to the command itself.
    let base_settings = settings::load(&at_base.root, &[]).map(|config| config.settings);
    let command = verify_command(base_settings.as_ref().unwrap_or(runner.settings), &at_base.root);
    let mut base = None;
    if let Some(line) = command.as_deref().filter(|_| at_base.root.is_dir()) {
        at_base.line = relocate_text(line, &changes.project.work_tree, &at_base.top);
        base = Some(run(&at_base)?);
    }
    let nothing_ran = Verification {
        passed: true,
        tests: None,
    };
    let claim = Claim {
        changes,
        verify_command: command.as_deref(),
        base: base.as_ref().map(SuiteRun::verification).unwrap_or_default(),
        now: now.map_or(nothing_ran, SuiteRun::verification),
        stop: runner.stop,
    };
    let mut doubts = test_doubts(&claim, &mut copy, &mut run)?;
    // Under another command, the task's own verification says nothing about the base's tests.
    if let Some(line) = command.as_deref().filter(|_| doubts.is_empty() && claim.base.passed)
        && Some(line) != verify_command(runner.settings, &changes.project.root).as_deref()
        && let Some(failure) = runner.run(line, &changes.project.root, &[])?.failure
        && claim.now.passed
    {
        let evidence = format!("The verify command was `{line}`, which now fails: {}", failure.headline);
        doubts.extend(doubt(DoubtKind::BaseTests, &[evidence]));
    }
    doubts.extend(ignored_file_doubt(changes, &BTreeSet::new())?);
    Ok(doubts)
}
