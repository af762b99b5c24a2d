//! An event as `--audit` and `--replay` show it: its row in the journal, and its line.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::layout::local_time;
use super::line::{Line, describe, link};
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
    #[serde(skip)]
    pub worker: Option<u32>,
    /// Empty unless the event starts or ends a loop on an issue.
    #[serde(skip)]
    pub issue_number: String,
    #[serde(skip)]
    pub url: Option<String>,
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
            worker: record.worker(),
            issue_number: match &record.event {
                Event::LoopStarted(start) => start.issue_number.clone(),
                Event::LoopCompleted(done) => done.issue_number.clone(),
                _ => String::new(),
            },
            url: link(&record.event),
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

/// Gives each entry its line, under a line for each day.
pub struct EntryLines {
    label_width: usize,
    today: String,
}

impl EntryLines {
    pub fn new(label_width: usize) -> Self {
        Self {
            label_width,
            today: String::new(),
        }
    }

    /// `label` fills a column between the time and the text.
    pub fn next(&mut self, entry: &Entry, label: &str) -> String {
        let moment = local_time(entry.timestamp);
        let (day, time) = moment.split_once(' ').unwrap_or_default();
        let lead = format!("{time}  {:width$}", one_line(label, 40), width = self.label_width);
        let line = format!("{}  {}", paint(DIM, lead), entry.line.painted());
        if day == self.today {
            return line;
        }
        day.clone_into(&mut self.today);
        format!("{}\n{line}", paint(DIM, day))
    }
}
