//! `--error-catalog`: the journal's errors, grouped by signature.

use std::cmp::Reverse;

use anyhow::Result;
use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;

use super::layout::local_time;
use super::logs::{Damage, events};
use crate::model::error_category::ErrorCategory;
use crate::model::event::{ErrorDetected, Event};
use crate::model::record::Record;
use crate::model::text::{count, one_line};
use crate::system::console::{BOLD, DIM, paint};
use crate::system::project::Project;

const REMEMBERED_LOOPS: usize = 10;
const MOST_IN_CATEGORY: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct KnownError {
    pub category: String,
    pub signature: String,
    pub count: u64,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    /// The latest wording.
    pub sample_message: String,
    /// The latest run that met it; empty if that was bash Hank's.
    pub run_id: String,
    /// Its last loops in that run.
    pub loops: Vec<u32>,
}

#[derive(Debug, Default, Serialize)]
pub struct Catalog {
    /// Most frequent first.
    pub errors: Vec<KnownError>,
    #[serde(skip)]
    pub damage: Damage,
}

/// Groups errors as they come.
#[derive(Default)]
pub struct Tally(IndexMap<(String, String), KnownError>);

impl Tally {
    pub fn add(&mut self, time: Timestamp, run_id: &str, error: ErrorDetected) {
        let ErrorDetected {
            category,
            signature,
            message,
            number,
            ..
        } = error;
        let signature = if signature.is_empty() {
            crate::model::text::digest(&message)
        } else {
            signature
        };
        let known = self
            .0
            .entry((category, signature))
            .or_insert_with_key(|(category, signature)| KnownError {
                category: category.clone(),
                signature: signature.clone(),
                first_seen: time,
                ..KnownError::default()
            });
        if known.run_id != run_id {
            (known.run_id, known.loops) = (run_id.to_owned(), Vec::new());
        }
        if known.loops.last() != Some(&number) {
            known.loops.push(number);
            known.loops.drain(..known.loops.len().saturating_sub(REMEMBERED_LOOPS));
        }
        (known.count, known.last_seen, known.sample_message) = (known.count + 1, time, message);
    }

    pub fn finish(self) -> Vec<KnownError> {
        let mut errors: Vec<_> = self.0.into_values().collect();
        errors.sort_by_key(|error| Reverse((error.count, error.last_seen)));
        errors
    }
}

impl Catalog {
    pub fn load(project: &Project, category: Option<ErrorCategory>) -> Result<Self> {
        let (mut tally, category) = (Tally::default(), category.map(|category| category.to_string()));
        let wanted = |glance: &events::Glance| glance.kind == "error_detected";
        let damaged = events::records(project, events::WHOLE, wanted, |_, record| {
            if let Some(Record {
                timestamp,
                run_id,
                event: Event::ErrorDetected(error),
                ..
            }) = record.map(|it| *it)
                && category.as_ref().is_none_or(|category| *category == error.category)
            {
                tally.add(timestamp, &run_id, error);
            }
        })?;
        Ok(Self {
            errors: tally.finish(),
            damage: Damage::in_journal(damaged),
        })
    }

    pub fn text(&self) -> String {
        let mut categories: IndexMap<&str, Vec<&KnownError>> = IndexMap::new();
        for error in &self.errors {
            categories.entry(&error.category).or_default().push(error);
        }
        if categories.is_empty() {
            return "No errors found.".to_owned();
        }
        categories
            .iter()
            .map(|(name, errors)| category_text(name, errors))
            .collect::<Vec<_>>()
            .join("\n\n")
    }
}

fn category_text(name: &str, errors: &[&KnownError]) -> String {
    let times = count(errors.iter().map(|error| error.count).sum::<u64>(), "time");
    let mut lines = vec![format!(
        "{}: {}, {times}",
        paint(BOLD, one_line(name, 60)),
        count(errors.len(), "error")
    )];
    for error in errors.iter().take(MOST_IN_CATEGORY) {
        let (first, last) = (local_time(error.first_seen), local_time(error.last_seen));
        let when = if first == last {
            last
        } else {
            format!("{first} to {last}")
        };
        let run = if error.run_id.is_empty() {
            String::new()
        } else {
            format!(" · last in run {}", error.run_id)
        };
        lines.push(format!("{:>5}×  {}", error.count, one_line(&error.sample_message, 300)));
        lines.push(format!(
            "{:8}{}",
            "",
            paint(DIM, one_line(&format!("{} · {when}{run}", error.signature), 200))
        ));
    }
    if errors.len() > MOST_IN_CATEGORY {
        lines.push(format!(
            "{:8}and {} rarer; --json lists all",
            "",
            errors.len() - MOST_IN_CATEGORY
        ));
    }
    lines.join("\n")
}
