//! A JSON plan's tasks, with what their other members say as notes.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::Imported;
use crate::model::plan::json::{self, Titled};
use crate::model::task::Task;
use crate::model::text::one_line;

const LONGEST_NOTE: usize = 2000;
/// Each field that says more about a story, and the words that introduce it in the plan.
const NOTES: [(&str, &str); 7] = [
    ("description", "Story"),
    ("details", "Details"),
    ("acceptanceCriteria", "Done when"),
    ("testStrategy", "Done when"),
    ("steps", "Step"),
    ("subtasks", "Step"),
    ("notes", "Note"),
];

/// In order of priority. `None` for JSON of any other shape.
pub fn tasks(text: &str) -> Result<Option<Vec<Imported>>> {
    let Some(reading) = json::read(text, None, Titled::Accepted)? else {
        return Ok(None);
    };
    ensure!(!reading.items.is_empty(), "it has no stories. Add at least one.");
    let tasks = reading
        .items
        .iter()
        .map(|item| imported(&item.task, &text[item.task.span.clone()]));
    tasks.collect::<Result<_>>().map(Some)
}

fn imported(task: &Task, own_text: &str) -> Result<Imported> {
    let story: Value = serde_json::from_str(own_text)?;
    let mut notes = Vec::new();
    for (field, label) in NOTES {
        let items = story[field]
            .as_array()
            .map_or(std::slice::from_ref(&story[field]), Vec::as_slice);
        let texts = items
            .iter()
            .map(words)
            .filter(|text| !text.is_empty() && *text != task.title);
        notes.extend(texts.map(|text| format!("{label}: {text}")));
    }
    let mut imported = match &task.id {
        Some(id) => Imported::titled(&format!("{id}: {}", task.title)),
        None => Imported::titled(&task.title),
    };
    let is_one_word = |id: &&String| id.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c));
    let after: Vec<_> = task.after.iter().filter(is_one_word).map(String::as_str).collect();
    if !after.is_empty() {
        imported.title += &format!(" (after: {})", after.join(", "));
    }
    Ok(Imported {
        state: task.state,
        notes,
        ..imported
    })
}

fn words(value: &Value) -> String {
    match value.get("title").unwrap_or(value) {
        Value::Null => String::new(),
        Value::String(text) => one_line(text, LONGEST_NOTE),
        other => one_line(&other.to_string(), LONGEST_NOTE),
    }
}
