//! A round: one piece of work on an open pull request, and the record of it that stays on GitHub.

use serde::{Deserialize, Serialize};

use super::ci_check::CiCheck;
use super::issue::Comment;
use super::pull_request::PullRequest;

const RECORD_START: &str = "<!-- hank:round ";
const RECORD_END: &str = " -->";

#[derive(Clone, Debug, Default)]
pub struct Round {
    pub pull_request: PullRequest,
    /// From 1, over the pull request's life.
    pub number: usize,
    /// What trusted people have said and hank has not answered, oldest first.
    pub remarks: Vec<Remark>,
    /// Their remarks that were answered, and hank's replies, oldest first.
    pub earlier: Vec<Remark>,
    pub failed_checks: Vec<CiCheck>,
    pub has_conflict: bool,
}

/// A review, a comment on the diff, or a comment on the pull request as a whole.
#[derive(Clone, Debug, Default)]
pub struct Remark {
    /// Unique over the three kinds, which GitHub numbers apart.
    pub id: String,
    pub comment: Comment,
    pub location: Option<DiffLocation>,
}

#[derive(Clone, Debug, Default)]
pub struct DiffLocation {
    pub path: String,
    pub line: Option<u64>,
    /// The diff down to that line, as it was when the remark was made.
    pub hunk: String,
}

/// Hidden at the start of hank's reply, so that any machine knows what has been done.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RoundRecord {
    pub round: usize,
    /// The ids of remarks.
    pub answered: Vec<String>,
    /// Whether it worked on a failed check or a conflict.
    pub repair: bool,
    /// The pull request's head before the round.
    pub from: String,
    /// Its head afterwards.
    pub to: String,
    /// It ended with the issue blocked.
    pub blocked: bool,
}

impl Round {
    pub fn is_repair(&self) -> bool {
        self.has_conflict || !self.failed_checks.is_empty()
    }

    /// The record of this round, were it to change nothing at this head.
    pub fn record(&self, head: &str) -> RoundRecord {
        RoundRecord {
            round: self.number,
            answered: self.remarks.iter().map(|remark| remark.id.clone()).collect(),
            repair: self.is_repair(),
            from: head.to_owned(),
            to: head.to_owned(),
            blocked: false,
        }
    }
}

impl RoundRecord {
    /// Only at the very start of a comment: a quotation of hank's reply is no record.
    pub fn read(comment: &str) -> Option<Self> {
        let (json, _) = comment.strip_prefix(RECORD_START)?.split_once(RECORD_END)?;
        serde_json::from_str(json).ok()
    }

    pub fn as_html_comment(&self) -> String {
        format!("{RECORD_START}{}{RECORD_END}", serde_json::json!(self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_is_read_back_from_a_reply_but_not_from_a_quotation() {
        let record = RoundRecord {
            answered: vec!["review-7".into()],
            ..RoundRecord::default()
        };
        let reply = format!("{}\r\nDone --> here", record.as_html_comment());
        assert_eq!(RoundRecord::read(&reply), Some(record));
        assert_eq!(RoundRecord::read(&format!("> {reply}")), None);
    }
}
