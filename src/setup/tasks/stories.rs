//! A Ralph-style `prd.json`: an object with `userStories`, or a bare array of them.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::Imported;
use crate::model::task::TaskState;
use crate::model::text::one_line;

const LONGEST_NOTE: usize = 2000;
/// Each field that says more about a story, and the words that introduce it in the plan.
const NOTES: [(&str, &str); 4] = [
    ("description", "Story"),
    ("acceptanceCriteria", "Done when"),
    ("steps", "Step"),
    ("notes", "Note"),
];

/// In order of priority. `None` for JSON of any other shape.
pub fn tasks(prd: &Value) -> Result<Option<Vec<Imported>>> {
    let stories = match prd.get("userStories") {
        Some(stories) => stories
            .as_array()
            .context("`userStories` is not a list. Make it one.")?,
        None => match prd.as_array() {
            Some(items) if items.first().is_none_or(|first| title(first).is_some()) => items,
            _ => return Ok(None),
        },
    };
    ensure!(!stories.is_empty(), "it has no stories. Add at least one.");
    let mut ranked = Vec::new();
    for (story, number) in stories.iter().zip(1..) {
        let priority = story["priority"]
            .as_f64()
            .or_else(|| story["priority"].as_str()?.trim().parse().ok());
        ranked.push((priority.unwrap_or(f64::INFINITY), task(story, number)?));
    }
    ranked.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    Ok(Some(ranked.into_iter().map(|(_, task)| task).collect()))
}

fn title(story: &Value) -> Option<&str> {
    ["title", "name", "description"]
        .iter()
        .find_map(|field| story[field].as_str().filter(|it| !it.trim().is_empty()))
}

fn task(story: &Value, number: usize) -> Result<Imported> {
    let title = title(story).with_context(|| format!("story {number} has no title. Give it one."))?;
    let state = match words(&story["passes"]).to_lowercase().as_str() {
        "true" => TaskState::Done,
        "false" | "" => TaskState::Open,
        _ => bail!("`passes` in story {number} is neither true nor false. Make it one of them."),
    };
    let mut notes = Vec::new();
    for (field, label) in NOTES {
        let items = story[field]
            .as_array()
            .map_or(std::slice::from_ref(&story[field]), Vec::as_slice);
        let texts = items
            .iter()
            .map(words)
            .filter(|text| !text.is_empty() && *text != one_line(title, LONGEST_NOTE));
        notes.extend(texts.map(|text| format!("{label}: {text}")));
    }
    let id = words(&story["id"]);
    let title = if id.is_empty() {
        title.to_owned()
    } else {
        format!("{id}: {title}")
    };
    Ok(Imported {
        state,
        notes,
        ..Imported::titled(&title)
    })
}

fn words(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => one_line(text, LONGEST_NOTE),
        other => one_line(&other.to_string(), LONGEST_NOTE),
    }
}
