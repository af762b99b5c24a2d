//! Words the evidence on which a piece of work was accepted, for the person who is to merge it.

use crate::model::proof::{DoubtKind, Proof};
use crate::model::test_results::TestCounts;
use crate::sources::Work;

/// `None` until the work has been accepted. A doubt's own detail may quote the verify command, so it is left out.
pub fn describe(work: &Work) -> Option<String> {
    let proof = work.proof?;
    let evidence = match proof {
        Proof::Checked => "The issue's own check failed before this work, and passes now.",
        Proof::Tested => "Nothing gave hank a reason to doubt the tests.",
        Proof::Reviewed => "A model that could only read gave a second opinion, and cleared these doubts:",
        Proof::Unverified => "Nothing has shown that this works.",
    };
    let mut lines = vec![format!("**Proof: {proof}.** {evidence}")];
    for doubt in &work.doubts {
        let line = format!("- {}", doubt_text(doubt.kind));
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    Some(lines.join("\n"))
}

pub fn verification(work: &Work) -> String {
    let verdict = match work.verified {
        Some(true) => "Verification passed",
        Some(false) if work.proof.is_some() => "Verification fails as it did before this work",
        Some(false) => "Verification failed",
        None => "No verify command was run",
    };
    match work.tests {
        Some(TestCounts {
            passed,
            failed,
            skipped,
        }) => {
            format!("{verdict} (tests: {passed} passed, {failed} failed, {skipped} skipped).")
        }
        None => format!("{verdict}."),
    }
}

fn doubt_text(kind: DoubtKind) -> &'static str {
    match kind {
        DoubtKind::NoChange => "No file of the project changed.",
        DoubtKind::OtherTasks => "Other tasks were marked as done too.",
        DoubtKind::LostTests => "Tests that ran before are now skipped or gone.",
        DoubtKind::BaseTests => "Tests or their settings were changed, and may not pass as they were.",
        DoubtKind::IgnoredFile => "A file that git ignores was written or committed.",
    }
}
