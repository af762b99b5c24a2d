//! The first base that a run verifies. With `--known-failures`, what fails there may go on failing.

use std::sync::OnceLock;

use super::verdict::Verdict;
use crate::engine::record::Baseline;
use crate::model::error_category::ErrorCategory;
use crate::policy::blame::{self, SuiteResult};

pub struct FirstBase {
    baseline: OnceLock<Baseline>,
    known_failures: bool,
}

impl FirstBase {
    pub fn new(known_failures: bool) -> Self {
        Self {
            baseline: OnceLock::new(),
            known_failures,
        }
    }

    pub fn get(&self) -> Option<&Baseline> {
        self.baseline.get()
    }

    /// Only the first one is kept.
    pub fn set(&self, baseline: Baseline) {
        let _ = self.baseline.set(baseline);
    }

    /// A run of the suite in which only known failures fail is a pass.
    pub fn result_of(&self, verdict: &Verdict) -> SuiteResult {
        SuiteResult {
            failed: verdict.failure.is_some() && !self.excuses(verdict),
            tests: verdict.tests.clone(),
        }
    }

    fn excuses(&self, verdict: &Verdict) -> bool {
        let category = verdict.failure.as_ref().map(|failed| failed.failure.category);
        if !self.known_failures || verdict.timed_out || category == Some(ErrorCategory::BuildError) {
            return false;
        }
        let known = self.get().and_then(|base| base.result.tests.as_ref());
        match (&verdict.tests, known) {
            (Some(now), Some(known)) => blame::fails_only_as_known(now, known),
            _ => false,
        }
    }
}
