//! Reads the summary of a Python or Node runner that hank's listener did not reach, as under tox or in a container.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::totals::{add_the_rest, totals};
use crate::model::test_results::{TestCounts, TestOutcome, TestResults};

/// The runners that have a listener.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Runner {
    Pytest,
    Unittest,
    Jest,
    Vitest,
    Mocha,
    Node,
}

#[derive(Default)]
pub struct Summaries {
    heard: BTreeSet<Runner>,
    /// The tests of pytest's summary, while it is being read.
    pytest: Option<TestResults>,
    /// From unittest's `Ran 3 tests`, until its last line.
    unittest_ran: Option<usize>,
}

impl Summaries {
    pub fn ignoring(heard: BTreeSet<Runner>) -> Self {
        Self {
            heard,
            ..Self::default()
        }
    }

    pub fn feed(&mut self, line: &str, results: &mut TestResults) {
        if !self.heard.contains(&Runner::Pytest) {
            self.feed_pytest(line, results);
        }
        if !self.heard.contains(&Runner::Unittest) {
            self.feed_unittest(line, results);
        }
        for (runner, start, end) in [
            (Runner::Jest, "Tests:  ", " total"),
            (Runner::Vitest, "      Tests  ", ")"),
        ] {
            if line.starts_with(start) && line.ends_with(end) && !self.heard.contains(&runner) {
                add_the_rest(results, totals(line), TestCounts::default());
            }
        }
    }

    fn feed_pytest(&mut self, line: &str, results: &mut TestResults) {
        if line.starts_with('=') && line.contains(" short test summary info ") {
            self.pytest = Some(TestResults::default());
        } else if is_pytest_totals(line) {
            let named = self.pytest.take().unwrap_or_default();
            add_the_rest(results, totals(line), named.counts());
            results.append(named);
        } else if let Some(named) = &mut self.pytest
            && let Some((word, rest)) = line.split_once(' ')
        {
            match word {
                "PASSED" => named.insert(rest, TestOutcome::Passed),
                "FAILED" | "ERROR" => named.insert(without_message(rest), TestOutcome::Failed),
                _ => {}
            }
        }
    }

    fn feed_unittest(&mut self, line: &str, results: &mut TestResults) {
        if let Some((number, rest)) = line.strip_prefix("Ran ").and_then(|rest| rest.split_once(" test")) {
            self.unittest_ran = number.parse().ok().filter(|_| rest.contains(" in "));
        } else if !line.is_empty()
            && let Some(ran) = self.unittest_ran.take()
            && (line.starts_with("OK") || line.starts_with("FAILED ("))
        {
            let mut counts = TestCounts::default();
            for (what, number) in line
                .split(['(', ',', ')'])
                .filter_map(|part| part.trim().split_once('='))
            {
                let is_skip = matches!(what, "skipped" | "expected failures");
                let outcome = if is_skip {
                    TestOutcome::Skipped
                } else {
                    TestOutcome::Failed
                };
                counts.add(outcome, number.parse().unwrap_or(0));
            }
            counts.passed = ran.saturating_sub(counts.failed).saturating_sub(counts.skipped);
            add_the_rest(results, counts, TestCounts::default());
        }
    }
}

/// Such as `== 1 failed, 2 passed in 0.03s ==`.
fn is_pytest_totals(line: &str) -> bool {
    let line = line.trim_start_matches(['=', ' ']);
    if !line.starts_with(|first: char| first.is_ascii_digit()) {
        return false;
    }
    line.split_once(" in ").is_some_and(|(counts, time)| {
        let seconds = time.split_once('s').map_or("", |(seconds, _)| seconds);
        let is_count = |part: &str| {
            part.split_once(' ')
                .is_some_and(|(number, _)| number.parse::<u64>().is_ok())
        };
        seconds.contains('.') && seconds.parse::<f64>().is_ok() && counts.split(", ").all(is_count)
    })
}

/// From `a.py::test[1 - 2] - assert 1 == 2`.
fn without_message(text: &str) -> &str {
    let is_whole = |name: &&str| !name.contains('[') || name.ends_with(']');
    let mut names = text.match_indices(" - ").map(|(at, _)| &text[..at]);
    names.find(is_whole).unwrap_or(text)
}
