//! One row of the cost log as it is read, borrowing its text from the line.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::row::{Row, Text};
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

impl<'a> Call<'a> {
    /// `None` for a damaged line. The cost of a row of bash Hank's is its figure as written, perhaps a running total.
    pub(super) fn parse(line: &'a [u8]) -> Option<Self> {
        let row = Row::parse(std::str::from_utf8(super::trimmed(line)).ok()?)?;
        let text = |text: Option<Text<'a>>| text.map(|text| text.0).unwrap_or_default();
        let estimated = matches!(row.cost_usd, None | Some(Some(0.0))) && text(row.session_id).is_empty();
        let cost_usd = if estimated {
            row.total_cost_usd
        } else {
            row.cost_usd.unwrap_or(row.total_cost_usd)
        };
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
            issue_number: text(row.issue_number),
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
