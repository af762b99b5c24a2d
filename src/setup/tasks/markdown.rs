//! The checkboxes and numbered items of a Markdown document.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use regex::Regex;

use super::Imported;
use crate::model::plan;
use crate::model::task::Task;
use crate::model::text::pattern;

/// An item's number, then what shows that it needs no box: it has one, is empty, or is a table of contents.
static NUMBERED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([ \t]*[0-9]+[.)][ \t]*)(\[[ xX~!]\]|\[[^\]\n]*\]\(#|\r?\n|$)?"));

/// A section's steps are listed under its heading, where they read as its steps again.
pub fn tasks(document: &str) -> Vec<Imported> {
    let mut tasks = Vec::new();
    let mut depths: Vec<usize> = Vec::new();
    for item in plan::items(&with_boxes(plan::body(document))) {
        let depth = item.task.parent.map_or(0, |parent| depths[parent] + 1);
        depths.push(depth);
        let imported = |task: &Task, heading: &str| Imported {
            title: task.title.clone(),
            state: task.state,
            depth,
            heading: heading.to_owned(),
            notes: Vec::new(),
        };
        if item.steps.is_empty() {
            tasks.push(imported(&item.task, &item.task.heading));
        }
        tasks.extend(item.steps.iter().map(|step| imported(&step.task, &item.task.title)));
    }
    tasks
}

/// Gives each outermost numbered item a box, so that the plan's reader decides what is optional, blocked or nested.
fn with_boxes(text: &str) -> String {
    let (mut boxed, mut copied, mut depth) = (String::new(), 0, 0);
    for (event, place) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::Item) => depth += 1,
            Event::End(TagEnd::Item) => depth -= 1,
            _ => continue,
        }
        if depth == 1
            && matches!(event, Event::Start(_))
            && let Some(item) = NUMBERED
                .captures(&text[place.clone()])
                .filter(|item| item.get(2).is_none())
        {
            let words = place.start + item[1].len();
            boxed.extend([&text[copied..words], "[ ] "]);
            copied = words;
        }
    }
    boxed + &text[copied..]
}
