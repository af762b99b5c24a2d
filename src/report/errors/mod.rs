//! `--error-catalog`: the journal's errors, grouped by category and test.

pub mod tally;

use std::collections::VecDeque;

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;

use self::tally::{KnownError, Place, Tally};
use super::layout::local_time;
use super::logs::{Damage, events};
use crate::model::error_category::ErrorCategory;
use crate::model::event::{Event, LoopStarted};
use crate::model::record::Record;
use crate::model::text::{count, listing, one_line};
use crate::system::console::{BOLD, DIM, paint};
use crate::system::project::{Project, repos};

const MOST_IN_CATEGORY: usize = 20;
/// Far more loops than are ever open at once.
const REMEMBERED_LOOPS: usize = 256;

#[derive(Debug, Default, Serialize)]
pub struct Catalog {
    /// Most frequent first.
    pub errors: Vec<KnownError>,
    #[serde(skip)]
    pub damage: Damage,
}

impl Catalog {
    /// A hub's catalog includes its repositories' errors.
    pub fn load(project: &Project, category: Option<ErrorCategory>) -> Result<Self> {
        let mut tally = Tally::default();
        let mut damaged = add_journal(&mut tally, project, "")?;
        for (name, repository) in repos::found(project) {
            damaged += add_journal(&mut tally, &repository, &name)?;
        }
        let mut errors = tally.finish();
        if let Some(category) = category {
            errors.retain(|error| error.category == category.to_string());
        }
        Ok(Self {
            errors,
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

/// Returns how many lines were damaged.
fn add_journal(tally: &mut Tally, project: &Project, repo: &str) -> Result<usize> {
    // Most loops have no error, so their first lines are kept unparsed until one does.
    let mut loop_starts: VecDeque<Vec<u8>> = VecDeque::new();
    let wanted = |glance: &events::Glance| glance.kind == "error_detected";
    events::records(project, events::WHOLE, wanted, |glance, record| {
        if glance.kind == "session_start" {
            loop_starts.clear();
        } else if glance.kind == "loop_start" {
            loop_starts.push_front(glance.line.to_vec());
            loop_starts.truncate(REMEMBERED_LOOPS);
        } else if let Some(record) = record
            && let Event::ErrorDetected(error) = &record.event
        {
            let start = find_loop(&loop_starts, error.number).unwrap_or_default();
            let place = Place {
                repo,
                run_id: &record.run_id,
                task: &start.task,
                key: &start.key,
            };
            tally.add(record.timestamp, &place, error);
        }
    })
}

fn find_loop(loop_starts: &VecDeque<Vec<u8>>, number: u32) -> Option<LoopStarted> {
    if number == 0 {
        return None;
    }
    loop_starts.iter().find_map(|line| match Record::parse(line)?.event {
        Event::LoopStarted(start) if start.number == number => Some(start),
        _ => None,
    })
}

fn category_text(name: &str, errors: &[&KnownError]) -> String {
    let times = count(errors.iter().map(|error| error.count).sum::<u64>(), "time");
    let mut lines = vec![format!(
        "{}: {}, {times}",
        paint(BOLD, one_line(name, 60)),
        count(errors.len(), "error")
    )];
    for error in errors.iter().take(MOST_IN_CATEGORY) {
        lines.push(format!("{:>5}×  {}", error.count, one_line(&error.sample_message, 300)));
        lines.push(format!("{:8}{}", "", paint(DIM, one_line(&whereabouts(error), 400))));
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

fn whereabouts(error: &KnownError) -> String {
    let first = local_time(error.first_seen);
    let last = local_time(error.last_seen);
    let mut parts = vec![if first == last {
        last
    } else {
        format!("{first} to {last}")
    }];
    if !error.sample_message.contains(&error.test) {
        parts.insert(0, error.test.clone());
    }
    if !error.run_id.is_empty() {
        parts.push(format!("last in run {}", error.run_id));
    }
    let tasks = error.sightings.iter().rev().map(|sighting| &sighting.task);
    let tasks: indexmap::IndexSet<_> = tasks.filter(|task| !task.is_empty()).collect();
    if !tasks.is_empty() {
        parts.push(format!("on {}", listing(tasks, 3)));
    }
    parts.join(" · ")
}
