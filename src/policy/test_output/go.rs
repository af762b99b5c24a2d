//! Reads the output of `go test`, with `-v` or `-json`.

use serde::Deserialize;

use crate::model::test_results::{Test, TestOutcome, TestResults};

#[derive(Default)]
pub struct Go {
    /// A package's name comes after its tests.
    awaiting_package: TestResults,
    is_running: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct JsonEvent {
    action: String,
    package: String,
    test: String,
}

impl Go {
    pub fn is_running(&self) -> bool {
        self.is_running
    }

    pub fn feed(&mut self, line: &str, results: &mut TestResults) {
        if line.starts_with("=== RUN ") {
            self.is_running = true;
        } else if line.starts_with(r#"{"Time":"#) || line.starts_with(r#"{"Action":"#) {
            if let Ok(event) = serde_json::from_str::<JsonEvent>(line)
                && let Some(outcome) = outcome_of(&event.action)
            {
                let (file, name) = (&event.package, &event.test);
                results.add(Test { file, name, outcome });
            }
        } else if let Some((name, outcome)) = result_of(line) {
            // Without `-v` only failures are named, which would read as if nothing had passed.
            if self.is_running {
                self.awaiting_package.add(Test {
                    file: "",
                    name,
                    outcome,
                });
            }
        } else if let Some(rest) = line.strip_prefix("ok  \t").or(line.strip_prefix("FAIL\t")) {
            let ended = std::mem::take(self);
            let file = rest.split(['\t', ' ']).next().unwrap_or(rest);
            for test in ended.awaiting_package.tests() {
                results.add(Test { file, ..test });
            }
        }
    }
}

/// From `--- PASS: TestAdd/small (0.00s)`, which may follow what a test printed with no line break.
fn result_of(line: &str) -> Option<(&str, TestOutcome)> {
    let (_, rest) = line.strip_suffix("s)")?.rsplit_once("--- ")?;
    let (word, rest) = rest.split_once(": ")?;
    Some((rest.split_once(" (")?.0, outcome_of(word)?))
}

fn outcome_of(word: &str) -> Option<TestOutcome> {
    match word {
        "PASS" | "pass" => Some(TestOutcome::Passed),
        "FAIL" | "fail" => Some(TestOutcome::Failed),
        "SKIP" | "skip" => Some(TestOutcome::Skipped),
        _ => None,
    }
}
