//! Decides, from evidence and without a model, whether a pass may hide a task that is not done.

pub mod base_tests;
pub mod changed_lines;
pub mod lost_tests;
pub mod manifests;
pub mod own_checks;
pub mod roles;
pub mod scripts;
pub mod selection;
mod test_code;

use crate::model::proof::{Doubt, DoubtKind};
use crate::model::test_results::TestResults;
use crate::model::text::listing;
use roles::Role;

/// A doubt names this many tests, files or lines, and counts the rest.
const MOST_NAMED: usize = 10;

/// How one run of the verify command went.
#[derive(Clone, Copy, Debug, Default)]
pub struct Verification<'a> {
    pub passed: bool,
    pub tests: Option<&'a TestResults>,
}

/// A file that the task changed, and that has a part in the tests.
#[derive(Clone, Debug)]
pub struct ChangedFile {
    /// From the project's root.
    pub name: String,
    pub role: Role,
    /// `None` if the task added it.
    pub before: Option<String>,
    /// `None` if the task deleted it.
    pub after: Option<String>,
}

/// `written` and `committed` are files that git ignores.
pub fn ignored_file(written: &[String], committed: &[String]) -> Option<Doubt> {
    let mut lines = Vec::new();
    if !written.is_empty() {
        let names = listing(written, MOST_NAMED);
        lines.push(format!(
            "Written, but ignored by git, so no other checkout will have it: {names}"
        ));
    }
    if !committed.is_empty() {
        lines.push(format!(
            "Committed, although git ignores it: {}",
            listing(committed, MOST_NAMED)
        ));
    }
    doubt(DoubtKind::IgnoredFile, &lines)
}

/// `None` without evidence.
pub fn doubt(kind: DoubtKind, evidence: &[String]) -> Option<Doubt> {
    let detail = evidence.join("\n");
    (!detail.is_empty()).then_some(Doubt { kind, detail })
}

#[cfg(test)]
impl ChangedFile {
    fn edited(name: &str, before: &str, after: &str) -> Self {
        Self {
            name: name.to_owned(),
            role: roles::role_of(name),
            before: Some(before.to_owned()),
            after: Some(after.to_owned()),
        }
    }
}
