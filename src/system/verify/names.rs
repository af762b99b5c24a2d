//! Names tests the same way in the checkout and in any copy of it.

use std::path::{Path, PathBuf};

use crate::model::test_results::{Test, TestOutcome, TestResults};

pub struct Names {
    /// The project's folder, with links resolved and as it was given.
    roots: [String; 2],
    temporary: PathBuf,
}

impl Names {
    pub fn new(root: &Path) -> Self {
        let resolved = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        Self {
            roots: [resolved(root).display().to_string(), root.display().to_string()],
            temporary: resolved(&std::env::temp_dir()),
        }
    }

    /// Leaves out a temporary file: that is a sample which one of the project's tests wrote and ran.
    pub fn add(&self, results: &mut TestResults, file: &str, name: &str, outcome: TestOutcome) {
        let inside = self
            .roots
            .iter()
            .find_map(|root| Path::new(file).strip_prefix(root).ok());
        if inside.is_none() && Path::new(file).starts_with(&self.temporary) {
            return;
        }
        let [resolved, given] = &self.roots;
        results.add(Test {
            file: inside.and_then(Path::to_str).unwrap_or(file),
            name: &name.replace(resolved, ".").replace(given, "."),
            outcome,
        });
    }
}
