//! Makes a task of a whole plan from Claude Code's plan mode, since any part of its prose may ask for work.

use super::heading::Heading;
use super::item::{Item, Numbering};
use super::order::Placed;
use super::outline::{Entry, Kind, body};
use super::survey::Survey;
use super::{checks, stub};
use crate::model::task::Task;
use crate::model::text::{clip, digest};

/// A plan that has no title is named by this much of its first line of prose.
const LONGEST_NAME: usize = 80;

/// The task, unless the tasks that were `found` account for all the work.
pub fn task(text: &str, survey: &Survey, found: &[Placed], earlier: &[Task]) -> Option<Placed> {
    let outermost = found
        .iter()
        .map(|placed| &placed.item.task)
        .filter(|task| task.parent.is_none());
    let spans: Vec<_> = outermost.map(|task| &task.span).collect();
    let is_in_a_task = |at: usize| {
        let next = spans.partition_point(|span| span.end <= at);
        spans.get(next).is_some_and(|span| span.contains(&at))
    };
    let (entry, heading) = line_to_mark(text, survey, is_in_a_task)?;
    // A review adds its findings as boxes, which must not make it vanish.
    let is_marked = heading.status.marks.iter().any(|mark| mark.whole.is_some());
    if !is_marked && !earlier.iter().any(|task| task.is_whole_plan) && !is_needed(text, found) {
        return None;
    }
    let loose_notes = checks::notes(text)
        .into_iter()
        .filter(|note| !is_in_a_task(note.range.start));
    let task = Task {
        key: format!("{}-whole", digest(checks::without_notes(&heading.title))),
        state: heading.status.state().unwrap_or_default(),
        title: heading.title,
        line: Numbering::default().line(text, entry.span.start),
        span: entry.span.start..entry.text.end,
        checks: loose_notes.map(|note| note.command).collect(),
        is_marked_by_hank: true,
        is_whole_plan: true,
        ..Task::default()
    };
    let follows_steps = found.iter().any(|placed| placed.closes.is_none() && placed.is_section);
    Some(Placed {
        item: Item {
            task,
            marks: heading.status.marks_or_place(entry.text.end),
            ..Item::default()
        },
        under: None,
        shelved: false,
        is_section: true,
        closes: follows_steps.then_some(0..text.len()),
    })
}

/// The title, or else the first line of prose or heading that is neither numbered nor in a task.
fn line_to_mark<'a>(
    text: &str,
    survey: &Survey<'a>,
    is_in_a_task: impl Fn(usize) -> bool,
) -> Option<(&'a Entry, Heading)> {
    let body_start = front_matter_end(text);
    let is_free = |entry: &&Entry| entry.span.start >= body_start && !is_in_a_task(entry.span.start);
    if let Some(title) = survey.title.filter(|&title| is_free(&&survey.entries[title])) {
        return Some((&survey.entries[title], survey.headings[&title].clone()));
    }
    // A `Status:` line under that one is about something else, so only the line itself is read.
    let free = survey.entries.iter().enumerate().filter(|(_, entry)| is_free(entry));
    let mut lines = free.filter_map(|(index, entry)| {
        let heading = Heading::of(text, entry.text.clone());
        let is_step = survey.headings.get(&index).is_some_and(|heading| heading.is_step);
        let is_table = text[entry.text.clone()].starts_with('|');
        let can_bear_a_mark = !matches!(entry.kind, Kind::Item { .. }) && !is_table && !heading.title.is_empty();
        (can_bear_a_mark && !is_step && heading.number.is_none()).then_some((entry, heading))
    });
    // Many plans start with "Context", and work that was set aside is found again by its task's title.
    let first_prose = lines.clone().find(|(entry, _)| entry.kind == Kind::Paragraph);
    let (entry, heading) = lines.next()?;
    let name = first_prose.map_or(heading.title.clone(), |(_, prose)| prose.title);
    let title = format!("The plan: {}", clip(&name, LONGEST_NAME));
    Some((entry, Heading { title, ..heading }))
}

/// Where YAML between two lines of `---` ends, or 0. A mark would spoil it.
fn front_matter_end(text: &str) -> usize {
    let after_opening = body(text).strip_prefix("---");
    let after_closing = after_opening.and_then(|rest| rest.split_once("\n---"));
    after_closing.map_or(0, |(_, rest)| text.len() - rest.len())
}

fn is_needed(text: &str, found: &[Placed]) -> bool {
    let (checklists, work): (Vec<_>, Vec<_>) = found.iter().partition(|placed| placed.closes.is_some());
    let has_boxes = work
        .iter()
        .any(|placed| !placed.is_section || !placed.item.steps.is_empty());
    let ends_with_a_checklist = !work.is_empty() && !checklists.is_empty();
    let spans = found.iter().map(|placed| placed.item.task.span.clone());
    !has_boxes && !ends_with_a_checklist && !stub::is_only_headings(&stub::outside(text, spans))
}
