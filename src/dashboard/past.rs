//! The reports on past runs, a page at a time. They read whole logs, and so are made only when asked for.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::document;
use crate::report::errors::Catalog;
use crate::report::errors::tally::Sighting;
use crate::report::morning::Morning;
use crate::report::replay::Replay;
use crate::report::runs::Runs;
use crate::report::tasks::row::key_or_guess;
use crate::system::project::{Project, repos};

const ITEMS_A_PAGE: usize = 200;
const EVENTS_A_PAGE: usize = 500;
/// What `/api/run` gives of the end of a replay.
const LAST_EVENTS: usize = 2000;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ListQuery {
    from: usize,
    limit: Option<usize>,
    search: String,
    /// Only the errors that the task with this key met.
    task: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RunQuery {
    /// The latest run if absent.
    id: Option<String>,
    limit: Option<usize>,
    /// The page is the one with this step, counted from 1, or else with this loop's first.
    step: Option<usize>,
    #[serde(rename = "loop")]
    loop_number: Option<u32>,
}

impl ListQuery {
    fn page<'a, T>(&self, all: &'a [T]) -> &'a [T] {
        let rest = all.get(self.from..).unwrap_or_default();
        &rest[..rest.len().min(self.limit.unwrap_or(ITEMS_A_PAGE))]
    }
}

/// The newest first.
pub fn runs(project: &Project, query: &ListQuery) -> Result<Value> {
    let Runs { mut runs, damage } = Runs::search(project, &query.search)?;
    runs.reverse();
    Ok(json!({ "total": runs.len(), "runs": query.page(&runs), "damage": damage.descriptions() }))
}

pub fn errors(project: &Project, query: &ListQuery) -> Result<Value> {
    let Catalog { mut errors, damage } = Catalog::load(project, None)?;
    if !query.task.is_empty() {
        let is_the_task = |seen: &Sighting| key_or_guess(&seen.key, &seen.task) == query.task;
        errors.retain(|error| error.sightings.iter().any(is_the_task));
    }
    let path = |(name, project): (String, Project)| (name, project.root.display().to_string());
    Ok(json!({
        "total": errors.len(),
        "errors": query.page(&errors),
        "repo_paths": repos::found(project).into_iter().map(path).collect::<BTreeMap<_, _>>(),
        "damage": damage.descriptions(),
    }))
}

/// The morning report, and the end of the replay.
pub fn run(project: &Project, query: &RunQuery) -> Result<Value> {
    let replay = Replay::open(project, query.id.as_deref())?;
    let report = Morning::load(project, Some(&replay.run.id), None)?;
    let total = survey(&replay, None)?.total;
    let last = total.saturating_sub(query.limit.unwrap_or(LAST_EVENTS).min(LAST_EVENTS))..total;
    Ok(json!({
        "id": replay.run.id,
        "report": document::parse(&report.markdown()),
        "total": total,
        "events": events(&replay, last)?,
    }))
}

pub fn replay(project: &Project, query: &RunQuery) -> Result<Value> {
    let replay = Replay::open(project, query.id.as_deref())?;
    let Survey { total, loop_step } = survey(&replay, query.loop_number)?;
    let step = query.step.or(loop_step).map(|step| step.clamp(1, total.max(1)));
    let from = step.map_or(0, |step| (step - 1) / EVENTS_A_PAGE * EVENTS_A_PAGE);
    Ok(json!({
        "id": replay.run.id,
        "total": total,
        "from": from,
        "size": EVENTS_A_PAGE,
        "step": step,
        "events": events(&replay, from..total.min(from + EVENTS_A_PAGE))?,
    }))
}

#[derive(Default)]
struct Survey {
    total: usize,
    loop_step: Option<usize>,
}

/// Counts the steps, and finds the first of a loop's.
fn survey(replay: &Replay, loop_number: Option<u32>) -> Result<Survey> {
    let mut survey = Survey::default();
    replay.each(|entry| {
        survey.total += 1;
        if Some(entry.loop_number) == loop_number {
            survey.loop_step.get_or_insert(survey.total);
        }
    })?;
    Ok(survey)
}

fn events(replay: &Replay, wanted: Range<usize>) -> Result<Vec<Value>> {
    let mut events = Vec::new();
    if wanted.is_empty() {
        return Ok(events);
    }
    let mut worker_of_loop = HashMap::new();
    let mut index = 0;
    replay.each(|entry| {
        if entry.event_type == "loop_start" {
            worker_of_loop.insert(entry.loop_number, entry.worker);
        }
        if wanted.contains(&index) {
            let worker = entry.worker.or_else(|| *worker_of_loop.get(&entry.loop_number)?);
            events.push(json!({
                "step": index + 1,
                "timestamp": entry.timestamp,
                "loop": entry.loop_number,
                "worker": worker.filter(|_| replay.run.workers > 1),
                "tone": entry.line.tone,
                "text": entry.line.text,
                "url": entry.url,
            }));
        }
        index += 1;
    })?;
    Ok(events)
}
