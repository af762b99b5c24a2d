//! Reads a runner's line of totals.

use crate::model::test_results::{TestCounts, TestOutcome, TestResults};

/// From text such as `1 failed, 2 passed` or `ok. 2 passed; 0 failed; 1 ignored`.
pub fn totals(text: &str) -> TestCounts {
    let words: Vec<&str> = text.split([' ', ',', ';']).filter(|word| !word.is_empty()).collect();
    let mut counts = TestCounts::default();
    for pair in words.windows(2) {
        let outcome = match pair[1] {
            "passed" => TestOutcome::Passed,
            "failed" => TestOutcome::Failed,
            "skipped" | "ignored" | "todo" | "xfailed" => TestOutcome::Skipped,
            _ => continue,
        };
        counts.add(outcome, pair[0].parse().unwrap_or(0));
    }
    counts
}

/// Counts the tests that are in the totals and were not named.
pub fn add_the_rest(results: &mut TestResults, totals: TestCounts, named: TestCounts) {
    results.add_unnamed(TestOutcome::Passed, totals.passed.saturating_sub(named.passed));
    results.add_unnamed(TestOutcome::Failed, totals.failed.saturating_sub(named.failed));
    results.add_unnamed(TestOutcome::Skipped, totals.skipped.saturating_sub(named.skipped));
}
