//! Decodes one line of the CLI's `stream-json` output.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::model::cost::{Tokens, tidy};
use crate::model::spend::Spend;
use crate::model::text::pattern;

/// JavaScript can write half of a surrogate pair, which no Rust string can hold.
static SURROGATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}"));

/// At least this many bytes are kept from each end of a string.
const STRING_PIECE: usize = 128 * 1024;
/// The bytes after the backslash in the longest escape.
const UNICODE_ESCAPE: usize = "u0000".len();

/// Just enough of a line to tell whether the rest matters. Tool results, which are most of the bytes, do not.
#[derive(Deserialize)]
pub struct Head {
    #[serde(rename = "type")]
    kind: String,
}

impl Head {
    pub fn matters(&self) -> bool {
        matches!(
            self.kind.as_str(),
            "assistant" | "result" | "system" | "rate_limit_event"
        )
    }
}

/// `None` for junk, a cut line, or an event that does not matter. Events stay untyped, so that one field whose type
/// has drifted cannot cost the others.
pub fn decode(line: &[u8]) -> Option<Value> {
    if line.starts_with(br#"{"type":"user""#) {
        return None;
    }
    let line = String::from_utf8_lossy(line);
    serde_json::from_str::<Head>(&line).ok().filter(Head::matters)?;
    serde_json::from_str(&line)
        .or_else(|_| serde_json::from_str(&SURROGATE.replace_all(&line, "?")))
        .ok()
}

/// A line of JSON without the middle of each very long string. A status block is at one end of its text or the other.
pub fn abridged(line: impl Iterator<Item = u8>) -> Vec<u8> {
    let mut kept = Vec::new();
    // Where each piece of the open string starts, never inside an escape. Empty between strings.
    let mut pieces: Vec<usize> = Vec::new();
    let mut escape_ends_in = 0;
    for byte in line {
        kept.push(byte);
        match (escape_ends_in, byte) {
            (0, b'"') if pieces.is_empty() => pieces.push(kept.len()),
            (0, b'"') => pieces.clear(),
            (0, b'\\') => escape_ends_in = UNICODE_ESCAPE,
            (0, _) => {}
            (UNICODE_ESCAPE, b'u') | (..UNICODE_ESCAPE, _) => escape_ends_in -= 1,
            _ => escape_ends_in = 0,
        }
        if escape_ends_in == 0 && pieces.last().is_some_and(|start| kept.len() - start >= STRING_PIECE) {
            if let [_, second, third] = pieces[..] {
                kept.drain(second..third);
                pieces.pop();
            }
            pieces.push(kept.len());
        }
    }
    kept
}

/// The argument that best says what a tool call does.
pub fn main_argument(input: &Value) -> String {
    let named = [
        "command",
        "file_path",
        "pattern",
        "description",
        "url",
        "query",
        "skill",
        "path",
    ];
    match named.into_iter().find_map(|name| input[name].as_str()) {
        Some(argument) => argument.to_owned(),
        None if input.as_object().is_some_and(|fields| !fields.is_empty()) => input.to_string(),
        None => String::new(),
    }
}

/// Adds an object shaped like a result's `modelUsage`.
pub fn add_usage(spend: &mut Spend, model_usage: &Value) {
    for (model, usage) in model_usage.as_object().into_iter().flatten() {
        let count = |name: &str| usage[name].as_u64().unwrap_or_default();
        let cost = usage["costUSD"].as_f64().unwrap_or_default().max(0.0);
        spend.cost_usd = tidy(spend.cost_usd + cost);
        let of_model = spend.by_model.entry(model.clone()).or_default();
        *of_model = tidy(*of_model + cost);
        spend.tokens = spend.tokens.plus(Tokens {
            input_tokens: count("inputTokens"),
            output_tokens: count("outputTokens"),
            cache_creation_input_tokens: count("cacheCreationInputTokens"),
            cache_read_input_tokens: count("cacheReadInputTokens"),
        });
    }
}

/// A result's totals, which run on over every call of its session.
pub fn running_total(result: &Value) -> Option<Spend> {
    let mut total = Spend::default();
    add_usage(&mut total, &result["modelUsage"]);
    total.cost_usd = tidy(result["total_cost_usd"].as_f64().filter(|cost| *cost >= 0.0)?);
    Some(total)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_very_long_string_keeps_both_ends_whatever_it_is_made_of() {
        for filler in ["a", "\\", "\"", "\u{1}", "é\n\u{1}\\u"] {
            let text = format!("first{}last", filler.repeat(5 * STRING_PIECE));
            let line = serde_json::json!({"type": "result", "result": text, "after": "short"}).to_string();
            let line = abridged(line.bytes());
            let event = decode(&line).unwrap();
            let text = event["result"].as_str().unwrap();
            assert!(
                line.len() < 4 * STRING_PIECE && text.starts_with("first") && text.ends_with("last"),
                "{filler}"
            );
            assert_eq!(event["after"], "short");
        }
    }
}
