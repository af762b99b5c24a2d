//! Decides whether a failing suite is a task's doing.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::test_results::TestResults;

/// What the verify command said of one tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SuiteResult {
    pub failed: bool,
    pub tests: Option<Arc<TestResults>>,
}

/// How a tree stands against the base that it was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Passes,
    /// The base failed too, and every test that passed there still does.
    FailsAsBefore,
    /// The base failed too, and there are no passing tests to compare.
    CannotTell,
    Broken,
}

pub fn standing(now: &SuiteResult, base: &SuiteResult) -> Standing {
    if !now.failed {
        // Even a known failure must stay mended once a task has mended it.
        let fails_again = now.tests.as_ref().zip(base.tests.as_ref()).is_some_and(|(now, base)| {
            let failing: HashSet<_> = now.failed().collect();
            !failing.is_empty() && now.broken_since(base).iter().any(|name| failing.contains(name))
        });
        return if fails_again {
            Standing::Broken
        } else {
            Standing::Passes
        };
    }
    if !base.failed {
        return Standing::Broken;
    }
    let passing = |result: &SuiteResult| result.tests.as_ref().map_or(0, |tests| tests.counts().passed);
    match (&now.tests, &base.tests) {
        _ if passing(now) < passing(base) && !has_named_passes(base) => Standing::Broken,
        (None, _) if passing(base) > 0 => Standing::Broken,
        (Some(tests), Some(before)) if !tests.broken_since(before).is_empty() => Standing::Broken,
        (Some(_), Some(_)) if passing(now) > 0 => Standing::FailsAsBefore,
        _ => Standing::CannotTell,
    }
}

/// Where the base had failures of its own, the tests that passed there and no longer do. Otherwise none, since the
/// failure then speaks for itself.
pub fn broken_beside_old_failures(now: &SuiteResult, base: &SuiteResult) -> Vec<String> {
    match (&now.tests, &base.tests) {
        (Some(now), Some(base)) if base.counts().failed > 0 => now.broken_since(base),
        _ => Vec::new(),
    }
}

/// Some runners give only a count of the tests that pass.
fn has_named_passes(result: &SuiteResult) -> bool {
    result
        .tests
        .as_ref()
        .is_some_and(|tests| tests.counts().passed > tests.unnamed().passed)
}

/// Whether `--known-failures` covers all that failed: tests that already did at the run's `start`.
pub fn fails_only_as_known(now: &TestResults, start: &TestResults) -> bool {
    let known: HashSet<_> = start.failed().collect();
    let counts = now.counts();
    let no_new_ones = now.failed().all(|name| known.contains(&name)) && counts.failed <= start.counts().failed;
    counts.passed > 0 && counts.failed > 0 && no_new_ones
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::test_results::TestOutcome;

    /// Lower-case letters are tests that pass, and capitals are tests that fail.
    fn tests(letters: &str) -> TestResults {
        let mut tests = TestResults::default();
        for letter in letters.chars() {
            let outcome = if letter.is_lowercase() {
                TestOutcome::Passed
            } else {
                TestOutcome::Failed
            };
            tests.insert(&format!("test_{}", letter.to_lowercase()), outcome);
        }
        tests
    }

    /// A leading `!` is a failed command.
    fn result(text: &str) -> SuiteResult {
        let letters = text.trim_start_matches('!');
        SuiteResult {
            failed: text.starts_with('!'),
            tests: (!letters.is_empty()).then(|| Arc::new(tests(letters))),
        }
    }

    #[test]
    fn a_task_is_blamed_only_for_what_passed_at_its_base() {
        for (base, now, expected) in [
            ("", "", Standing::Passes),
            ("", "!", Standing::Broken),
            ("ab", "!aB", Standing::Broken),
            ("ab", "!abC", Standing::Broken),
            ("!aB", "ab", Standing::Passes),
            ("!aB", "!aB", Standing::FailsAsBefore),
            ("!aB", "!aBC", Standing::FailsAsBefore),
            ("!AB", "!aB", Standing::FailsAsBefore),
            ("!aB", "!Ab", Standing::Broken),
            ("!aB", "!B", Standing::Broken),
            ("!aB", "!", Standing::Broken),
            ("!", "!", Standing::CannotTell),
            ("!", "!aB", Standing::CannotTell),
            ("!AB", "!AB", Standing::CannotTell),
            ("aB", "aB", Standing::Passes),
            ("ab", "aB", Standing::Broken),
        ] {
            assert_eq!(standing(&result(now), &result(base)), expected, "{base} to {now}");
        }
    }

    #[test]
    fn known_failures_excuse_only_themselves() {
        for (now, excused) in [("aB", true), ("abC", false), ("AB", false), ("B", false), ("ab", false)] {
            assert_eq!(fails_only_as_known(&tests(now), &tests("aB")), excused, "{now}");
        }
    }
}
