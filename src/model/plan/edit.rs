//! Ticks and adds tasks, leaving every other byte as it is.

use super::reader::{self, Form};
use super::{body, marks, parse, wording};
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

/// Marks the task and its open children done. The text may have changed since the task was read from it.
pub fn tick(text: &str, task: &Task) -> String {
    let found = reader::read(text, std::slice::from_ref(task));
    let Some(first) = found.iter().position(|found| found.task.key == task.key) else {
        return text.to_owned();
    };
    let end = found[first].task.span.end;
    let children = found[first + 1..]
        .iter()
        .take_while(|child| child.task.span.start < end);
    let itself = Some(&found[first]).filter(|found| found.task.state != TaskState::Done);
    let mut ticked = String::with_capacity(text.len() + 8);
    let mut copied = 0;
    for found in itself
        .into_iter()
        .chain(children.filter(|child| child.task.state == TaskState::Open))
    {
        let old = &text[found.mark_at..];
        let (mark, rest) = match found.form {
            // Without the space it would read as a link.
            Form::Checkbox if marks::after_box(old).starts_with(['(', '[', ':']) => ("[x] ", marks::after_box(old)),
            Form::Checkbox => ("[x]", marks::after_box(old)),
            Form::Issue => ("[x] ", old),
            Form::Bare => ("[DONE] ", old),
        };
        ticked.extend([&text[copied..found.mark_at], mark]);
        copied = text.len() - rest.len();
    }
    ticked + &text[copied..]
}

/// Adds open tasks under a new heading, after the others.
pub fn append(text: &str, heading: &str, titles: &[String]) -> String {
    let newline = line_ending(text);
    let titles: Vec<_> = titles
        .iter()
        .map(|title| harmless(title))
        .filter(|title| !title.is_empty())
        .collect();
    if titles.is_empty() {
        return text.to_owned();
    }
    let items: String = titles.iter().map(|title| format!("- [ ] {title}{newline}")).collect();
    let section = |hashes: &str| format!("{hashes} {}{newline}{newline}{items}", harmless(heading));
    let ended = if body(text).is_empty() || text.ends_with('\n') {
        text.to_owned()
    } else {
        format!("{text}{newline}")
    };
    let gap = if body(text).is_empty() || ended.ends_with(&newline.repeat(2)) {
        ""
    } else {
        newline
    };
    let reads_back = |plan: &String| {
        let tasks = parse(plan).tasks;
        let added = tasks.iter().filter(|task| task.span.start >= ended.len());
        added
            .filter(|task| task.state == TaskState::Open && task.parent.is_none())
            .count()
            == titles.len()
    };
    // A level-1 "Future" section would claim a level-2 heading, and an unclosed fence or comment claims any.
    let mut at_the_end = ["##", "#"]
        .into_iter()
        .map(|hashes| format!("{ended}{gap}{}", section(hashes)));
    at_the_end.find(reads_back).unwrap_or_else(|| {
        let (mark, rest) = text.split_at(text.len() - body(text).len());
        format!("{mark}{items}{newline}{rest}")
    })
}

/// One line, on which no note makes the task optional, done or dependent.
pub fn harmless(title: &str) -> String {
    let title = one_line(title, LONGEST_TITLE);
    let meaningful = |note: &marks::Note| {
        wording::is_optional(note.words) || note.is_done_mark(&title) || note.dependencies().next().is_some()
    };
    if marks::notes(&title).iter().any(meaningful) {
        title.replace(['(', '['], "{").replace([')', ']'], "}")
    } else {
        title
    }
}
