//! Runs the base's tests on the new code, in a copy of the project.

use std::collections::HashMap;

use anyhow::Result;

use super::claim::{Claim, CopyCommand, RunInCopy};
use super::copy::ProjectCopy;
use crate::model::proof::{Doubt, DoubtKind};
use crate::policy::doubts::base_tests::{Conclusion, Expected, Finding, conclude, reasons_to_run};
use crate::policy::doubts::changed_lines::changed_lines;
use crate::policy::doubts::manifests::with_base_settings;
use crate::policy::doubts::roles::Role;
use crate::policy::doubts::selection::Selection;
use crate::policy::doubts::{self, ChangedFile};
use crate::system::verify::{ONLY_FILES, ONLY_FUNCTIONS};

pub fn doubt(claim: &Claim, files: &[ChangedFile], copy: &mut ProjectCopy, run: RunInCopy) -> Result<Option<Doubt>> {
    let reasons = reasons_to_run(files, claim.base, claim.now);
    // A failure that names no test leaves nothing to compare a run with.
    let is_comparable = claim.now.passed || claim.now.tests.is_some();
    let mut conclusion = Conclusion::Hold;
    if !reasons.is_empty() && is_comparable {
        conclusion = run_and_conclude(claim, files, &reasons, copy, run).unwrap_or_else(|error| {
            tracing::debug!("cannot run the base's tests: {error:#}");
            Conclusion::CannotRun
        });
        claim.stop.check()?;
    }
    let mut evidence = Vec::new();
    let unrun: &[Role] = match conclusion {
        Conclusion::Hold => &[],
        Conclusion::Fail(failing) => {
            evidence = failing;
            &[]
        }
        Conclusion::SomeCannotRun => &[Role::Test, Role::Fixture],
        Conclusion::CannotRun => &[Role::Test, Role::Fixture, Role::Configuration, Role::Manifest],
    };
    if !unrun.is_empty() {
        // It may lack a dependency that was installed after it was made.
        copy.discard();
    }
    // An inline test may have moved to a new file of tests.
    let is_new_test = |file: &ChangedFile| file.before.is_none() && matches!(file.role, Role::Test | Role::Fixture);
    let is_unrun =
        |file: &&ChangedFile| file.role == Role::InlineTests || unrun.contains(&file.role) || is_new_test(file);
    let lines = changed_lines(&files.iter().filter(is_unrun).collect::<Vec<_>>());
    if !lines.is_empty() {
        evidence.push("Tests were edited that cannot be run as they were at the base:".to_owned());
        evidence.extend(lines.iter().map(|line| format!("  {line}")));
    }
    Ok(doubts::doubt(DoubtKind::BaseTests, &evidence))
}

fn run_and_conclude(
    claim: &Claim,
    files: &[ChangedFile],
    reasons: &[&ChangedFile],
    copy: &mut ProjectCopy,
    run: RunInCopy,
) -> Result<Conclusion> {
    let selection = match claim.base.tests {
        Some(base) => Selection::of(reasons, base, |name| claim.changes.read(name)),
        None => Selection::Everything,
    };
    let expected = Expected {
        base: claim.base,
        now: claim.now,
        selection: &selection,
    };
    let command = prepare(claim, files, &selection, copy)?;
    let with_base = run(&command)?;
    let found = expected.compare(with_base.failure.as_ref(), with_base.tests.as_ref());
    let failure = match with_base.failure {
        _ if found == Finding::Nothing => return Ok(Conclusion::Hold),
        Some(failure) => failure,
        None => return Ok(Conclusion::CannotRun),
    };
    let with_own = run(&prepare(claim, &[], &selection, copy)?)?;
    let control = expected.compare(with_own.failure.as_ref(), with_own.tests.as_ref());
    Ok(conclude(found, &failure, &control, reasons))
}

/// Makes the copy hold the work tree, with `files` as the base had them.
fn prepare(claim: &Claim, files: &[ChangedFile], selection: &Selection, copy: &mut ProjectCopy) -> Result<CopyCommand> {
    let changes = claim.changes;
    let roles: HashMap<&str, Role> = files.iter().map(|file| (file.name.as_str(), file.role)).collect();
    let is_restored = |name: &str| matches!(roles.get(name), Some(Role::Test | Role::Fixture | Role::Configuration));
    let line = claim.verify_command.unwrap_or_default();
    let mut command = copy.prepare(changes, is_restored, line, claim.stop)?;
    for file in files.iter().filter(|file| file.role == Role::Manifest) {
        let path = command.root.join(&file.name);
        // Writing through a link would reach what it leads to.
        let _ = std::fs::remove_file(&path);
        if let Some(text) = with_base_settings(file).filter(|text| !text.is_empty()) {
            fs_err::write(path, text)?;
        }
    }
    match selection {
        Selection::Everything => {}
        Selection::Files(names) => {
            let paths: Vec<_> = names
                .iter()
                .map(|name| command.root.join(name).display().to_string())
                .collect();
            command.variables.push((ONLY_FILES.into(), paths.join("\n").into()));
        }
        Selection::Functions(names) => {
            let names: Vec<_> = names.iter().map(String::as_str).collect();
            command.variables.push((ONLY_FUNCTIONS.into(), names.join("|").into()));
        }
    }
    Ok(command)
}
