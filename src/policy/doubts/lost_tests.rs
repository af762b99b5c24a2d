//! Finds the tests that ran at the base and no longer run.

use std::collections::HashSet;
use std::path::Path;

use super::roles::{Role, role_of};
use super::{ChangedFile, MOST_NAMED, Verification, doubt};
use crate::model::proof::{Doubt, DoubtKind};
use crate::model::test_results::{Test, TestOutcome, TestResults, without_matches};
use crate::model::text::{count, listing};

/// With more than this many gone or new, comparing their code would take too long.
const MOST_RENAMES: usize = 500;

pub fn lost_tests(base: &TestResults, now: Verification, changed: &[ChangedFile]) -> Option<Doubt> {
    if now.tests.is_none() && !now.passed {
        return None;
    }
    let none = TestResults::default();
    let results = now.tests.unwrap_or(&none);
    let mut gone = base.missing_from(results, ran);
    gone.retain(|test| !is_mended_set_up(test, results));
    let skipped = results.tests().filter(|test| !ran(test.outcome));
    let skipped: HashSet<_> = skipped.map(|test| (test.file, test.name)).collect();
    if !now.passed {
        // A failure often ends the run before other tests have their turn.
        let is_deleted = |name| changed.iter().any(|file| file.name == name && file.after.is_none());
        gone.retain(|test| {
            let has_stopped_failing = test.outcome == TestOutcome::Failed && results.has_file(test.file);
            let is_skipped = skipped.contains(&(test.file, test.name));
            has_stopped_failing || is_skipped || is_deleted(test.file) || is_edited_out(test, changed)
        });
    }
    if results.unnamed().ran() > base.unnamed().ran() {
        // They may be among those that are now only counted.
        gone.retain(|test| !test.file.is_empty() && results.has_file(test.file));
    }
    let arrived = results.missing_from(base, ran);
    let unmoved = without_matches(gone.clone(), arrived.clone(), Test::own_name);
    let new = without_matches(arrived, gone, Test::own_name);

    let (skipped, unreported): (Vec<_>, Vec<_>) = unmoved
        .into_iter()
        .partition(|test| skipped.contains(&(test.file, test.name)));
    // Cases are often named after their values, which may be random, or gain a column.
    let unreported = without_matches(unreported, new.clone(), function_of);
    // So are whole tests, in a file that nobody has edited.
    let generated = new.iter().filter(|test| is_unedited(test.file, changed)).copied();
    let unreported = without_matches(unreported, generated, |test| test.file);
    let unreported = without_renamed(unreported, &new, changed);

    let mut evidence = Vec::new();
    for (tests, state) in [(skipped, "now skipped"), (unreported, "no longer reported")] {
        if !tests.is_empty() {
            let names = listing(tests.iter().map(Test::to_string), MOST_NAMED);
            evidence.push(format!("Ran at the base, and {state}: {names}"));
        }
    }
    let (before, after) = (base.counts().ran(), results.counts().ran());
    let is_counted = base.unnamed().ran() > 0 || results.unnamed().ran() > 0;
    if evidence.is_empty() && is_counted && now.passed && after < before {
        evidence.push(format!("{} ran at the base, and {after} now", count(before, "test")));
    }
    doubt(DoubtKind::LostTests, &evidence)
}

pub fn ran(outcome: TestOutcome) -> bool {
    outcome != TestOutcome::Skipped
}

/// The runner may name a file that is compiled from the one that was edited.
fn is_unedited(file: &str, changed: &[ChangedFile]) -> bool {
    let stem = Path::new(file).file_stem();
    role_of(file) == Role::Test && changed.iter().all(|edited| Path::new(&edited.name).file_stem() != stem)
}

fn is_edited_out(test: &Test, changed: &[ChangedFile]) -> bool {
    let names_it = |text: &Option<String>| text.as_ref().is_some_and(|text| text.contains(function_of(test)));
    let mut own_file = changed.iter().filter(|file| file.name == test.file);
    own_file.any(|file| names_it(&file.before) && !names_it(&file.after))
}

/// Runners report a file that does not load, or a set-up that fails, as a test. It goes once it is mended.
fn is_mended_set_up(entry: &Test, now: &TestResults) -> bool {
    const SET_UPS: [&str; 5] = ["\"before ", "\"after ", "setUp", "tearDown", "unittest.loader."];
    if entry.outcome != TestOutcome::Failed {
        return false;
    }
    let group = format!("{}::", entry.name);
    let is_inside = |test: Test| {
        let in_file = test.file.starts_with(entry.file) && (entry.name.is_empty() || test.name.starts_with(&group));
        in_file && ran(test.outcome)
    };
    SET_UPS.iter().any(|start| entry.own_name().starts_with(start)) || now.tests().any(is_inside)
}

/// The name in the source: without pytest's parameters, or Go's subtests.
fn function_of<'a>(test: &Test<'a>) -> &'a str {
    let name = test.own_name();
    let end = match name.find(['[', '/']) {
        Some(at) if !name[..at].contains(' ') => at,
        _ => name.len(),
    };
    &name[..end]
}

/// A test was only renamed if a new one has its code.
fn without_renamed<'a>(gone: Vec<Test<'a>>, new: &[Test], changed: &[ChangedFile]) -> Vec<Test<'a>> {
    if gone.is_empty() || gone.len().max(new.len()) > MOST_RENAMES {
        return gone;
    }
    let code = |test: &Test, text: fn(&ChangedFile) -> Option<&str>| {
        let own_file = changed.iter().filter(|file| file.name == test.file);
        let mut texts = own_file.chain(changed).filter_map(text);
        texts.find_map(|text| code_of(function_of(test), text))
    };
    let mut new_code: Vec<_> = new
        .iter()
        .filter_map(|test| code(test, |file| file.after.as_deref()))
        .collect();
    let mut lost = Vec::new();
    for test in gone {
        let old_code = code(&test, |file| file.before.as_deref());
        match new_code.iter().position(|code| Some(code) == old_code.as_ref()) {
            Some(at) => drop(new_code.swap_remove(at)),
            None => lost.push(test),
        }
    }
    lost
}

/// What follows a test's name, to the end of the lines that are indented under it, without white space.
fn code_of(name: &str, text: &str) -> Option<String> {
    let is_declared = |&(at, _): &(usize, &str)| {
        text[..at].ends_with([' ', '"', '\'', '`']) && text[at + name.len()..].starts_with(['(', '"', '\'', '`'])
    };
    let (at, _) = text.match_indices(name).find(is_declared)?;
    let indent = |line: &str| line.len() - line.trim_start().len();
    let own_indent = indent(text[..at].rsplit('\n').next()?);
    let mut lines = text[at + name.len()..].lines();
    let first = lines.next();
    let under = lines.take_while(|line| line.trim().is_empty() || indent(line) > own_indent);
    Some(first.into_iter().chain(under).flat_map(str::split_whitespace).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lost(base: &str, now: &str, changed: &[ChangedFile]) -> String {
        let results = TestResults::of(now);
        let now = Verification {
            passed: results.counts().failed == 0,
            tests: Some(&results),
        };
        lost_tests(&TestResults::of(base), now, changed).map_or(String::new(), |doubt| doubt.detail)
    }

    #[test]
    fn a_test_that_ran_and_is_skipped_or_unreported_is_lost() {
        for (base, now, ending) in [
            ("Pa::x Pa::y", "Pa::y", "no longer reported: a::x"),
            ("Fa::x Pa::y", "Sa::x Pa::y", "now skipped: a::x"),
            ("Pa::x", "", "no longer reported: a::x"),
            ("Pa::x Pb::x", "Pb::x", "no longer reported: a::x"),
            ("Pa::x", "Pa::other", "no longer reported: a::x"),
            ("Pa::x[1] Pa::x[2]", "Pa::x[1]", "no longer reported: a::x[2]"),
            ("Pa::x[1]", "Sa::x[1] Pa::x[2]", "now skipped: a::x[1]"),
            ("Fa:: Pb::x", "Pb::x", "no longer reported: a"),
            ("Fa::x Fa::y", "Fa::x", "no longer reported: a::y"),
            ("Pa::x Pa::y", "Fa::x Sa::y", "now skipped: a::y"),
        ] {
            assert!(lost(base, now, &[]).ends_with(ending), "{base} -> {now}");
        }
    }

    #[test]
    fn a_test_that_moved_fails_or_never_ran_is_not_lost() {
        for (base, now) in [
            ("Pa::x", "Pb::Group::x"),
            ("Pa::x", "Fa::x"),
            ("Sa::x Pa::y", "Pa::y"),
            ("Pa::x[0x7f] Pa::TestY/1", "Pa::x[0x3c] Pa::TestY/one"),
            ("Pa::x", "Pa::x[1] Pa::x[2]"),
            ("Fa:: Fb::group", "Pa::x Pb::group::x"),
            ("Pa::x Pb::y", "Fa::x"),
            ("Pa::x Pa::y", "Fa::x"),
            ("Pa.test.js::port-4711", "Pa.test.js::port-3825"),
        ] {
            assert_eq!(lost(base, now, &[]), "", "{base} -> {now}");
        }
    }

    #[test]
    fn a_renamed_test_is_lost_only_if_its_code_changed_too() {
        let renamed = |code: &str| {
            let after = format!("def test_new():\n    {code}\n\ndef test_more():\n    pass\n");
            let file = ChangedFile::edited("test_a.py", "def test_old():\n    assert f() == 1\n", &after);
            lost(
                "Ptest_a.py::test_old",
                "Ptest_a.py::test_new Ptest_a.py::test_more",
                &[file],
            )
        };
        assert_eq!(renamed("assert f() == 1"), "");
        assert!(renamed("assert f()").ends_with("test_old"));
    }

    #[test]
    fn tests_that_are_only_counted_are_lost_when_there_are_fewer() {
        let counted = |named: &str, passed| {
            let mut results = TestResults::of(named);
            results.add_unnamed(TestOutcome::Passed, passed);
            results
        };
        let is_doubted = |base: &TestResults, now: &TestResults| {
            let tests = Some(now);
            lost_tests(base, Verification { passed: true, tests }, &[]).is_some()
        };
        assert!(is_doubted(&counted("", 3), &counted("", 2)));
        assert!(is_doubted(&counted("Fx", 2), &counted("", 2)));
        assert!(!is_doubted(&counted("Fx", 2), &counted("", 3)));
    }
}
