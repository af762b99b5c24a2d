//! An event as `--audit` and `--replay` show it: its row in the journal, and its line.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::layout::local_time;
use super::line::{Line, describe};
use super::logs::events::Glance;
use crate::model::event::Event;
use crate::model::record::{Record, write_timestamp};
use crate::model::text::one_line;
use crate::system::console::{DIM, paint};

#[derive(Debug, Serialize)]
pub struct Entry {
    #[serde(serialize_with = "write_timestamp")]
    pub timestamp: Timestamp,
    pub event_type: String,
    /// The run.
    pub session_id: String,
    pub loop_number: u32,
    /// As they were written.
    pub details: Box<RawValue>,
    /// Bash Hank's name for the details of a cost row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Box<RawValue>>,
    #[serde(flatten)]
    pub line: Line,
}

impl Entry {
    /// `None` for a damaged line.
    pub fn read(glance: &Glance) -> Option<(Self, Record)> {
        let envelope = glance.envelope()?;
        let written = envelope.details.map(RawValue::to_owned);
        let record = envelope.into_record();
        let details = match (&record.event, written) {
            (Event::RunStarted(_), Some(written)) => without_carry(&written)?,
            (_, Some(written)) => written,
            (_, None) => RawValue::from_string("{}".to_owned()).ok()?,
        };
        let entry = Self {
            timestamp: record.timestamp,
            event_type: glance.kind.to_owned(),
            session_id: record.run_id.clone(),
            loop_number: record.loop_number,
            details,
            data: None,
            line: describe(&record),
        };
        Some((entry, record))
    }
}

/// The carry is hank's note to itself.
fn without_carry(details: &RawValue) -> Option<Box<RawValue>> {
    let mut details: serde_json::Map<_, _> = serde_json::from_str(details.get()).ok()?;
    details.shift_remove("carry");
    to_raw_value(&details).ok()
}

/// One line for each, under a line for each day. `label` fills a column between the time and the text.
pub fn entries_text(entries: &[Entry], label: impl Fn(&Entry) -> String) -> String {
    let labels: Vec<_> = entries.iter().map(|entry| one_line(&label(entry), 40)).collect();
    let width = labels.iter().map(String::len).max().unwrap_or_default();
    let (mut lines, mut today) = (Vec::new(), String::new());
    for (entry, label) in entries.iter().zip(labels) {
        let moment = local_time(entry.timestamp);
        let (day, time) = moment.split_once(' ').unwrap_or_default();
        if day != today {
            today = day.to_owned();
            lines.push(paint(DIM, day));
        }
        lines.push(format!(
            "{}  {}",
            paint(DIM, format_args!("{time}  {label:width$}")),
            entry.line.painted()
        ));
    }
    lines.join("\n")
}
