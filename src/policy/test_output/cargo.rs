//! Reads the output of `cargo test`.

use super::totals::{add_the_rest, totals};
use crate::model::test_results::{Test, TestOutcome, TestResults};

#[derive(Default)]
pub struct Cargo {
    /// Such as `calc src/lib.rs`. `-q` does not print it.
    target: String,
    stage: Stage,
    passed_or_skipped: TestResults,
    failed: Vec<String>,
    /// Tests whose own output came between their name and their outcome.
    unclear: Vec<String>,
}

#[derive(Default, PartialEq)]
enum Stage {
    #[default]
    Between,
    Tests,
    /// What tests printed, which may look like anything.
    Output,
    /// The names under `failures:`.
    FailedNames,
}

impl Cargo {
    pub fn is_running(&self) -> bool {
        self.stage != Stage::Between
    }

    pub fn feed(&mut self, line: &str, results: &mut TestResults) {
        if let Some(target) = target_of(line) {
            self.abandon_target(results);
            self.target = target;
        } else if self.stage == Stage::Between {
            if is_start(line) {
                self.stage = Stage::Tests;
            }
        } else if let Some(summary) = line.strip_prefix("test result: ") {
            self.end_target(summary, results);
        } else if line == "failures:" {
            self.stage = Stage::FailedNames;
        } else if line == "successes:" || (self.stage == Stage::FailedNames && line.starts_with("---- ")) {
            self.stage = Stage::Output;
        } else if self.stage == Stage::FailedNames {
            if let Some(name) = line.strip_prefix("    ") {
                self.note(stable_name(name), "FAILED");
            }
        } else if self.stage == Stage::Tests
            && let Some((name, rest)) = line.strip_prefix("test ").and_then(|it| it.split_once(" ..."))
        {
            self.note(stable_name(name), rest.trim_start());
        }
    }

    fn note(&mut self, name: String, said: &str) {
        let outcome = match said.split([' ', ',']).next() {
            Some("ok") => TestOutcome::Passed,
            Some("ignored") => TestOutcome::Skipped,
            Some("FAILED") => {
                self.unclear.retain(|unclear| *unclear != name);
                if !self.failed.contains(&name) {
                    self.failed.push(name);
                }
                return;
            }
            _ => return self.unclear.push(name),
        };
        let (file, name) = (&self.target, &name);
        self.passed_or_skipped.add(Test { file, name, outcome });
    }

    fn end_target(&mut self, summary: &str, results: &mut TestResults) {
        let totals = totals(summary);
        // Any more are lines that a test printed.
        self.failed.truncate(totals.failed);
        for name in std::mem::take(&mut self.unclear) {
            self.note(name, "ok");
        }
        let mut named = self.passed_or_skipped.counts();
        named.failed = self.failed.len();
        add_the_rest(results, totals, named);
        self.abandon_target(results);
    }

    /// Keeps what is known of a target, whose program may have exited in the middle of a test.
    pub fn abandon_target(&mut self, results: &mut TestResults) {
        let ended = std::mem::take(self);
        results.append(ended.passed_or_skipped);
        for name in &ended.failed {
            let (file, outcome) = (&ended.target, TestOutcome::Failed);
            results.add(Test { file, name, outcome });
        }
    }
}

fn is_start(line: &str) -> bool {
    let counted = line.strip_prefix("running ").and_then(|rest| rest.split_once(' '));
    counted.is_some_and(|(number, noun)| number.parse::<u64>().is_ok() && matches!(noun, "test" | "tests"))
}

/// From `Running unittests src/lib.rs (target/debug/deps/calc-1f3a)` or `Doc-tests calc`.
fn target_of(line: &str) -> Option<String> {
    if let Some(package) = line.strip_prefix("   Doc-tests ") {
        return Some(format!("{package} doc-tests"));
    }
    let (source, program) = line
        .strip_prefix("     Running ")?
        .strip_suffix(')')?
        .rsplit_once(" (")?;
    let (program, _hash) = program.rsplit('/').next()?.rsplit_once('-')?;
    Some(match source.strip_prefix("unittests ") {
        Some(source) => format!("{program} {source}"),
        None => source.to_owned(),
    })
}

/// Without how it is run, and without a doc-test's line number, which any edit above it changes.
fn stable_name(name: &str) -> String {
    let name = name.split(" (line ").next().unwrap_or(name);
    name.trim_end_matches(" - should panic").trim().to_owned()
}
