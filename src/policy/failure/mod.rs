//! Boils a failed verify command's output down to a category, a signature and an excerpt for the next prompt.

mod go_messages;
mod lines;
mod signature;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use go_messages::GoMessages;
use lines::{Kind, Sequel};
use signature::Essence;
pub use signature::signature;

use crate::model::error_category::ErrorCategory;
use crate::model::test_results::TestResults;
use crate::model::text::{digest, listing, one_line, plain};

const LINE_BYTES: usize = 400;
const NAMES_BYTES: usize = 1200;
const ERRORS_BYTES: usize = 2200;
const EXCERPT_BYTES: usize = 4000;
const MOST_NAMES: usize = 20;
const TAIL_LINES: usize = 40;
/// Beside recognised errors, the tail only has to give the totals.
const SHORT_TAIL_LINES: usize = 8;
const SEQUEL_LINES: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub category: ErrorCategory,
    pub signature: String,
    /// One line that names the first failing test or error.
    pub headline: String,
    /// About 4 kB at most: the failing tests' names and first errors, and the end of the output.
    pub excerpt: String,
    /// The first failing test: its full name where there are per-test results, else as the output gives it.
    pub test: Option<String>,
}

impl Failure {
    /// Takes the failing tests from the runner's results, which are surer than its output.
    pub fn name_tests(&mut self, results: &TestResults) {
        // The least name, since tests that run side by side fail in any order.
        let Some(first) = results.failed().min() else { return };
        if self.category == ErrorCategory::TestFailure {
            self.headline = one_line(&format!("{first} failed"), 200);
        }
        if self.test.is_none() {
            let names = listing(results.failed().take(MOST_NAMES), MOST_NAMES);
            self.signature = digest(format!("{} {names}", self.signature));
            self.excerpt = format!("Failing tests: {}\n\n{}", start(&names, NAMES_BYTES), self.excerpt);
        }
        self.test = Some(first);
    }

    /// Leads with the tests that a task broke, where others were failing already.
    pub fn name_broken(&mut self, broken: &[String]) {
        let Some(first) = broken.iter().min() else { return };
        let names = listing(broken, MOST_NAMES);
        self.headline = one_line(&format!("{first} no longer passes"), 200);
        self.signature = digest(format!("{} {names}", self.signature));
        self.excerpt = format!(
            "Passed before the task, and now fail or do not run: {}\n\n{}",
            start(&names, NAMES_BYTES),
            self.excerpt
        );
        self.test = Some(first.clone());
    }
}

/// Reads output of any length in flat memory.
#[derive(Default)]
pub struct Digest {
    tests: Section,
    errors: Section,
    hints: Section,
    first_dependency: Option<String>,
    first_build: Option<String>,
    go_messages: GoMessages,
    sequel: Sequel,
    sequel_left: usize,
    tail: VecDeque<String>,
}

impl Digest {
    pub fn feed(&mut self, line: &str) {
        let line = cleaned(line);
        let line = start(line.trim_end(), LINE_BYTES);
        if line.is_empty() {
            if self.sequel == Sequel::Message {
                self.sequel_left = 0;
            }
            return;
        }
        if self.go_messages.hold(line) {
            return;
        }
        match lines::recognise(line) {
            None | Some((Kind::Hint, ..)) if self.sequel_left > 0 => self.continue_sequel(line),
            None => {}
            Some((kind, sequel, subject)) => {
                self.note(kind, sequel, subject, line);
                self.sequel = sequel;
                self.sequel_left = if sequel == Sequel::Nothing { 0 } else { SEQUEL_LINES };
            }
        }
        let mut slot = if self.tail.len() == TAIL_LINES {
            self.tail.pop_front().unwrap_or_default()
        } else {
            String::new()
        };
        line.clone_into(&mut slot);
        self.tail.push_back(slot);
    }

    fn continue_sequel(&mut self, line: &str) {
        self.sequel_left -= 1;
        self.errors.show(line, ERRORS_BYTES);
        if self.sequel == Sequel::Message {
            self.errors.essence.add(line);
        }
    }

    fn note(&mut self, kind: Kind, sequel: Sequel, subject: &str, line: &str) {
        match kind {
            Kind::Routine => {}
            Kind::Hint => self.hints.add(line, ERRORS_BYTES),
            Kind::Test => {
                // Most runners name a failing test twice.
                if !self.tests.shown.lines().any(|name| name == subject) {
                    self.tests.add(subject, NAMES_BYTES);
                }
                if sequel != Sequel::Nothing {
                    self.errors.show(line, ERRORS_BYTES);
                }
                for message in self.go_messages.take(subject) {
                    self.errors.add(&message, ERRORS_BYTES);
                }
            }
            Kind::Dependency | Kind::Build | Kind::Error => self.errors.add(line, ERRORS_BYTES),
        }
        match kind {
            Kind::Dependency => _ = self.first_dependency.get_or_insert_with(|| subject.to_owned()),
            Kind::Build => _ = self.first_build.get_or_insert_with(|| subject.to_owned()),
            _ => {}
        }
    }

    pub fn finish(self) -> Failure {
        let (category, headline) = self.category_and_headline();
        let excerpt = self.excerpt();
        let test = self.tests.first().map(str::to_owned);
        let signature = if self.tests.essence.is_empty() && self.errors.essence.is_empty() {
            let mut tail = Essence::default();
            for line in &self.tail {
                tail.add(line);
            }
            Essence::signature([self.hints.essence, tail])
        } else {
            Essence::signature([self.tests.essence, self.errors.essence])
        };
        Failure {
            category,
            signature,
            headline: one_line(&headline, 200),
            excerpt,
            test,
        }
    }

    fn category_and_headline(&self) -> (ErrorCategory, String) {
        match (&self.first_dependency, self.tests.first(), &self.first_build) {
            (Some(line), ..) => (ErrorCategory::DependencyError, line.clone()),
            // Tests that ran were built, so a compiler's message among them is their own output.
            (_, Some(name), _) => (ErrorCategory::TestFailure, format!("{name} failed")),
            (.., Some(line)) => (ErrorCategory::BuildError, line.clone()),
            _ => {
                let line = self
                    .errors
                    .first()
                    .or(self.hints.first())
                    .or(self.tail.back().map(String::as_str));
                (
                    ErrorCategory::TestFailure,
                    line.unwrap_or("it printed nothing").to_owned(),
                )
            }
        }
    }

    fn excerpt(&self) -> String {
        let mut excerpt = self.tests.titled("Failing tests");
        let recognised = !self.errors.shown.is_empty();
        let in_tail = |line: &str| self.tail.iter().any(|kept| kept == line);
        let hints_are_in_tail = self.hints.left_out == 0
            && self.hints.shown.lines().all(in_tail)
            && excerpt.len() + self.tail.iter().map(|line| line.len() + 1).sum::<usize>() < EXCERPT_BYTES - 100;
        if recognised {
            excerpt += &self.errors.titled("First errors");
        } else if !hints_are_in_tail {
            excerpt += &self.hints.titled("First errors");
        }
        if !excerpt.is_empty() {
            excerpt += "End of the output:\n";
        }
        let mut room = EXCERPT_BYTES.saturating_sub(excerpt.len());
        let fits = |line: &&String| room.checked_sub(line.len() + 1).map(|left| room = left).is_some();
        let most = if recognised { SHORT_TAIL_LINES } else { TAIL_LINES };
        let kept = self.tail.iter().rev().take(most).take_while(fits).count();
        excerpt.extend(self.tail.range(self.tail.len() - kept..).flat_map(|line| [line, "\n"]));
        excerpt.trim_end().to_owned()
    }
}

/// Lines of one kind: the first few as they were printed, and the essence of them all.
#[derive(Default)]
struct Section {
    shown: String,
    left_out: u64,
    essence: Essence,
}

impl Section {
    fn add(&mut self, line: &str, most_bytes: usize) {
        self.show(line, most_bytes);
        self.essence.add(line);
    }

    fn show(&mut self, line: &str, most_bytes: usize) {
        if self.left_out == 0 && self.shown.len() + line.len() < most_bytes {
            self.shown.extend([line, "\n"]);
        } else {
            self.left_out += 1;
        }
    }

    fn first(&self) -> Option<&str> {
        self.shown.lines().next()
    }

    fn titled(&self, title: &str) -> String {
        match self.left_out {
            _ if self.shown.is_empty() => String::new(),
            0 => format!("{title}:\n{}\n", self.shown),
            more => format!("{title}:\n{}(and {more} more)\n\n", self.shown),
        }
    }
}

/// The line as a terminal would leave it: what follows the last carriage return, without escape codes.
fn cleaned(line: &str) -> Cow<'_, str> {
    let line = line.trim_end();
    let line = memchr::memrchr(b'\r', line.as_bytes()).map_or(line, |at| &line[at + 1..]);
    let line = start(line, LINE_BYTES * 8);
    if line.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t')) {
        line.into()
    } else {
        plain(line).into()
    }
}

fn start(line: &str, most_bytes: usize) -> &str {
    &line[..line.floor_char_boundary(most_bytes)]
}
