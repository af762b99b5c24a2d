//! One line of the journal: an event in bash Hank's envelope.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer, ser::SerializeStruct};
use serde_json::value::RawValue;

use super::event::Event;

/// The version of the journal and cost log formats, written in each run's first event.
pub const FORMAT_VERSION: u32 = 2;

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub timestamp: Timestamp,
    /// `session_id` in the file. Empty in bash Hank's rows.
    pub run_id: String,
    /// 0 for an event that belongs to no loop.
    pub loop_number: u32,
    pub event: Event,
}

/// A line with its details still unparsed, so that a reader can skip it cheaply.
#[derive(Debug, Deserialize)]
pub struct Envelope<'a> {
    pub timestamp: Timestamp,
    #[serde(borrow)]
    pub event_type: Cow<'a, str>,
    #[serde(borrow, default, rename = "session_id")]
    pub run_id: Cow<'a, str>,
    #[serde(default)]
    pub loop_number: u32,
    #[serde(borrow, default)]
    pub details: Option<&'a RawValue>,
}

impl<'a> Envelope<'a> {
    /// `None` for a torn or damaged line.
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }

    pub fn into_record(self) -> Record {
        Record {
            timestamp: self.timestamp,
            event: Event::parse(&self.event_type, self.details.map_or("{}", RawValue::get)),
            run_id: self.run_id.into_owned(),
            loop_number: self.loop_number,
        }
    }
}

impl Record {
    pub fn parse(line: &[u8]) -> Option<Self> {
        Envelope::parse(line).map(Envelope::into_record)
    }

    /// The worker that the event names, from 1.
    pub fn worker(&self) -> Option<u32> {
        let worker = match &self.event {
            Event::LoopStarted(event) => event.worker,
            Event::CallStarted(event) => event.worker,
            Event::CallCompleted(event) => event.worker,
            Event::VerificationStarted(event) => event.worker,
            Event::Verified(event) => event.worker,
            Event::LoopCompleted(event) => event.worker,
            Event::WaitStarted(event) => event.worker,
            Event::WaitEnded(event) => event.worker,
            _ => 0,
        };
        (worker > 0).then_some(worker)
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut row = serializer.serialize_struct("Record", 5)?;
        row.serialize_field("timestamp", &timestamp_text(self.timestamp))?;
        row.serialize_field("event_type", self.event.kind())?;
        row.serialize_field("session_id", &self.run_id)?;
        row.serialize_field("loop_number", &self.loop_number)?;
        row.serialize_field("details", &self.event)?;
        row.end()
    }
}

/// Whole seconds in UTC, as bash Hank writes them and its users' scripts read them.
fn timestamp_text(timestamp: Timestamp) -> String {
    timestamp.strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string()
}

pub fn write_timestamp<S: Serializer>(timestamp: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&timestamp_text(*timestamp))
}
