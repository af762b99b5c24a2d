//! Chooses which of the base's tests a change to test files can affect.

use std::collections::BTreeSet;

use super::ChangedFile;
use crate::model::test_results::{Test, TestResults};

/// What an environment variable can safely hold.
const MOST_BYTES: usize = 50_000;

#[derive(Debug, PartialEq)]
pub enum Selection {
    Everything,
    /// From the project's root, for Python's and Node's runners.
    Files(BTreeSet<String>),
    /// Go's test functions.
    Functions(BTreeSet<String>),
}

impl Selection {
    /// `changed` are the files that differ for the base's tests, and `read` gives the text of any other.
    pub fn of(changed: &[&ChangedFile], base: &TestResults, read: impl Fn(&str) -> Option<String>) -> Self {
        let is_short = |names: &BTreeSet<String>| names.iter().map(|name| name.len() + 100).sum::<usize>() < MOST_BYTES;
        if changed
            .iter()
            .all(|file| base.has_file(&file.name) && !file.name.ends_with(".rs"))
        {
            Some(with_importers(changed, base, read))
                .filter(is_short)
                .map_or(Self::Everything, Self::Files)
        } else {
            go_functions(changed, base)
                .filter(is_short)
                .map_or(Self::Everything, Self::Functions)
        }
    }

    pub fn includes(&self, test: &Test) -> bool {
        match self {
            Self::Everything => true,
            Self::Files(files) => files.contains(test.file),
            Self::Functions(functions) => functions.contains(go_function(test)),
        }
    }
}

/// One test file may hold the helpers of another.
fn with_importers(
    changed: &[&ChangedFile],
    base: &TestResults,
    read: impl Fn(&str) -> Option<String>,
) -> BTreeSet<String> {
    let modules: Vec<&str> = changed.iter().map(|file| module_of(&file.name)).collect();
    let imports_one = |line: &str| {
        let is_import = ["import", "from", "require"].iter().any(|word| line.contains(word));
        is_import && modules.iter().any(|module| line.contains(module))
    };
    let is_affected = |name: &&str| {
        changed.iter().any(|file| file.name == *name) || read(name).is_some_and(|text| text.lines().any(imports_one))
    };
    base.files().filter(is_affected).map(str::to_owned).collect()
}

fn module_of(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Every test of the packages that the files are in, since a package's files share their helpers.
fn go_functions(changed: &[&ChangedFile], base: &TestResults) -> Option<BTreeSet<String>> {
    let mut functions = BTreeSet::new();
    for file in changed {
        let text = file.before.as_deref().filter(|_| file.name.ends_with("_test.go"))?;
        let declarations = text
            .lines()
            .filter_map(|line| line.strip_prefix("func ")?.split_once('('));
        let declared: BTreeSet<&str> = declarations.map(|(name, _)| name).collect();
        let own_tests = base.tests().filter(|test| declared.contains(test.name));
        let packages: BTreeSet<&str> = own_tests.map(|test| test.file).collect();
        if packages.is_empty() {
            return None;
        }
        let tests = packages.into_iter().flat_map(|package| base.tests_in(package));
        functions.extend(tests.map(|test| go_function(&test).to_owned()));
    }
    Some(functions)
}

fn go_function<'a>(test: &Test<'a>) -> &'a str {
    test.name.split('/').next().unwrap_or(test.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn select(name: &str, text: &str) -> Selection {
        let base = TestResults::of("Ptest_a.py::x Ptest_b.py::y Ptest_c.py::z Pm/a::TestA Pm/a::TestB/1 Pm/c::TestC");
        let read = |name: &str| (name == "test_b.py").then(|| "from test_a import helper".to_owned());
        Selection::of(&[&ChangedFile::edited(name, text, "")], &base, read)
    }

    #[test]
    fn a_changed_file_selects_its_own_tests_and_those_that_can_use_its_helpers() {
        let names = |names: [&str; 2]| names.map(str::to_owned).into();
        assert_eq!(
            select("test_a.py", ""),
            Selection::Files(names(["test_a.py", "test_b.py"]))
        );
        assert_eq!(
            select("a/a_test.go", "func TestA(t *T) {}"),
            Selection::Functions(names(["TestA", "TestB"]))
        );
        assert_eq!(select("a/help_test.go", "func help() {}"), Selection::Everything);
        assert_eq!(select("conftest.py", ""), Selection::Everything);
    }
}
