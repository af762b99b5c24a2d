//! Reads a plan in JSON: Ralph's user stories, a list of things that pass or not, or Task Master's tasks.

mod edit;
mod list;
mod object;

use std::collections::HashSet;

use anyhow::{Context, Result, bail};
use serde_json::Value;

pub use self::edit::{addition, put_back};
pub use self::list::Titled;
use self::list::{List, Shape};
use self::object::Object;
use super::item::{Item, Mark, Numbering, Reading, Spelling};
use super::outline::body;
use super::{checks, status};
use crate::model::task::{Task, TaskState};
use crate::model::text::one_line;

const LONGEST_TITLE: usize = 200;
const PASSES: Spelling = Spelling::new("false", "true", "false");
const NO_PASSES: Spelling = Spelling::new("", "\"passes\": true, ", "");
/// `passes` cannot say that a story is blocked, so a member of its own does.
const BLOCKED: Spelling = Spelling::new("false", "false", "true");
const NO_BLOCKED: Spelling = Spelling::new("", "", "\"blocked\": true, ");
const STATUS: Spelling = Spelling::new("\"pending\"", "\"done\"", "\"blocked\"");
const NO_STATUS: Spelling = Spelling::new("", "\"status\": \"done\", ", "\"status\": \"blocked\", ");
const DEPENDENCIES: [&str; 5] = ["dependencies", "dependsOn", "depends_on", "blockedBy", "blocked_by"];

/// Whether a file is JSON although its name does not say so.
pub fn is_json(text: &str) -> bool {
    let text = body(text).trim_start();
    text.starts_with(['{', '[']) && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

/// `None` for JSON of any other shape. `tag` is the one that Task Master is switched to.
pub fn read(text: &str, tag: Option<&str>, titled: Titled) -> Result<Option<Reading>> {
    let Some(list) = List::find(text, tag, titled)? else {
        return Ok(None);
    };
    let mut numbering = Numbering::default();
    let mut ranked = Vec::new();
    for (object, number) in list.objects.iter().zip(1..) {
        let line = numbering.line(text, object.span.start);
        let place = || format!("line {line}, {} {number}", list.shape.noun());
        let mut item = item(text, object, list.shape).with_context(place)?;
        item.task.key = numbering.key(&format!(
            "{} {}",
            item.task.id.as_deref().unwrap_or_default(),
            item.task.title
        ));
        item.task.line = line;
        ranked.push((rank(&object.value["priority"], list.shape), item));
    }
    ranked.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let mut items: Vec<_> = ranked.into_iter().map(|(_, item)| item).collect();
    link(&mut items, list.shape);
    Ok(Some(Reading {
        items,
        format: list.format,
        is_document: list.shape == Shape::Stories,
    }))
}

fn item(text: &str, object: &Object, shape: Shape) -> Result<Item> {
    let title = object.title().context("it has no title. Give it one.")?;
    let mut item = marked(object, shape)?;
    item.task.title = one_line(title, LONGEST_TITLE);
    item.task.id = Some(words(&object.value["id"])).filter(|id| !id.is_empty());
    let named = DEPENDENCIES.iter().filter_map(|field| object.value[field].as_array());
    item.task.after = named.flatten().map(words).collect();
    let mut strings = Vec::new();
    collect_strings(&object.value, &mut strings);
    item.task.checks = checks::checks_in(&strings.join("\n"));
    for subtask in object
        .objects_in(text, "subtasks")
        .iter()
        .filter(|subtask| subtask.has("status") || subtask.has("passes"))
    {
        let mut step = marked(subtask, shape)?;
        step.task.title = subtask.title().unwrap_or_default().to_owned();
        item.steps.push(step);
    }
    Ok(item)
}

/// An object's state, and the members that say it.
fn marked(object: &Object, shape: Shape) -> Result<Item> {
    let member = |name, spelling, missing| match object.place_of(name) {
        Some(range) => Mark::new(range, spelling),
        None => Mark::missing(object.first_member, missing),
    };
    let said = words(&object.value["status"]);
    let by_status = match said.as_str() {
        // It is built, and waits for a person.
        "review" => TaskState::Blocked,
        said => status::phrase_state(said).unwrap_or_default(),
    };
    let mut item = Item::default();
    item.task.span = object.span.clone();
    item.task.is_marked_by_hank = true;
    if !object.has("passes") && (object.has("status") || shape == Shape::TaskMaster) {
        item.task.state = by_status;
        item.marks.push(member("status", STATUS, NO_STATUS));
        return Ok(item);
    }
    item.task.state = match words(&object.value["passes"]).to_lowercase().as_str() {
        "true" => TaskState::Done,
        "false" | "" if object.value["blocked"] == true => TaskState::Blocked,
        "false" | "" if by_status == TaskState::Optional => TaskState::Optional,
        "false" | "" => TaskState::Open,
        _ => bail!("`passes` is neither true nor false. Make it one of them."),
    };
    item.marks = vec![
        member("passes", PASSES, NO_PASSES),
        member("blocked", BLOCKED, NO_BLOCKED),
    ];
    Ok(item)
}

/// Lower goes first.
fn rank(priority: &Value, shape: Shape) -> f64 {
    match words(priority).to_lowercase().trim_start_matches('p') {
        "critical" | "urgent" => 0.0,
        "high" => 1.0,
        "medium" | "normal" => 2.0,
        "low" => 3.0,
        figure => figure
            .parse()
            .unwrap_or(if shape == Shape::TaskMaster { 2.0 } else { f64::INFINITY }),
    }
}

/// Stories build on each other without saying so. Task Master's tasks name all that they need.
fn link(items: &mut [Item], shape: Shape) {
    let ids: HashSet<_> = items.iter().filter_map(|item| item.task.id.clone()).collect();
    for (place, item) in items.iter_mut().enumerate() {
        let Task { id, after, stage, .. } = &mut item.task;
        *stage = Some(if shape == Shape::TaskMaster { 0 } else { place });
        for name in after.iter_mut().filter(|name| !ids.contains(*name)) {
            // "3.2" is a subtask of 3.
            name.truncate(name.find('.').unwrap_or(name.len()));
        }
        // Finished tasks get cleared away, and stories name packages here too.
        after.retain(|name| ids.contains(name) && Some(name) != id.as_ref());
    }
}

fn collect_strings<'a>(value: &'a Value, strings: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => strings.push(text),
        Value::Array(values) => values.iter().for_each(|value| collect_strings(value, strings)),
        Value::Object(members) => members.values().for_each(|value| collect_strings(value, strings)),
        _ => {}
    }
}

fn words(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        other => other.to_string(),
    }
}
