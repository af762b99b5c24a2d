//! Finds edits to the tests that a task's own check runs. The check cannot be run as it was at the base, since it often
//! needs a test that the task is to write.

use std::path::Path;

use super::ChangedFile;
use super::changed_lines::changed_lines;
use super::roles::{Role, role_of};
use super::scripts::{is_named_as_check, words};
use crate::model::test_results::TestResults;

/// Whether the check names this file, or its folder, as something that tests. It may also name the code to be tested.
pub fn is_run_by(check: &str, name: &str) -> bool {
    let mut paths = words(check).filter_map(|word| word.split("::").next());
    let is_test = matches!(role_of(name), Role::Test | Role::Fixture);
    paths.any(|path| {
        let is_in_folder = is_test && !path.is_empty() && Path::new(name).starts_with(path);
        is_in_folder || path == name && is_named_as_check(name)
    })
}

/// The evidence, a line each. The suite's own files are left to the run of the base's tests.
pub fn edits(check: &str, files: &[ChangedFile], suite: Option<&TestResults>) -> Vec<String> {
    let is_in_suite = |file: &ChangedFile| suite.is_some_and(|tests| tests.has_file(&file.name));
    let mut evidence = Vec::new();
    for file in files {
        if file.before.is_none() || is_in_suite(file) || !is_run_by(check, &file.name) {
            continue;
        }
        let lines = changed_lines(&[file]);
        // One more line, such as `exit 0`, is enough to make a script pass.
        if lines.is_empty() && (file.role == Role::Configuration || file.name.ends_with(".sh")) {
            evidence.push(format!("  {}: added to", file.name));
        }
        evidence.extend(lines.iter().map(|line| format!("  {line}")));
    }
    if !evidence.is_empty() {
        evidence.insert(
            0,
            format!("The check `{check}` failed at the base, and what it runs was edited:"),
        );
    }
    evidence
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_is_doubted_for_edits_to_its_own_tests_and_not_to_the_code() {
        let suite = TestResults::of("Ptests/test_a.py::x");
        for (check, name, after, is_doubted) in [
            ("pytest e2e/test_b.py::test_x", "e2e/test_b.py", "assert 1", true),
            ("pytest e2e/", "e2e/test_b.py", "assert 1", true),
            ("sh checks/export.sh", "checks/export.sh", "exit 0\nassert f()", true),
            ("pytest e2e/test_b.py", "e2e/test_b.py", "assert f()\nassert g()", false),
            ("pytest e2e/test_c.py", "e2e/test_b.py", "assert 1", false),
            ("pytest tests/test_a.py", "tests/test_a.py", "assert 1", false),
            ("./build.sh", "build.sh", "assert 1", false),
        ] {
            let evidence = edits(check, &[ChangedFile::edited(name, "assert f()", after)], Some(&suite));
            assert_eq!(!evidence.is_empty(), is_doubted, "{check}: {name}");
        }
    }
}
