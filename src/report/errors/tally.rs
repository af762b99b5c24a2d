//! Groups errors as they come. The circuit breaker tells them apart more finely, by signature.

use std::cmp::Reverse;
use std::sync::LazyLock;

use indexmap::IndexMap;
use jiff::Timestamp;
use regex::Regex;
use serde::Serialize;

use crate::model::event::ErrorDetected;
use crate::model::text::{digest, pattern};

const REMEMBERED_LOOPS: usize = 10;

/// What a failed comparison quotes: numbers that stand alone, and strings.
static VALUE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"-?\b[0-9]+(?:\.[0-9]+)?\b|"[^"]*"|\B'[^']*'"#));

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct KnownError {
    pub category: String,
    /// The failing test's full name, if it is known.
    pub test: String,
    pub count: u64,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    /// The latest signature and wording.
    pub signature: String,
    pub sample_message: String,
    /// The latest run that met it; empty if that was bash Hank's.
    pub run_id: String,
    /// Its last loops in that run.
    pub loops: Vec<u32>,
    /// Each run and task that met it, oldest first.
    pub sightings: Vec<Sighting>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Sighting {
    /// Its name in a hub's list, or empty.
    pub repo: String,
    pub run_id: String,
    pub task: String,
    pub key: String,
    pub count: u64,
    pub first_loop: u32,
    pub last_seen: Timestamp,
}

/// Where an error was met.
pub struct Place<'a> {
    pub repo: &'a str,
    pub run_id: &'a str,
    pub task: &'a str,
    pub key: &'a str,
}

#[derive(Default)]
pub struct Tally(IndexMap<String, KnownError>);

impl Tally {
    pub fn add(&mut self, time: Timestamp, place: &Place, error: &ErrorDetected) {
        let group = format!("{}\n{}\n{}", place.repo, error.category, subject(error));
        let known = self.0.entry(group).or_insert_with(|| KnownError {
            category: error.category.clone(),
            first_seen: time,
            ..KnownError::default()
        });
        if known.run_id != place.run_id {
            known.run_id = place.run_id.to_owned();
            known.loops.clear();
        }
        if known.loops.last() != Some(&error.number) {
            known.loops.push(error.number);
            known.loops.drain(..known.loops.len().saturating_sub(REMEMBERED_LOOPS));
        }
        known.count += 1;
        known.last_seen = time;
        known.test.clone_from(&error.test);
        known.signature = signature(error);
        known.sample_message.clone_from(&error.message);
        known.add_sighting(time, place, error.number);
    }

    pub fn finish(self) -> Vec<KnownError> {
        let mut errors: Vec<_> = self.0.into_values().collect();
        errors.sort_by_key(|error| Reverse((error.count, error.last_seen)));
        errors
    }
}

impl KnownError {
    fn add_sighting(&mut self, time: Timestamp, place: &Place, loop_number: u32) {
        let mut in_this_run = self
            .sightings
            .iter_mut()
            .rev()
            .take_while(|seen| seen.run_id == place.run_id);
        match in_this_run.find(|seen| seen.task == place.task && seen.key == place.key) {
            Some(seen) => {
                seen.count += 1;
                seen.last_seen = time;
            }
            None => self.sightings.push(Sighting {
                repo: place.repo.to_owned(),
                run_id: place.run_id.to_owned(),
                task: place.task.to_owned(),
                key: place.key.to_owned(),
                count: 1,
                first_loop: loop_number,
                last_seen: time,
            }),
        }
    }
}

/// What two errors of one category share if they are the same error.
pub fn subject(error: &ErrorDetected) -> String {
    if !error.test.is_empty() {
        return error.test.clone();
    }
    if error.category != "test_failure" {
        return signature(error);
    }
    // Without per-test results, and in format 1, only the message may name the test.
    match error.message.strip_suffix(" failed") {
        Some(test) => test.to_owned(),
        None => crate::policy::failure::signature(&VALUE.replace_all(&error.message, "#")),
    }
}

fn signature(error: &ErrorDetected) -> String {
    if error.signature.is_empty() {
        digest(&error.message)
    } else {
        error.signature.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(test: &str, signature: &str, message: &str) -> String {
        subject(&ErrorDetected {
            category: "test_failure".to_owned(),
            test: test.to_owned(),
            signature: signature.to_owned(),
            message: message.to_owned(),
            ..ErrorDetected::default()
        })
    }

    #[test]
    fn one_test_is_one_error_whatever_it_compared() {
        assert_eq!(
            failure("a.py::test_add", "1", "41 != 5"),
            failure("a.py::test_add", "2", "42 != 5")
        );
        assert_eq!(
            failure("a.py::test_add", "1", "41 != 5"),
            failure("", "2", "a.py::test_add failed")
        );
        assert_eq!(
            failure("", "1", "expected 5, got 'x'"),
            failure("", "2", "expected -7.5, got 'y'")
        );
    }

    #[test]
    fn tests_of_one_name_in_two_files_are_two_errors() {
        assert_ne!(
            failure("a.py::test_add", "1", "failed"),
            failure("b.py::test_add", "1", "failed")
        );
        assert_ne!(
            failure("", "1", "t/a.py::test_add failed"),
            failure("", "1", "t/b.py::test_add failed")
        );
    }
}
