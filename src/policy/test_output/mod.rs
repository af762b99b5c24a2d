//! Reads each test's result from what test runners print, a line at a time.

mod cargo;
mod go;
mod nextest;
mod summaries;
mod totals;

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::model::test_results::TestResults;
use crate::model::text::plain;
pub use summaries::Runner;

#[derive(Default)]
pub struct TestOutput {
    results: TestResults,
    cargo: cargo::Cargo,
    nextest: nextest::Nextest,
    go: go::Go,
    summaries: summaries::Summaries,
}

impl TestOutput {
    /// `heard` are the runners whose results are known in another way.
    pub fn ignoring(heard: BTreeSet<Runner>) -> Self {
        Self {
            summaries: summaries::Summaries::ignoring(heard),
            ..Self::default()
        }
    }

    pub fn feed(&mut self, line: &str) {
        let line: Cow<str> = if line.contains('\x1b') {
            plain(line).into()
        } else {
            line.into()
        };
        self.nextest.feed(&line, &mut self.results);
        // nextest quotes the output of a failing test, which is that of `cargo test`.
        if !self.nextest.is_running() {
            self.cargo.feed(&line, &mut self.results);
        }
        self.go.feed(&line, &mut self.results);
        if !self.cargo.is_running() && !self.nextest.is_running() && !self.go.is_running() {
            self.summaries.feed(&line, &mut self.results);
        }
    }

    pub fn finish(mut self) -> TestResults {
        self.cargo.abandon_target(&mut self.results);
        self.results
    }
}
