//! What verification says of a tree.

use std::sync::Arc;

use crate::engine::record::Baseline;
use crate::model::event::ErrorDetected;
use crate::model::proof::Doubt;
use crate::model::test_results::{TestCounts, TestResults};
use crate::model::text::one_line;
use crate::policy::blame::{Standing, SuiteResult};
use crate::policy::failure::Failure;

/// One command's word on one tree.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    pub failure: Option<FailedCheck>,
    pub tests: Option<Arc<TestResults>>,
    pub timed_out: bool,
    /// It failed twice.
    pub confirmed: bool,
    /// It was reached for `hank check`, and no loop has been judged by it yet.
    pub is_unjudged: bool,
    /// `None` until they have been looked for.
    pub doubts: Option<TestDoubts>,
}

/// The doubts about a tree's tests, and what the tree was compared with.
#[derive(Clone, Debug)]
pub struct TestDoubts {
    pub base: Option<String>,
    pub users_tree: Option<String>,
    pub doubts: Vec<Doubt>,
}

#[derive(Clone, Debug)]
pub struct FailedCheck {
    pub command: String,
    pub failure: Failure,
    pub log: String,
}

/// A tree held against its base.
pub struct Assessment {
    pub(super) standing: Standing,
    /// `None` if there is no verify command.
    pub command: Option<String>,
    pub result: SuiteResult,
    /// `None` if it passes. It may be a failure that the base had too.
    pub failure: Option<FailedCheck>,
}

/// Shows that verification has nothing against a tree. Only this module can make one, and closing a task or completing
/// a run takes one.
pub struct Passed {
    standing: Standing,
    command: Option<String>,
    tests: Option<TestCounts>,
}

impl Assessment {
    pub fn standing(&self) -> Standing {
        self.standing
    }

    /// `None` without a verify command.
    pub fn verified(&self) -> Option<bool> {
        self.command.as_ref().map(|_| self.standing == Standing::Passes)
    }

    /// Enough for a task to close: it broke nothing.
    pub fn broke_nothing(&self) -> Option<Passed> {
        (self.standing != Standing::Broken).then(|| self.token())
    }

    /// Enough to move the user's branch, or to complete a run. The tree is then fit to be a base.
    pub fn into_pass(self) -> Result<(Passed, Baseline), Box<FailedCheck>> {
        if let Some(failed) = self.failure {
            return Err(Box::new(failed));
        }
        let passed = self.token();
        let Self { command, result, .. } = self;
        Ok((passed, Baseline { command, result }))
    }

    fn token(&self) -> Passed {
        Passed {
            standing: self.standing,
            command: self.command.clone(),
            tests: self.result.tests.as_ref().map(|tests| tests.counts()),
        }
    }
}

impl Passed {
    pub fn command(&self) -> Option<&str> {
        self.command.as_deref()
    }

    pub fn tests(&self) -> Option<TestCounts> {
        self.tests
    }

    /// Whether the suite still fails, as it did at the base.
    pub fn suite_fails(&self) -> bool {
        self.standing != Standing::Passes
    }

    /// Whether any test speaks for the tree.
    pub fn is_tested(&self) -> bool {
        self.command.is_some() && self.standing != Standing::CannotTell
    }
}

impl FailedCheck {
    /// For the next prompt.
    pub fn note(&self) -> String {
        format!("## Verification failed\n\n{}. Fix the cause first.", self.describe())
    }

    pub fn describe(&self) -> String {
        let Self { command, failure, log } = self;
        let excerpt = failure.excerpt.replace('\n', "\n    ");
        format!(
            "`{command}`: {}\n\n    {excerpt}\n\nIts whole output is in {log}",
            failure.headline
        )
    }

    pub fn event(&self, loop_number: u32) -> ErrorDetected {
        ErrorDetected {
            category: self.failure.category.to_string(),
            signature: self.failure.signature.clone(),
            message: one_line(&self.failure.headline, 300),
            number: loop_number,
            test: self.failure.test.clone().unwrap_or_default(),
        }
    }
}
