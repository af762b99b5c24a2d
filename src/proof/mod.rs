//! Gathers the evidence for the doubts about tests and ignored files. It needs no run, and changes nothing in the
//! project.

mod base_tests;
mod changes;
mod claim;
mod copy;
mod ignored;
mod outcome;
pub mod standalone;

use anyhow::Result;

use crate::model::proof::Doubt;
use crate::policy::doubts::lost_tests::lost_tests;
pub use changes::Changes;
pub use claim::{Claim, CopyCommand, RunInCopy};
pub use copy::ProjectCopy;
pub use outcome::CheckOutcome;

/// `copy` is used only if the base's tests must be run. Keeping it for the next claim saves making it again.
pub fn doubts(claim: &Claim, copy: &mut ProjectCopy, run: RunInCopy) -> Result<Vec<Doubt>> {
    let test_files = claim.changes.of_tests(claim.verify_command, claim.base.tests)?;
    let lost = claim
        .base
        .tests
        .and_then(|base| lost_tests(base, claim.now, &test_files));
    let failing = base_tests::doubt(claim, &test_files, copy, run)?;
    let ignored = ignored::doubt(claim)?;
    Ok([lost, failing, ignored].into_iter().flatten().collect())
}
