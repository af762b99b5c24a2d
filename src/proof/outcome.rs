//! What `hank check` found, as text and as JSON.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::proof::Doubt;
use crate::model::test_results::TestCounts;
use crate::model::text::plain;
use crate::policy::failure::Failure;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CheckOutcome {
    pub passed: bool,
    pub doubts: Vec<Doubt>,
    pub tests: Option<TestCounts>,
    /// `None` if the project has no verify command.
    pub command: Option<String>,
    pub failure: Option<Failure>,
    /// What a run adds for its agent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl CheckOutcome {
    pub fn is_clean(&self) -> bool {
        self.passed && self.doubts.is_empty()
    }
}

impl fmt::Display for CheckOutcome {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut parts = vec![match (&self.command, &self.failure) {
            (None, _) => "Nothing was verified: hank found no tests. Set VERIFY_COMMAND to the command that runs them."
                .to_owned(),
            (Some(command), None) => format!("`{command}` passed."),
            (Some(command), Some(failure)) => format!("`{command}` failed: {}", failure.headline),
        }];
        if let Some(TestCounts {
            passed,
            failed,
            skipped,
        }) = self.tests
        {
            parts[0] += &format!("\nTests: {passed} passed, {failed} failed, {skipped} skipped.");
        }
        parts.extend(self.failure.iter().map(|failure| indented(&failure.excerpt)));
        for doubt in &self.doubts {
            parts.push(format!("Doubt ({}):\n{}", doubt.kind, indented(&doubt.detail)));
        }
        if self.is_clean() {
            parts[0] += "\nNo doubts.";
        }
        parts.extend(self.notes.iter().cloned());
        formatter.write_str(&plain(&parts.join("\n\n")))
    }
}

fn indented(text: &str) -> String {
    format!("    {}", text.replace('\n', "\n    "))
}
