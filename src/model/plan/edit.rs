//! Ticks and adds tasks, leaving every other byte as it is.

use std::ops::Range;

use super::reader::{self, Form, Found};
use super::splice::{Splice, apply_to_text};
use super::{body, checks, marks, parse, wording};
use crate::model::task::{Task, TaskState};
use crate::model::text::one_line;

const LONGEST_TITLE: usize = 1000;

/// The ending that the text's first line has.
pub fn line_ending(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) {
        "\r\n"
    } else {
        "\n"
    }
}

/// Marks the task, in a text that may have changed since the task was read from it. Its open children are done with
/// it, and a task that is done no longer has its children to do again.
pub fn set_state(text: &str, task: &Task, state: TaskState) -> Vec<Splice> {
    let found = reader::read(text, std::slice::from_ref(task));
    let Some(index) = found.iter().position(|found| found.task.key == task.key) else {
        return Vec::new();
    };
    let itself = &found[index];
    if itself.task.state == state {
        return Vec::new();
    }
    let mut splices = remark(text, itself, box_for(state));
    let children = found[index + 1..]
        .iter()
        .take_while(|child| child.task.span.start < itself.task.span.end);
    for child in children {
        match (itself.task.state, state, child.task.state) {
            (_, TaskState::Done, TaskState::Open) => splices.extend(remark(text, child, "[x]")),
            (TaskState::Done, _, TaskState::Done) => splices.extend(remark(text, child, "[ ]")),
            _ => {}
        }
    }
    splices
}

fn box_for(state: TaskState) -> &'static str {
    match state {
        TaskState::Done => "[x]",
        TaskState::Blocked => "[!]",
        TaskState::Open | TaskState::Optional => "[ ]",
    }
}

/// Where the task's box is. Empty if it has none.
pub(super) fn box_range(text: &str, found: &Found) -> Range<usize> {
    match found.form {
        Form::Checkbox => found.mark_at..text.len() - marks::after_box(&text[found.mark_at..]).len(),
        Form::Issue | Form::Bare => found.mark_at..found.mark_at,
    }
}

/// Gives one task this box, and takes away any `[DONE]` that would contradict it.
pub(super) fn remark(text: &str, found: &Found, new_box: &str) -> Vec<Splice> {
    let range = box_range(text, found);
    let mark = match found.form {
        Form::Bare if new_box == "[x]" => "[DONE] ".to_owned(),
        // Without the space it would read as a link.
        Form::Checkbox if !text[range.end..].starts_with(['(', '[', ':']) => new_box.to_owned(),
        _ => format!("{new_box} "),
    };
    let mut splices = vec![Splice::replace(range, mark)];
    splices.extend(found.done_mark.clone().map(|mark| Splice::replace(mark, "")));
    splices
}

/// The text with open tasks under a new heading, after the others.
pub fn append(text: &str, heading: &str, titles: &[String]) -> String {
    apply_to_text(text, addition(text, heading, titles))
}

/// Adds open tasks under a new heading, after the others.
pub fn addition(text: &str, heading: &str, titles: &[String]) -> Vec<Splice> {
    let newline = line_ending(text);
    let titles = titles.iter().map(|title| harmless(title));
    let items: String = titles
        .filter(|title| !title.is_empty())
        .map(|title| format!("- [ ] {title}{newline}"))
        .collect();
    if items.is_empty() {
        return Vec::new();
    }
    vec![new_section(text, &harmless(heading), &items)]
}

/// Puts these tasks where they read as open: at the end under this heading if they do there, otherwise at the start.
pub(super) fn new_section(text: &str, heading: &str, items: &str) -> Splice {
    let newline = line_ending(text);
    let gap = if body(text).is_empty() || text.ends_with(&newline.repeat(2)) {
        String::new()
    } else if text.ends_with('\n') {
        newline.to_owned()
    } else {
        newline.repeat(2)
    };
    let open_from = |plan: &str, start: usize| {
        let tasks = parse(plan).tasks;
        let added = tasks.iter().filter(|task| task.span.start >= start);
        added
            .filter(|task| task.state == TaskState::Open && task.parent.is_none())
            .count()
    };
    let expected = open_from(items, 0);
    // A level-1 "Future" section would claim a level-2 heading, and an unclosed fence or comment claims any.
    for hashes in ["##", "#"] {
        let section = format!("{gap}{hashes} {heading}{newline}{newline}{items}");
        if open_from(&format!("{text}{section}"), text.len()) == expected {
            return Splice::insert(text.len(), section);
        }
    }
    Splice::insert(text.len() - body(text).len(), format!("{items}{newline}"))
}

/// One line, on which no note makes the task optional, done or dependent, or has a command run.
pub fn harmless(title: &str) -> String {
    let title = one_line(title, LONGEST_TITLE);
    let meaningful = |note: &marks::Note| {
        wording::is_optional(note.words) || note.is_done_mark(&title) || note.dependencies().next().is_some()
    };
    if marks::notes(&title).iter().any(meaningful) || !checks::notes(&title).is_empty() {
        title.replace(['(', '['], "{").replace([')', ']'], "}")
    } else {
        title
    }
}
