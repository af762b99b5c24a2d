//! `--audit`: the newest events that match, oldest first.

use std::collections::VecDeque;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::entry::{Entry, EntryLines};
use super::logs::Damage;
use super::logs::events::{self, GO_ON, STOP};
use super::replay::Replay;
use super::runs::Runs;
use crate::system::project::Project;

pub const DEFAULT_LIMIT: usize = 20;
/// A clock that was set back leaves a few old-looking events among the new, so one of them does not end the search.
const OLD_EVENTS_TO_STOP: usize = 200;

pub struct Query<'a> {
    pub kind: Option<&'a str>,
    /// A run's id, or a unique prefix of it.
    pub run: Option<&'a str>,
    pub since: Option<Timestamp>,
    pub limit: usize,
}

#[derive(Debug, Default, Serialize)]
#[serde(transparent)]
pub struct Audit {
    pub entries: Vec<Entry>,
    #[serde(skip)]
    pub damage: Damage,
}

impl Query<'_> {
    fn is_too_old(&self, time: Timestamp) -> bool {
        self.since.is_some_and(|since| time < since)
    }

    fn matches(&self, kind: &str, time: Timestamp) -> bool {
        self.kind.is_none_or(|wanted| wanted == kind) && !self.is_too_old(time)
    }
}

impl Audit {
    pub fn load(project: &Project, query: &Query) -> Result<Self> {
        if query.run.is_some() {
            return Self::of_run(project, query);
        }
        let mut entries = Vec::new();
        let mut old = 0;
        let damaged = events::backwards(project, |glance| {
            if entries.len() < query.limit && query.matches(glance.kind, glance.timestamp) {
                entries.push(Entry::read(glance)?.0);
            }
            old = if query.is_too_old(glance.timestamp) { old + 1 } else { 0 };
            if entries.len() == query.limit || old == OLD_EVENTS_TO_STOP {
                STOP
            } else {
                GO_ON
            }
        })?;
        entries.reverse();
        Ok(Self {
            entries,
            damage: Damage::in_journal(damaged),
        })
    }

    fn of_run(project: &Project, query: &Query) -> Result<Self> {
        let Some(run) = Runs::find(project, query.run)? else {
            return Ok(Self::default());
        };
        let mut newest = VecDeque::new();
        let damaged = Replay::of(project, run).each_event(|entry| {
            if query.matches(&entry.event_type, entry.timestamp) {
                newest.push_back(entry);
            }
            if newest.len() > query.limit {
                newest.pop_front();
            }
        })?;
        Ok(Self {
            entries: newest.into(),
            damage: Damage::in_journal(damaged),
        })
    }

    pub fn text(&self) -> String {
        let Some(widest) = self.entries.iter().map(|entry| entry.event_type.len().min(40)).max() else {
            return "No events found.".to_owned();
        };
        let mut lines = EntryLines::new(widest);
        let all = self.entries.iter().map(|entry| lines.next(entry, &entry.event_type));
        all.collect::<Vec<_>>().join("\n")
    }
}
