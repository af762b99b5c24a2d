//! Which tests passed, failed or were skipped in one run of a suite.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestOutcome {
    Passed,
    Failed,
    Skipped,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestCounts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

/// A test's name is the same wherever the project is checked out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestResults {
    by_name: BTreeMap<String, TestOutcome>,
}

impl TestResults {
    pub fn insert(&mut self, name: String, outcome: TestOutcome) {
        self.by_name.insert(name, outcome);
    }

    pub fn counts(&self) -> TestCounts {
        TestCounts {
            passed: self.named(TestOutcome::Passed).count(),
            failed: self.named(TestOutcome::Failed).count(),
            skipped: self.named(TestOutcome::Skipped).count(),
        }
    }

    pub fn failed(&self) -> impl Iterator<Item = &str> {
        self.named(TestOutcome::Failed)
    }

    /// The tests that passed in `base` and do not pass here: they fail, are skipped or did not run.
    pub fn broken_since(&self, base: &Self) -> Vec<String> {
        let still_passes = |name: &str| self.by_name.get(name) == Some(&TestOutcome::Passed);
        let broken = base.named(TestOutcome::Passed).filter(|name| !still_passes(name));
        broken.map(str::to_owned).collect()
    }

    fn named(&self, wanted: TestOutcome) -> impl Iterator<Item = &str> {
        let matching = self.by_name.iter().filter(move |(_, outcome)| **outcome == wanted);
        matching.map(|(name, _)| name.as_str())
    }
}
