//! Writes out an issue, and the comments of trusted people, for the agent.

use anyhow::Result;

use super::posts::MARKER_START;
use super::queue::{Listing, Queue};
use crate::model::issue::Issue;
use crate::model::text::{count, plain, without_file_mentions};

/// The most bytes of comments for one issue. The latest are kept.
const ROOM_FOR_COMMENTS: usize = 200_000;
/// Bounds on a description of the whole queue: the issues whose comments are fetched, and bytes.
const MOST_IN_FULL: usize = 20;
const ROOM_FOR_QUEUE: usize = 200_000;

impl Queue {
    /// The text is that of the listing, which is what was vetted.
    pub(super) fn describe(&mut self, issue: &Issue) -> Result<String> {
        let mut parts = vec![describe_alone(issue)];
        if let Some(reason) = &self.saved.issue(issue.number).blocked_for {
            parts.push(for_prompt(&format!(
                "An earlier attempt set this issue aside, saying: {reason}"
            )));
        }
        parts.extend(latest_that_fit(self.trusted_comments(issue)?, ROOM_FOR_COMMENTS));
        Ok(parts.join("\n\n"))
    }

    pub(super) fn describe_all(&mut self, listing: &Listing) -> Result<String> {
        if listing.ready.is_empty() {
            return Ok("No GitHub issue is ready.".to_owned());
        }
        let mut text = String::from("The tasks are these GitHub issues, in order.");
        let mut left_out = listing.unchecked;
        for (place, issue) in listing.ready.iter().enumerate() {
            if text.len() > ROOM_FOR_QUEUE {
                left_out += listing.ready.len() - place;
                break;
            }
            let description = if place < MOST_IN_FULL {
                self.describe(issue)?
            } else {
                describe_alone(issue)
            };
            text += &format!("\n\n{description}");
        }
        if left_out > 0 {
            text += &format!("\n\n(And {}.)", count(left_out, "more issue"));
        }
        Ok(text)
    }

    fn trusted_comments(&mut self, issue: &Issue) -> Result<Vec<String>> {
        if issue.comments == 0 {
            return Ok(Vec::new());
        }
        let mut texts = Vec::new();
        for comment in self.github.attempt(|client| client.comments(issue.number))? {
            let body = comment.text();
            if !body.starts_with(MARKER_START) && self.vetting.trusts(&mut self.github, &comment.author)? {
                let login = comment.author.login().unwrap_or_default();
                texts.push(for_prompt(&format!("Comment by {login}:\n{body}")));
            }
        }
        Ok(texts)
    }
}

/// Without its comments, and so without a request.
fn describe_alone(issue: &Issue) -> String {
    let body = issue.body.as_deref().filter(|body| !body.trim().is_empty());
    let body = body.unwrap_or("(It has no description.)").trim_end();
    for_prompt(&format!(
        "GitHub issue #{}: {}\n\n{body}",
        issue.number,
        issue.headline()
    ))
}

/// Text from GitHub that can neither drive a terminal nor pull a file into the prompt.
pub fn for_prompt(text: &str) -> String {
    without_file_mentions(&plain(text))
}

/// The last of the comments, within `room` bytes, after a note of how many are left out.
pub fn latest_that_fit(mut comments: Vec<String>, room: usize) -> Vec<String> {
    let mut size: usize = comments.iter().map(String::len).sum();
    let mut left_out = 0;
    while size > room {
        size -= comments[left_out].len();
        left_out += 1;
    }
    if left_out > 0 {
        let note = format!("({} left out for length.)", count(left_out, "earlier comment"));
        comments.splice(..left_out, [note]);
    }
    comments
}
