//! With `-v`, Go prints a test's messages before it says whether the test failed. This holds them until then.

use std::collections::HashMap;

const MOST_TESTS: usize = 1000;
const MOST_LINES: usize = 8;

#[derive(Default)]
pub struct GoMessages {
    /// The test that is printing.
    current: Option<String>,
    by_test: HashMap<String, Vec<String>>,
}

impl GoMessages {
    /// Whether the line is a message, which is now held.
    pub fn hold(&mut self, line: &str) -> bool {
        if let Some(heading) = line.strip_prefix("=== ") {
            self.current = heading.split_whitespace().nth(1).map(str::to_owned);
        } else if let Some(result) = line.trim_start().strip_prefix("--- ") {
            self.current = None;
            if !result.starts_with("FAIL") {
                self.take(result.split(' ').nth(1).unwrap_or_default());
            }
        } else if let Some(test) = &self.current
            && line.starts_with("    ")
            && self.by_test.len() < MOST_TESTS
        {
            let held = self.by_test.entry(test.clone()).or_default();
            if held.len() < MOST_LINES {
                held.push(line.to_owned());
            }
            return true;
        }
        false
    }

    pub fn take(&mut self, test: &str) -> Vec<String> {
        self.by_test.remove(test).unwrap_or_default()
    }
}
