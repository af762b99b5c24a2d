//! Makes a task of a whole plan from Claude Code's plan mode, since any part of its prose may ask for work.

use super::heading::Heading;
use super::item::{Item, Mark};
use super::order::Placed;
use super::outline::Entry;
use super::survey::Survey;
use super::{checks, status, stub};
use crate::model::task::Task;
use crate::model::text::digest;

/// For a plan that starts without a title.
const TITLE: &str = "The whole plan";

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
    let (entry, heading) = heading_to_mark(text, survey, is_in_a_task)?;
    // A review adds its findings as boxes, which must not make it vanish.
    let is_marked = heading.status.marks.iter().any(|mark| mark.whole.is_some());
    if !is_marked && !earlier.iter().any(|task| task.is_whole_plan) && !is_needed(text, found) {
        return None;
    }
    let mut marks = heading.status.marks.clone();
    if marks.is_empty() {
        marks.push(Mark::missing(entry.text.end, status::ADDED));
    }
    let loose_notes = checks::notes(text)
        .into_iter()
        .filter(|note| !is_in_a_task(note.range.start));
    let task = Task {
        key: format!("{}-whole", digest(checks::without_notes(&heading.title))),
        state: heading.status.state().unwrap_or_default(),
        title: heading.title,
        line: text[..entry.span.start].matches('\n').count() + 1,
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
            marks,
            ..Item::default()
        },
        under: None,
        shelved: false,
        is_section: true,
        closes: follows_steps.then_some(0..text.len()),
    })
}

/// The title, or else the first heading that is neither a step nor in a task.
fn heading_to_mark<'a>(
    text: &str,
    survey: &Survey<'a>,
    is_in_a_task: impl Fn(usize) -> bool,
) -> Option<(&'a Entry, Heading)> {
    let is_free = |index: &usize| {
        let is_unnumbered = survey
            .headings
            .get(index)
            .is_some_and(|heading| heading.number.is_none());
        is_unnumbered && !is_in_a_task(survey.entries[*index].span.start)
    };
    if let Some(title) = survey.title.filter(is_free) {
        return Some((&survey.entries[title], survey.headings[&title].clone()));
    }
    // A `Status:` line in that heading's section is about something else.
    let entry = &survey.entries[(0..survey.entries.len()).find(is_free)?];
    let heading = Heading {
        title: TITLE.to_owned(),
        ..Heading::of(text, entry.text.clone())
    };
    Some((entry, heading))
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
