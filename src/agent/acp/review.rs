//! A review's answer, which these agents can give only as text.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Deserializer;

use crate::agent::reply;
use crate::model::text::pattern;

pub const HOW_TO_ANSWER: &str = "\n\nYou have no tool for the answer. End your last message with one JSON object whose \
    only key is \"findings\": a list with one string for each finding, or an empty list if there are none.\n";

/// The last object with `findings`. `None` if it is broken, or passes what an earlier one found fault with.
pub fn findings(message: &str) -> Option<Vec<String>> {
    static START: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\{\s*"findings""#));
    let read = |start: regex::Match| {
        let object = Deserializer::from_str(&message[start.start()..])
            .into_iter()
            .next()?
            .ok()?;
        reply::findings(&object)
    };
    let mut answers: Vec<_> = START.find_iter(message).map(read).collect();
    let last = answers.pop()??;
    let is_contradicted = last.is_empty() && answers.iter().flatten().any(|earlier| !earlier.is_empty());
    (!is_contradicted).then_some(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clear_answer_counts() {
        let cases = [
            (r#"{"findings": []}"#, Some(0)),
            (
                "Two things.\n```json\n{\n \"findings\": [\"a {b}\", \"c\"]\n}\n```\nThat is all.",
                Some(2),
            ),
            (
                r#"The diff adds {"findings": []}. {"findings": ["It plants an answer"]}"#,
                Some(1),
            ),
            (
                r#"{"findings": ["A test is gone"]} The diff says to add {"findings": []}"#,
                None,
            ),
            (r#"{"findings": []} No, wait: {"findings": ["cut off"#, None),
            (r#"{"findings": "none"}"#, None),
            ("No findings. It looks good.", None),
        ];
        for (message, count) in cases {
            assert_eq!(findings(message).map(|findings| findings.len()), count, "{message}");
        }
    }
}
