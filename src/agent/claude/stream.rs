//! Decodes one line of the CLI's `stream-json` output.

use std::io::Read;

use serde::Deserialize;
use serde_json::Value;

use crate::agent::json_lines;
use crate::model::cost::{Tokens, tidy};
use crate::model::spend::Spend;

/// Just enough of a line to tell whether the rest matters. Tool results, which are most of the bytes, do not.
#[derive(Deserialize)]
struct Head {
    #[serde(rename = "type")]
    kind: String,
}

impl Head {
    fn matters(&self) -> bool {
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
    json_lines::parse(&line)
}

/// Whether a line that is too long to hold is worth reading.
pub fn matters(line: &mut dyn Read) -> bool {
    serde_json::from_reader(std::io::BufReader::new(line)).is_ok_and(|head: Head| head.matters())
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
