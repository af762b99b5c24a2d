//! Writes out a round for the agent: what was asked, what failed, and what must be merged.

use anyhow::Result;

use super::board::RoundInHand;
use super::branches::Taken;
use super::brief::{for_prompt, latest_that_fit};
use super::queue::{Queue, without_unseen};
use crate::model::ci_check::{CiCheck, CiKind, log_excerpt};
use crate::model::round::{Remark, RoundRecord};
use crate::model::text::{clip, count, listing, one_line};
use crate::system::process::stop::Stopped;
use crate::system::secrets;

/// In characters, and then in bytes for all that was said before this round.
const LONGEST_REMARK: usize = 8000;
const LONGEST_CHECK_OUTPUT: usize = 4000;
const LONGEST_LINE: usize = 400;
const ROOM_FOR_EARLIER: usize = 20_000;
/// One mistake often fails every job of a matrix alike.
const MOST_CHECKS_IN_FULL: usize = 5;
const HUNK_LINES: usize = 8;

impl Queue {
    pub(super) fn describe_round(&mut self, in_hand: &RoundInHand, taken: &Taken) -> Result<String> {
        let round = &in_hand.round;
        let pull_request = &round.pull_request;
        let mut parts = vec![format!(
            "Round {} on pull request #{}, which is for issue #{}.",
            round.number, pull_request.number, taken.branch.issue
        )];
        if let Some(commit) = &in_hand.to_merge {
            parts.push(format!(
                "## A conflict to resolve\n\nThe branch conflicts with its base, {}. Run `git merge {commit}`, keep what \
                 both sides meant, and commit the merge.",
                pull_request.base.branch
            ));
        }
        if !round.remarks.is_empty() {
            parts.push("## Reviews and comments to answer".to_owned());
            parts.extend(round.remarks.iter().map(describe_remark));
        }
        if !round.failed_checks.is_empty() {
            parts.push("## Checks that fail on this branch, and not on its base".to_owned());
            parts.extend(self.describe_checks(&round.failed_checks)?);
        }
        if let Some(branch) = &taken.kept_apart {
            parts.push(format!(
                "## An earlier attempt\n\nThe local branch {branch} has work from before someone last pushed to the pull \
                 request. Cherry-pick whatever of it is still needed; do not merge it."
            ));
        }
        if !round.earlier.is_empty() {
            parts.push("## Already answered, for context".to_owned());
            parts.extend(latest_that_fit(
                round.earlier.iter().map(describe_remark).collect(),
                ROOM_FOR_EARLIER,
            ));
        }
        if let Some(issue) = &in_hand.issue {
            parts.push(format!("## The issue, for context\n\n{}", self.describe(issue)?));
        }
        Ok(for_prompt(&parts.join("\n\n")))
    }

    fn describe_checks(&mut self, checks: &[CiCheck]) -> Result<Vec<String>> {
        let mut parts = Vec::new();
        for check in checks.iter().take(MOST_CHECKS_IN_FULL) {
            let mut lines = vec![clip(&without_unseen(&check.output), LONGEST_CHECK_OUTPUT)];
            lines.extend(self.details_of(check)?.iter().map(|line| clip(line, LONGEST_LINE)));
            let output = lines.join("\n");
            let name = one_line(&check.name, 100);
            parts.push(match output.trim() {
                "" => format!("Check \"{name}\" failed, and its output cannot be read from here."),
                output => format!(
                    "Check \"{name}\" failed, and printed:\n{}",
                    quoted(&secrets::hide(output))
                ),
            });
        }
        if let Some(others) = checks.get(MOST_CHECKS_IN_FULL..).filter(|others| !others.is_empty()) {
            let names = listing(others.iter().map(|check| &check.name), 20);
            parts.push(format!("{} failed: {names}.", count(others.len(), "more check")));
        }
        Ok(parts)
    }

    /// The places that a check points at and the end of its log, as far as they can be had.
    fn details_of(&mut self, check: &CiCheck) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        if check.kind != CiKind::Status {
            for note in or_nothing(self.github.attempt(|client| client.annotations(check.id)))? {
                let message = one_line(&note.message.unwrap_or_default(), LONGEST_LINE);
                lines.push(format!("{}:{}: {message}", note.path, note.start_line));
            }
        }
        if check.kind == CiKind::Job {
            let log = or_nothing(self.github.attempt(|client| client.job_log(check.id)))?;
            lines.extend(log_excerpt(&log).into_iter().map(str::to_owned));
        }
        Ok(lines)
    }
}

fn or_nothing<T: Default>(read: Result<T>) -> Result<T> {
    match read {
        Err(error) if error.is::<Stopped>() => Err(error),
        read => Ok(read.unwrap_or_default()),
    }
}

fn describe_remark(remark: &Remark) -> String {
    let text = remark.comment.text();
    if RoundRecord::read(text).is_some() {
        return format!("hank replied:\n{}", quoted(without_unseen(text).trim()));
    }
    let login = remark.comment.author.login().unwrap_or_default();
    let text = clip(text, LONGEST_REMARK);
    let Some(location) = &remark.location else {
        return format!("{login} wrote:\n{text}");
    };
    let place = match location.line {
        Some(line) => format!("{}:{line}", location.path),
        None => location.path.clone(),
    };
    let hunk: Vec<_> = location.hunk.lines().map(|line| clip(line, LONGEST_LINE)).collect();
    let code = quoted(&hunk[hunk.len().saturating_sub(HUNK_LINES)..].join("\n"));
    format!("On {place}, where the diff then read:\n{code}\n{login} wrote:\n{text}")
}

/// Every line is marked, so that none of it can pass for hank's or a reviewer's words.
fn quoted(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(|line| format!("| {line}")).collect();
    lines.join("\n")
}
