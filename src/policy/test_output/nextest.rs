//! Reads the output of `cargo nextest run`.

use std::collections::BTreeSet;

use super::totals::{add_the_rest, totals};
use crate::model::test_results::{Test, TestOutcome, TestResults};

#[derive(Default)]
pub struct Nextest {
    is_running: bool,
    passed_or_skipped: TestResults,
    /// Binaries and names. One that passes when nextest tries it again is taken out.
    failed: BTreeSet<(String, String)>,
}

impl Nextest {
    pub fn is_running(&self) -> bool {
        self.is_running
    }

    pub fn feed(&mut self, line: &str, results: &mut TestResults) {
        if line.starts_with("    Starting ") && line.contains(" across ") {
            self.is_running = true;
        } else if self.is_running
            && let Some((status, rest)) = line.split_once(" [")
            && let Some((_time, subject)) = rest.split_once("] ")
        {
            match status.split_whitespace().last() {
                Some("Summary") => self.end(subject, results),
                Some(word) if status.len() <= 12 => self.note(word, subject),
                _ => {}
            }
        }
    }

    /// `subject` is such as `(2/9) calc::api adds`.
    fn note(&mut self, status: &str, subject: &str) {
        let counted = subject.strip_prefix('(').and_then(|rest| rest.split_once(") "));
        let Some((file, name)) = counted.map_or(subject, |(_, rest)| rest).trim().split_once(' ') else {
            return;
        };
        let name = name.trim();
        let outcome = match status {
            "PASS" | "LEAK" => TestOutcome::Passed,
            "SKIP" => TestOutcome::Skipped,
            "FAIL" | "TIMEOUT" | "TMT" | "ABORT" | "LEAK-FAIL" | "FAIL+LEAK" => TestOutcome::Failed,
            signal if signal.starts_with("SIG") => TestOutcome::Failed,
            _ => return,
        };
        let key = (file.to_owned(), name.to_owned());
        if outcome == TestOutcome::Failed {
            self.failed.insert(key);
        } else {
            self.failed.remove(&key);
            self.passed_or_skipped.add(Test { file, name, outcome });
        }
    }

    fn end(&mut self, summary: &str, results: &mut TestResults) {
        let ended = std::mem::take(self);
        let mut named = ended.passed_or_skipped;
        for (file, name) in &ended.failed {
            let outcome = TestOutcome::Failed;
            named.add(Test { file, name, outcome });
        }
        add_the_rest(results, totals(summary), named.counts());
        results.append(named);
    }
}
