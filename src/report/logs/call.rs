//! One row of the cost log as it is read, borrowing its text from the line.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::model::cost::{Purpose, Tokens};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Call<'a> {
    pub timestamp: Timestamp,
    #[serde(rename = "loop")]
    pub loop_number: u32,
    /// This call's own cost. `None` when it is not known.
    pub cost_usd: Option<f64>,
    /// Bash Hank wrote the row, so whether its figure is a running total had to be inferred.
    pub estimated: bool,
    pub duration_ms: u64,
    #[serde(flatten)]
    pub tokens: Tokens,
    /// Empty in bash Hank's rows; see [`Runs::id_of`](crate::report::runs::Runs::id_of).
    pub run_id: Cow<'a, str>,
    pub issue_number: Cow<'a, str>,
    pub model: Cow<'a, str>,
    pub task: Cow<'a, str>,
    pub purpose: Purpose,
    /// Dollars by model, when the call used more than one.
    pub models: BTreeMap<String, f64>,
}

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct Row<'a> {
    timestamp: Timestamp,
    #[serde(rename = "loop")]
    loop_number: Option<u32>,
    #[serde(default, deserialize_with = "present")]
    cost_usd: Option<Option<f64>>,
    total_cost_usd: Option<f64>,
    duration_ms: Option<u64>,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    #[serde(borrow)]
    session_id: Option<Text<'a>>,
    /// A string, or a number in a row that was written by hand.
    issue_number: Option<&'a RawValue>,
    model: Option<Text<'a>>,
    run_id: Option<Text<'a>>,
    task: Option<Text<'a>>,
    #[serde(default)]
    purpose: Purpose,
    #[serde(default)]
    models: BTreeMap<String, f64>,
}

/// Tells `null` from a missing field.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<f64>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

impl<'a> Call<'a> {
    /// `None` for a damaged line. The cost of a row of bash Hank's is its figure as written, perhaps a running total.
    pub(super) fn parse(line: &'a [u8]) -> Option<Self> {
        let row: Row = serde_json::from_str(std::str::from_utf8(super::trimmed(line)).ok()?).ok()?;
        let text = |text: Option<Text<'a>>| text.map(|text| text.0).unwrap_or_default();
        let estimated = matches!(row.cost_usd, None | Some(Some(0.0))) && text(row.session_id).is_empty();
        let cost_usd = if estimated { row.total_cost_usd } else { row.cost_usd.unwrap_or(row.total_cost_usd) };
        cost_usd.is_none_or(|cost| cost >= 0.0).then(|| Self {
            timestamp: row.timestamp,
            loop_number: row.loop_number.unwrap_or_default(),
            cost_usd,
            estimated,
            duration_ms: row.duration_ms.unwrap_or_default(),
            tokens: Tokens {
                input_tokens: row.input_tokens.unwrap_or_default(),
                output_tokens: row.output_tokens.unwrap_or_default(),
                cache_creation_input_tokens: row.cache_creation_input_tokens.unwrap_or_default(),
                cache_read_input_tokens: row.cache_read_input_tokens.unwrap_or_default(),
            },
            run_id: text(row.run_id),
            issue_number: row.issue_number.map_or("", |raw| raw.get().trim_matches('"')).into(),
            model: text(row.model),
            task: text(row.task),
            purpose: row.purpose,
            models: row.models,
        })
    }

    pub fn into_owned(self) -> Call<'static> {
        let own = |text: Cow<str>| Cow::Owned(text.into_owned());
        Call {
            run_id: own(self.run_id),
            issue_number: own(self.issue_number),
            model: own(self.model),
            task: own(self.task),
            ..self
        }
    }
}
