//! Writes out an issue, and the comments of trusted people, for the agent.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::posts::MARKER;
use super::queue::Queue;
use crate::model::issue::Issue;
use crate::model::text::{count, pattern, plain, without_file_mentions};

/// The most bytes of comments for one issue. The latest are kept.
const ROOM_FOR_COMMENTS: usize = 200_000;

/// What GitHub does not show, so that whoever approved the issue cannot have read it.
static UNSEEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?(?:-->|\z)|[\x{E0000}-\x{E007F}]"));

impl Queue {
    /// The text is that of the listing, which is what was vetted.
    pub fn describe(&mut self, issue: &Issue) -> Result<String> {
        let mut parts = vec![self.describe_alone(issue)];
        if let Some(reason) = &self.ledger.entry(issue.number).blocked_for {
            parts.push(without_file_mentions(&format!(
                "An earlier attempt set this issue aside, saying: {reason}"
            )));
        }
        let comments = self.trusted_comments(issue)?;
        let mut room = ROOM_FOR_COMMENTS;
        let fits = |comment: &&String| room.checked_sub(comment.len()).inspect(|&left| room = left).is_some();
        let left_out = comments.len() - comments.iter().rev().take_while(fits).count();
        if left_out > 0 {
            parts.push(format!("({} left out for length.)", count(left_out, "earlier comment")));
        }
        parts.extend(comments.into_iter().skip(left_out));
        Ok(parts.join("\n\n"))
    }

    /// Without its comments, and so without a request.
    pub fn describe_alone(&self, issue: &Issue) -> String {
        let mut text = format!("GitHub issue #{}: {}\n\n", issue.number, issue.headline());
        text += issue
            .body
            .as_deref()
            .filter(|body| !body.trim().is_empty())
            .unwrap_or("(It has no description.)");
        if !self.vetting.is_known_to_trust(&issue.author) {
            text = UNSEEN.replace_all(&text, "").into_owned();
        }
        without_file_mentions(plain(&text).trim_end())
    }

    fn trusted_comments(&mut self, issue: &Issue) -> Result<Vec<String>> {
        if issue.comments == 0 {
            return Ok(Vec::new());
        }
        let mut texts = Vec::new();
        for comment in self.github.attempt(|client| client.comments(issue.number))? {
            let body = comment.body.as_deref().unwrap_or_default();
            if !body.starts_with(MARKER) && self.vetting.trusts(&mut self.github, &comment.author)? {
                let text = format!(
                    "Comment by {}:\n{}",
                    comment.author.login().unwrap_or_default(),
                    body.trim_end()
                );
                texts.push(without_file_mentions(&plain(&text)));
            }
        }
        Ok(texts)
    }
}
