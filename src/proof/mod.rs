//! Gathers the evidence for the doubts about tests and ignored files. It needs no run, and changes nothing in the
//! project.

mod base_tests;
mod changes;
mod claim;
mod copy;
mod hidden;
mod ignored;
pub mod mailbox;
mod merge;
mod outcome;
pub mod runner;
pub mod standalone;
mod test_files;

use anyhow::Result;

use crate::model::proof::{Doubt, DoubtKind};
use crate::model::test_results::TestResults;
use crate::policy::doubts::changed_lines::is_more_than_added_to;
use crate::policy::doubts::lost_tests::lost_tests;
use crate::policy::doubts::{doubt, own_checks};
pub use changes::Changes;
pub use claim::{Claim, CopyCommand, RunInCopy};
pub use copy::ProjectCopy;
pub use hidden::hidden_configuration;
pub use ignored::ignored_file_doubt;
pub use merge::merge_doubt;
pub use outcome::CheckOutcome;

/// `lost_tests` and `base_tests`. `copy` is used only if the base's tests must be run. Keeping it for the next claim
/// saves making it again.
pub fn test_doubts(claim: &Claim, copy: &mut ProjectCopy, run: RunInCopy) -> Result<Vec<Doubt>> {
    let Some(command) = claim.verify_command else {
        return Ok(Vec::new());
    };
    let files = test_files::changed(claim.changes, command, claim.base.tests)?;
    let lost = claim.base.tests.and_then(|base| lost_tests(base, claim.now, &files));
    let failing = base_tests::doubt(claim, &files, copy, run)?;
    Ok(lost.into_iter().chain(failing).collect())
}

/// For a task's own check that failed at its base. `suite` is what the verify command reported there.
pub fn check_doubt(changes: &Changes, check: &str, suite: Option<&TestResults>) -> Result<Option<Doubt>> {
    let mut names = changes.files.keys().map(|path| changes.name_of(path));
    if !names.any(|name| own_checks::is_run_by(check, &name)) {
        return Ok(None);
    }
    let files = test_files::changed(changes, check, suite)?;
    Ok(doubt(DoubtKind::BaseTests, &own_checks::edits(check, &files, suite)))
}

/// The names of the tests that were changed or deleted, and of what configures or runs them, with or without a doubt.
pub fn edited_tests(changes: &Changes, verify_command: &str, base: Option<&TestResults>) -> Result<Vec<String>> {
    let mut files = test_files::changed(changes, verify_command, base)?;
    files.retain(is_more_than_added_to);
    Ok(files.into_iter().map(|file| file.name).collect())
}
