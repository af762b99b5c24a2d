//! Which tests passed, failed or were skipped in one run of a suite.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestOutcome {
    Passed,
    Failed,
    Skipped,
}

impl TestOutcome {
    fn letter(self) -> char {
        match self {
            Self::Passed => 'P',
            Self::Failed => 'F',
            Self::Skipped => 'S',
        }
    }

    fn from_letter(letter: &str) -> Self {
        match letter {
            "P" => Self::Passed,
            "F" => Self::Failed,
            _ => Self::Skipped,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestCounts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

impl TestCounts {
    pub fn add(&mut self, outcome: TestOutcome, number: usize) {
        let count = match outcome {
            TestOutcome::Passed => &mut self.passed,
            TestOutcome::Failed => &mut self.failed,
            TestOutcome::Skipped => &mut self.skipped,
        };
        *count = count.saturating_add(number);
    }

    /// Those that were not skipped.
    pub fn ran(&self) -> usize {
        self.passed.saturating_add(self.failed)
    }
}

/// One result. It is displayed as its full name, which is the same wherever the project is checked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test<'a> {
    /// Its path in the project or, where the runner gives none, its package, target or class.
    pub file: &'a str,
    /// The groups that it is in and its own name, joined by `::`.
    pub name: &'a str,
    pub outcome: TestOutcome,
}

impl<'a> Test<'a> {
    /// The name without its groups, which stays when the test moves. Parameters may hold `::` themselves.
    pub fn own_name(&self) -> &'a str {
        let groups_end = self.name.find('[').unwrap_or(self.name.len());
        match self.name[..groups_end].rfind("::") {
            Some(at) => &self.name[at + 2..],
            None => self.name,
        }
    }
}

impl fmt::Display for Test<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let separator = if self.file.is_empty() || self.name.is_empty() {
            ""
        } else {
            "::"
        };
        write!(formatter, "{}{separator}{}", self.file, self.name)
    }
}

/// Two tests may have the same name, so results are compared by how often a name occurs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestResults {
    /// A line for each test: a letter for its outcome, then its name. A test costs two bytes more than its name.
    by_file: BTreeMap<String, Arc<String>>,
    /// Tests that a runner only counted, as `cargo test -q` does with those that pass.
    unnamed: TestCounts,
}

impl TestResults {
    pub fn add(&mut self, test: Test) {
        let lines = Arc::make_mut(self.by_file.entry(test.file.to_owned()).or_default());
        lines.push(test.outcome.letter());
        lines.extend(test.name.chars().map(|c| if c.is_control() { ' ' } else { c }));
        lines.push('\n');
    }

    /// Adds a test by its full name.
    pub fn insert(&mut self, full_name: &str, outcome: TestOutcome) {
        let (file, name) = full_name.split_once("::").unwrap_or(("", full_name));
        self.add(Test { file, name, outcome });
    }

    pub fn add_unnamed(&mut self, outcome: TestOutcome, number: usize) {
        self.unnamed.add(outcome, number);
    }

    pub fn append(&mut self, other: Self) {
        for (file, lines) in other.by_file {
            let known = self.by_file.entry(file);
            known
                .and_modify(|known| Arc::make_mut(known).push_str(&lines))
                .or_insert(lines);
        }
        self.add_unnamed(TestOutcome::Passed, other.unnamed.passed);
        self.add_unnamed(TestOutcome::Failed, other.unnamed.failed);
        self.add_unnamed(TestOutcome::Skipped, other.unnamed.skipped);
    }

    /// Uses the memory of `other` for each file whose results are the same there.
    pub fn share_with(&mut self, other: &Self) {
        for (file, lines) in &mut self.by_file {
            if let Some(same) = other.by_file.get(file).filter(|others| *others == lines) {
                *lines = Arc::clone(same);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_file.is_empty() && self.unnamed == TestCounts::default()
    }

    pub fn counts(&self) -> TestCounts {
        let mut counts = self.unnamed;
        for test in self.tests() {
            counts.add(test.outcome, 1);
        }
        counts
    }

    pub fn unnamed(&self) -> TestCounts {
        self.unnamed
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.by_file.keys().map(String::as_str)
    }

    pub fn has_file(&self, file: &str) -> bool {
        self.by_file.contains_key(file)
    }

    pub fn tests(&self) -> impl Iterator<Item = Test<'_>> {
        self.files().flat_map(|file| self.tests_in(file))
    }

    pub fn tests_in<'a>(&'a self, file: &'a str) -> impl Iterator<Item = Test<'a>> {
        let lines = self.by_file.get(file).map_or("", |lines| lines.as_str()).lines();
        lines.filter_map(move |line| {
            let (letter, name) = line.split_at_checked(1)?;
            let outcome = TestOutcome::from_letter(letter);
            Some(Test { file, name, outcome })
        })
    }

    /// The full names of the tests that failed.
    pub fn failed(&self) -> impl Iterator<Item = String> {
        let failed = self.tests().filter(|test| test.outcome == TestOutcome::Failed);
        failed.map(|test| test.to_string())
    }

    /// The tests that passed in `base` and do not pass here, even in another place: they fail, are skipped or did
    /// not run.
    pub fn broken_since(&self, base: &Self) -> Vec<String> {
        let passed = |outcome| outcome == TestOutcome::Passed;
        let arrived = self.missing_from(base, passed);
        let gone = without_matches(base.missing_from(self, passed), arrived, Test::own_name);
        let mut broken: Vec<String> = gone.iter().map(Test::to_string).collect();
        let fewer = base.counts().passed.saturating_sub(self.counts().passed);
        if broken.is_empty() && fewer > 0 {
            broken.push(format!("{fewer} of the tests that the runner only counts"));
        }
        broken
    }

    /// The tests that have a `wanted` outcome here, and have none in `other`. One file is indexed at a time.
    pub fn missing_from<'a>(&'a self, other: &'a Self, wanted: impl Fn(TestOutcome) -> bool) -> Vec<Test<'a>> {
        let mut missing = Vec::new();
        for (file, lines) in &self.by_file {
            if other.by_file.get(file) != Some(lines) {
                let here = self.tests_in(file).filter(|test| wanted(test.outcome));
                let there = other.tests_in(file).filter(|test| wanted(test.outcome));
                missing.extend(without_matches(here, there, |test| test.name));
            }
        }
        missing
    }
}

/// What is left of `tests` once each of `others` has cancelled one that has the same key.
pub fn without_matches<T, Key: Eq + std::hash::Hash>(
    tests: impl IntoIterator<Item = T>,
    others: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> Key,
) -> Vec<T> {
    let mut unmatched: HashMap<Key, usize> = HashMap::new();
    for other in others {
        *unmatched.entry(key(&other)).or_default() += 1;
    }
    let mut left = Vec::new();
    for test in tests {
        match unmatched.get_mut(&key(&test)) {
            Some(number @ 1..) => *number -= 1,
            _ => left.push(test),
        }
    }
    left
}

#[cfg(test)]
impl TestResults {
    /// From words such as `Pa.py::test_one`, each an outcome's letter and a full name.
    pub fn of(words: &str) -> Self {
        let mut results = Self::default();
        for word in words.split_whitespace() {
            results.insert(&word[1..], TestOutcome::from_letter(&word[..1]));
        }
        results
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_broken_if_it_passed_and_no_longer_passes_anywhere() {
        for (base, now, broken) in [
            ("Pa::x Fa::y", "Pa::x Fa::y", ""),
            ("Pa::x Pa::y Pa::z", "Fa::x Sa::y", "a::x a::y a::z"),
            ("Pa::x", "Pb::Group::x", ""),
            ("Pa::x Pb::x", "Pb::x", "a::x"),
            ("Pa::x Pa::x", "Pa::x Fa::x", "a::x"),
        ] {
            let found = TestResults::of(now).broken_since(&TestResults::of(base));
            assert_eq!(found.join(" "), broken, "{base} -> {now}");
        }
    }

    #[test]
    fn fewer_passes_are_broken_tests_where_the_runner_only_counts() {
        let counted = |passed| {
            let mut results = TestResults::default();
            results.add_unnamed(TestOutcome::Passed, passed);
            results
        };
        assert_eq!(counted(2).broken_since(&counted(3)).len(), 1);
        assert!(counted(4).broken_since(&counted(3)).is_empty());
    }

    #[test]
    fn results_are_stored_in_little_more_than_their_names() {
        let mut results = TestResults::default();
        for number in 0..50_000 {
            results.insert(&format!("tests/a/long/path.py::test_{number:05}"), TestOutcome::Passed);
        }
        let stored = serde_json::to_string(&results).unwrap();
        assert!(stored.len() < 50_000 * 14);
        assert_eq!(serde_json::from_str::<TestResults>(&stored).unwrap(), results);
    }
}
