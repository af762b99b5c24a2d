//! Remembers the verdicts on the latest trees. A pass is remembered for the next run too. A failure is not, since
//! starting a database between two runs changes nothing that git can see.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::verdict::Verdict;
use crate::model::error_category::ErrorCategory;
use crate::model::test_results::TestResults;
use crate::system::files::{read_state, write_state_unflushed};

const PASSES_STORED: usize = 3;

type StoredPass = (u64, Option<Arc<TestResults>>);

pub struct Cache {
    /// Newest first.
    verdicts: VecDeque<(u64, Verdict)>,
    capacity: usize,
    file: PathBuf,
}

impl Cache {
    /// The file is believed only if a run wrote it last, on ending in good order: an agent could have written it too.
    pub fn open(file: PathBuf, last_run_ended: bool, workers: u32) -> Self {
        let stored: Vec<StoredPass> = read_state(&file).filter(|_| last_run_ended).unwrap_or_default();
        let pass = |(key, tests)| {
            (
                key,
                Verdict {
                    tests,
                    ..Verdict::default()
                },
            )
        };
        Self {
            verdicts: stored.into_iter().map(pass).collect(),
            capacity: 8 + 4 * workers as usize,
            file,
        }
    }

    pub fn get(&self, key: u64) -> Option<Verdict> {
        let found = self.verdicts.iter().find(|(known, _)| *known == key);
        found.map(|(_, verdict)| verdict.clone())
    }

    pub fn insert(&mut self, key: u64, verdict: &Verdict) {
        self.verdicts.retain(|(known, _)| *known != key);
        self.verdicts.push_front((key, verdict.clone()));
        self.verdicts.truncate(self.capacity);
    }

    /// Most of a suite's results are the same from one tree to the next, and are then held once.
    pub fn share(&self, mut tests: TestResults) -> Arc<TestResults> {
        for earlier in self.verdicts.iter().filter_map(|(_, verdict)| verdict.tests.as_ref()) {
            tests.share_with(earlier);
        }
        Arc::new(tests)
    }

    pub fn forget_missing_dependencies(&mut self) {
        self.verdicts.retain(|(_, verdict)| {
            let category = verdict.failure.as_ref().map(|failed| failed.failure.category);
            category != Some(ErrorCategory::DependencyError)
        });
    }

    pub fn store(&self) -> Result<()> {
        let passes = self.verdicts.iter().filter(|(_, verdict)| verdict.failure.is_none());
        let passes = passes
            .take(PASSES_STORED)
            .map(|(key, verdict)| (*key, verdict.tests.clone()));
        write_state_unflushed(&self.file, &passes.collect::<Vec<StoredPass>>())
    }
}
