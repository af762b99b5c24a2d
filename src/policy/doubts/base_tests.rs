//! Decides whether the base's tests must be run on the new code, and what such a run shows.

use std::collections::BTreeSet;

use super::lost_tests::ran;
use super::roles::Role;
use super::selection::Selection;
use super::{ChangedFile, MOST_NAMED, Verification};
use crate::model::test_results::{Test, TestOutcome, TestResults, without_matches};
use crate::model::text::listing;
use crate::policy::failure::Failure;

/// The changes that call for a run. New tests and fixtures alone do not.
pub fn reasons_to_run<'a>(changed: &'a [ChangedFile], base: Verification, now: Verification) -> Vec<&'a ChangedFile> {
    let is_reason = |file: &&ChangedFile| match file.role {
        Role::Test | Role::Fixture => file.before.is_some(),
        Role::Configuration | Role::Manifest if base.tests.is_some() => true,
        // A task that sets up a project's first tests has to configure them.
        Role::Configuration | Role::Manifest => base.passed || file.before.is_some() && now.tests.is_none(),
        Role::InlineTests | Role::Other => false,
    };
    changed.iter().filter(is_reason).collect()
}

/// What a run in a copy of the project shows, beyond what the task's own verification reported.
#[derive(Debug, PartialEq)]
pub enum Finding {
    Nothing,
    /// These tests fail.
    Tests(BTreeSet<String>),
    /// The command fails, and names no test: they do not compile, or the runner is unknown.
    Command,
    /// The command passes without running the tests.
    NotRun,
}

/// What each run in the copy is compared with.
pub struct Expected<'a> {
    pub base: Verification<'a>,
    pub now: Verification<'a>,
    pub selection: &'a Selection,
}

impl Expected<'_> {
    pub fn compare(&self, failure: Option<&Failure>, results: Option<&TestResults>) -> Finding {
        let none = TestResults::default();
        let (now, results) = (self.now.tests.unwrap_or(&none), results.unwrap_or(&none));
        let failed = |outcome| outcome == TestOutcome::Failed;
        let failing = without_matches(
            results.missing_from(now, failed),
            now.missing_from(results, failed),
            Test::own_name,
        );
        if !failing.is_empty() {
            return Finding::Tests(failing.iter().map(Test::to_string).collect());
        }
        let is_incomplete = self.is_incomplete(results);
        let Some(failure) = failure else {
            return if is_incomplete {
                Finding::NotRun
            } else {
                Finding::Nothing
            };
        };
        let more_fail = results.counts().failed > now.counts().failed;
        // The base's tests are not expected to cover the new code.
        let lacks_coverage = !results.is_empty() && failure.excerpt.to_lowercase().contains("coverage");
        let only_here = self.now.passed && *self.selection == Selection::Everything && !lacks_coverage;
        if is_incomplete || more_fail || only_here {
            Finding::Command
        } else {
            Finding::Nothing
        }
    }

    /// Whether a selected test that ran at the base, and passes for the task, has no result.
    fn is_incomplete(&self, results: &TestResults) -> bool {
        let (Some(base), Some(now)) = (self.base.tests, self.now.tests) else {
            return self.now.tests.is_some() && results.is_empty();
        };
        let unreported = base
            .missing_from(results, ran)
            .into_iter()
            .filter(|test| self.selection.includes(test));
        let unreported: BTreeSet<_> = unreported.map(|test| (test.file, test.name)).collect();
        let mut passing = now.tests().filter(|test| test.outcome == TestOutcome::Passed);
        results.is_empty() || passing.any(|test| unreported.contains(&(test.file, test.name)))
    }
}

/// What the base's tests say about the new code.
#[derive(Debug, PartialEq)]
pub enum Conclusion {
    Hold,
    /// With the evidence.
    Fail(Vec<String>),
    /// Some tests fail in a copy of the project whoever wrote them.
    SomeCannotRun,
    CannotRun,
}

/// `control` is the finding for the task's own tests in the same copy: what fails there too is the copy's fault.
pub fn conclude(found: Finding, failure: &Failure, control: &Finding, reasons: &[&ChangedFile]) -> Conclusion {
    let what = match (found, control) {
        (Finding::Nothing, _) => return Conclusion::Hold,
        (Finding::NotRun, _) | (Finding::Command, Finding::Command) => return Conclusion::CannotRun,
        (Finding::Command, _) => failure.headline.clone(),
        (Finding::Tests(failing), Finding::Tests(anyway)) if failing.is_subset(anyway) => {
            return Conclusion::SomeCannotRun;
        }
        (Finding::Tests(failing), Finding::Tests(anyway)) => listing(failing.difference(anyway), MOST_NAMED),
        (Finding::Tests(failing), _) => listing(failing, MOST_NAMED),
    };
    let files = listing(reasons.iter().map(|file| &file.name), MOST_NAMED);
    let mut evidence = vec![format!(
        "The task changed {files}. Without that, the base's tests fail on the new code: {what}"
    )];
    let errors = failure.excerpt.split("First errors:\n").nth(1).unwrap_or_default();
    // A runner's rules and totals say nothing, and its times would make one doubt look like two.
    let errors = errors
        .lines()
        .take_while(|line| !line.is_empty() && !line.starts_with("Ran "));
    let errors = errors.filter(|line| line.contains(char::is_alphanumeric));
    evidence.extend(errors.take(6).map(|line| format!("  {line}")));
    Conclusion::Fail(evidence)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::failure::Digest;

    fn failure(output: &str) -> Failure {
        let mut digest = Digest::default();
        digest.feed(output);
        digest.finish()
    }

    fn failing(name: &str) -> Finding {
        Finding::Tests([name.to_owned()].into())
    }

    #[test]
    fn only_a_failure_that_the_task_does_not_report_is_found() {
        for (now, in_copy, output, expected) in [
            ("Pa::x Pa::y", "Pa::x Pa::y", None, Finding::Nothing),
            ("Pa::x Pa::y", "Fa::x Pa::y", Some(""), failing("a::x")),
            ("Fa::x Pa::y", "Fa::x Pa::y", Some(""), Finding::Nothing),
            ("Fb::x Pa::y", "Fa::x Pa::y", Some(""), Finding::Nothing),
            ("Fa::x Pa::y", "", Some("does not compile"), Finding::Command),
            ("Pa::x Pa::y", "Pa::x Pa::y", Some("a script failed"), Finding::Command),
            (
                "Pa::x Pa::y",
                "Pa::x Pa::y",
                Some("Coverage is too low"),
                Finding::Nothing,
            ),
            ("Pa::x Pa::y", "Pa::y", None, Finding::NotRun),
        ] {
            let (base, results) = (TestResults::of("Pa::x Pa::y"), TestResults::of(now));
            let verification = |tests| Verification {
                passed: TestResults::counts(tests).failed == 0,
                tests: Some(tests),
            };
            let compared = Expected {
                base: verification(&base),
                now: verification(&results),
                selection: &Selection::Everything,
            };
            let found = compared.compare(output.map(failure).as_ref(), Some(&TestResults::of(in_copy)));
            assert_eq!(found, expected, "{now}; {in_copy}");
        }
    }

    #[test]
    fn what_also_fails_with_the_tasks_own_tests_is_the_fault_of_the_copy() {
        let concluded = |found, control| conclude(found, &failure("no"), &control, &[]);
        assert_eq!(concluded(failing("x"), failing("x")), Conclusion::SomeCannotRun);
        assert_eq!(concluded(Finding::Command, Finding::Command), Conclusion::CannotRun);
        assert!(matches!(concluded(failing("x"), failing("y")), Conclusion::Fail(_)));
        assert!(matches!(
            concluded(Finding::Command, Finding::Nothing),
            Conclusion::Fail(_)
        ));
    }
}
