//! The reports on past runs, cut to what a page can show. They read whole logs, and so are made only when asked for.

use anyhow::Result;
use serde_json::{Value, json};

use super::document;
use crate::report::errors::Catalog;
use crate::report::morning::Morning;
use crate::report::replay::Replay;
use crate::report::runs::Runs;
use crate::system::project::Project;

const MOST_RUNS: usize = 200;
const MOST_ERRORS: usize = 200;
const MOST_EVENTS: usize = 2000;

/// The newest first.
pub fn runs(project: &Project) -> Result<Value> {
    let all = Runs::load(project)?.runs;
    Ok(json!({ "total": all.len(), "runs": all.iter().rev().take(MOST_RUNS).collect::<Vec<_>>() }))
}

pub fn errors(project: &Project) -> Result<Value> {
    let all = Catalog::load(project, None)?.errors;
    Ok(json!({ "total": all.len(), "errors": all[..all.len().min(MOST_ERRORS)] }))
}

/// The morning report and the end of the replay, of the latest run if `id` is `None`.
pub fn run(project: &Project, id: Option<&str>) -> Result<Value> {
    let replay = Replay::load(project, id, None)?;
    let shown = &replay.entries[replay.entries.len().saturating_sub(MOST_EVENTS)..];
    let events = shown
        .iter()
        .map(|e| json!({ "timestamp": e.timestamp, "tone": e.line.tone, "text": e.line.text }));
    Ok(json!({
        "id": replay.run.id,
        "report": document::parse(&Morning::load(project, Some(&replay.run.id))?.markdown()),
        "total": replay.entries.len(),
        "events": events.collect::<Value>(),
    }))
}
