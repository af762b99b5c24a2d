//! Gathers the evidence for the doubts about tests and ignored files. It needs no run, and changes nothing in the
//! project.

mod base_tests;
mod changes;
mod claim;
mod copy;
mod ignored;
pub mod mailbox;
mod outcome;
pub mod standalone;
mod test_files;

use anyhow::Result;

use crate::model::proof::Doubt;
use crate::policy::doubts::lost_tests::lost_tests;
pub use changes::Changes;
pub use claim::{Claim, CopyCommand, RunInCopy};
pub use copy::ProjectCopy;
pub use ignored::ignored_file_doubt;
pub use outcome::CheckOutcome;

/// `lost_tests` and `base_tests`. `copy` is used only if the base's tests must be run. Keeping it for the next claim
/// saves making it again.
pub fn test_doubts(claim: &Claim, copy: &mut ProjectCopy, run: RunInCopy) -> Result<Vec<Doubt>> {
    let files = test_files::changed(claim)?;
    let lost = claim.base.tests.and_then(|base| lost_tests(base, claim.now, &files));
    let failing = base_tests::doubt(claim, &files, copy, run)?;
    Ok(lost.into_iter().chain(failing).collect())
}
