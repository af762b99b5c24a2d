//! A push that was refused for good.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::text::{one_line, pattern, plain};
use crate::policy::failure::signature;
use crate::policy::push_failure::{RefusedBy, servers_words};

/// How many of the last lines of a hook's output are shown.
const LINES_SHOWN: usize = 20;
/// A mention of an issue's branch, with the commit that was to go there.
static ISSUE_BRANCH: LazyLock<Regex> = LazyLock::new(|| pattern(r"\S*hank/issue-\S*"));

#[derive(Debug)]
pub struct Refusal {
    pub by: RefusedBy,
    /// All that git, the hook and the server printed.
    pub output: String,
}

impl Refusal {
    /// For anyone to read. A hook's output may be private, as a verify command's may.
    pub fn public_reason(&self) -> String {
        match self.by {
            RefusedBy::PrePushHook => "The pre-push hook refused the push. Its output is in hank's log.".to_owned(),
            _ => format!(
                "`origin` refused the push: {}",
                one_line(&servers_words(&self.output), 1200)
            ),
        }
    }

    /// Whether it may have been refused for holding a secret.
    pub fn may_guard_a_secret(&self) -> bool {
        matches!(self.by, RefusedBy::PrePushHook | RefusedBy::SecretScanning)
    }

    /// `previous` is the refusal of the issue before, if that was refused too.
    pub fn holds_for_every_issue(&self, previous: Option<&Self>) -> bool {
        match self.by {
            RefusedBy::RuleForAll => true,
            RefusedBy::RuleForContent | RefusedBy::SecretScanning => false,
            RefusedBy::PrePushHook | RefusedBy::OtherRule => {
                previous.is_some_and(|previous| previous.signature() == self.signature())
            }
        }
    }

    fn signature(&self) -> String {
        signature(&ISSUE_BRANCH.replace_all(&self.output, ""))
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.by != RefusedBy::PrePushHook {
            return formatter.write_str(&self.public_reason());
        }
        let output = plain(&self.output);
        let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
        formatter.write_str("The pre-push hook refused the push:")?;
        for line in &lines[lines.len().saturating_sub(LINES_SHOWN)..] {
            write!(formatter, "\n  {}", one_line(line, 200))?;
        }
        Ok(())
    }
}

impl std::error::Error for Refusal {}
