//! Decodes one line of the CLI's `stream-json` output.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::text::pattern;

/// JavaScript can write half of a surrogate pair, which no Rust string can hold.
static SURROGATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}"));

/// Just enough of a line to tell whether the rest matters. Tool results, which are most of the bytes, do not.
#[derive(Deserialize)]
pub struct Head {
    #[serde(rename = "type")]
    kind: String,
}

impl Head {
    pub fn matters(&self) -> bool {
        matches!(self.kind.as_str(), "assistant" | "result" | "system" | "rate_limit_event")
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
    serde_json::from_str(&line).or_else(|_| serde_json::from_str(&SURROGATE.replace_all(&line, "?"))).ok()
}

/// The argument that best says what a tool call does.
pub fn main_argument(input: &Value) -> String {
    let named = ["command", "file_path", "pattern", "description", "url", "query", "skill", "path"];
    match named.into_iter().find_map(|name| input[name].as_str()) {
        Some(argument) => argument.to_owned(),
        None if input.as_object().is_some_and(|fields| !fields.is_empty()) => input.to_string(),
        None => String::new(),
    }
}
