//! Runs the verify command, reads each test's result, and digests the output if it fails.

mod junit;
mod listeners;
mod names;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::model::error_category::ErrorCategory;
use crate::model::test_results::TestResults;
use crate::model::text::elapsed;
use crate::policy::doubts::Verification;
use crate::policy::failure::{Digest, Failure, signature};
use crate::policy::test_output::TestOutput;
use crate::system::process::stop::Stop;
use crate::system::process::{TimeLimit, supervise};
pub use junit::Reports;
use listeners::{Listeners, set_default};
pub use listeners::{ONLY_FILES, ONLY_FUNCTIONS};
pub use names::Names;

/// Holds the command line that is being run, so that `hank check` does not run a command that runs it.
pub const VERIFYING: &str = "HANK_VERIFYING";
/// A longer line is read in pieces.
const LONGEST_LINE: u64 = 16 * 1024;

pub struct Suite<'a> {
    /// From [`shell`](crate::system::process::shell), writing to `log`. It must be able to write in the temporary
    /// folder.
    pub command: Command,
    /// Open for reading too.
    pub log: &'a File,
    pub root: &'a Path,
    /// `VERIFY_REPORT`.
    pub report: Option<&'a str>,
    pub timeout: Duration,
    pub stop: &'a Stop,
}

pub struct SuiteRun {
    /// `None` is a pass. A test that is reported as failing is a failure whatever the exit code.
    pub failure: Option<Failure>,
    pub timed_out: bool,
    /// `None` if no runner that hank knows reported a test.
    pub tests: Option<TestResults>,
}

impl SuiteRun {
    pub fn verification(&self) -> Verification<'_> {
        Verification {
            passed: self.failure.is_none(),
            tests: self.tests.as_ref(),
        }
    }
}

pub fn run(mut suite: Suite) -> Result<SuiteRun> {
    set_default(&mut suite.command, "CI", "true");
    let listeners = Listeners::attach(&mut suite.command).context("cannot prepare to read the tests' results")?;
    let reports = suite.report.map(|setting| Reports::before_run(suite.root, setting));
    let mut limit = TimeLimit::new(suite.timeout, Some(suite.stop));
    let status = supervise(suite.command, &[], &mut limit).context("cannot run the verify command")?;
    suite.stop.check()?;

    let tests = read_results(suite.log, &listeners, reports, &Names::new(suite.root))?;
    let mut failure = None;
    if limit.expired {
        failure = Some(timed_out(digest(suite.log)?, suite.timeout));
    } else if !status.success() || tests.counts().failed > 0 {
        let mut found = digest(suite.log)?;
        if found.excerpt.trim().is_empty() {
            found.headline = format!("the verify command printed nothing and ended with {status}");
        }
        found.name_tests(&tests);
        if status.success() {
            found.headline += ", although the command exited with 0";
        }
        failure = Some(found);
    }
    Ok(SuiteRun {
        failure,
        timed_out: limit.expired,
        tests: (!tests.is_empty()).then_some(tests),
    })
}

fn timed_out(output: Failure, timeout: Duration) -> Failure {
    let limit = elapsed(timeout.as_millis() as u64);
    let headline = format!("the verify command was still running after {limit} (VERIFY_TIMEOUT_MINUTES)");
    Failure {
        category: ErrorCategory::TestFailure,
        signature: signature(&headline),
        headline,
        test: None,
        excerpt: output.excerpt,
    }
}

fn read_results(log: &File, listeners: &Listeners, reports: Option<Reports>, names: &Names) -> io::Result<TestResults> {
    let heard = listeners.heard(names);
    let mut output = TestOutput::ignoring(heard.runners);
    for_each_line(log, |line| output.feed(line))?;
    let mut results = heard.results;
    results.append(output.finish());
    if let Some(reports) = reports {
        let reported = reports.read(names);
        // The same totals are the same tests, from a runner that hank reads anyway.
        if reported.counts() != results.counts() {
            results.append(reported);
        }
    }
    Ok(results)
}

pub fn digest(log: &File) -> io::Result<Failure> {
    let mut digest = Digest::default();
    for_each_line(log, |line| digest.feed(line))?;
    Ok(digest.finish())
}

fn for_each_line(mut log: &File, mut take: impl FnMut(&str)) -> io::Result<()> {
    // Something that the command left behind may still be writing.
    let length = log.metadata()?.len();
    log.rewind()?;
    let mut reader = BufReader::new(log.take(length));
    let mut line = Vec::new();
    while reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 {
        take(String::from_utf8_lossy(&line).trim_end());
        line.clear();
    }
    Ok(())
}
