//! Puts a Markdown plan's tasks in the order of work that their format states.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use super::item::{Dialect, Item, Reading};
use super::{checks, marks, wording};
use crate::model::task::TaskState;

/// A task, and where it was found.
pub struct Placed {
    pub item: Item,
    /// The heading that it is under, or is.
    pub under: Option<usize>,
    /// It holds nobody up.
    pub shelved: bool,
    pub is_section: bool,
    /// For a closing checklist, the part of the plan that it closes.
    pub closes: Option<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shape {
    Section,
    SpecKit,
    Numbered,
    Checkbox,
    OrderedCheckbox,
    Closing,
    WholePlan,
}

const DESCRIPTIONS: [(Shape, &str); 7] = [
    (Shape::Section, "task headings, one call each, in order"),
    (
        Shape::SpecKit,
        "spec-kit tasks, in order, with [P] neighbours side by side",
    ),
    (Shape::Numbered, "numbered tasks (Kiro, OpenSpec), in order"),
    (Shape::Checkbox, "checkboxes, side by side under each heading"),
    (Shape::OrderedCheckbox, "plan mode's checkboxes, in order"),
    (Shape::WholePlan, "plan mode's whole plan as one task"),
    (Shape::Closing, "a closing checklist, last"),
];

pub fn arrange(text: &str, mut found: Vec<Placed>, dialect: Dialect) -> Reading {
    find_bare_parents(text, &mut found);
    let mut found = with_checklists_last(found);
    number_stages(&mut found, dialect);
    let shapes: HashSet<_> = found
        .iter()
        .filter(|placed| placed.item.task.parent.is_none())
        .map(|placed| placed.shape(dialect))
        .collect();
    let described = DESCRIPTIONS.iter().filter(|(shape, _)| shapes.contains(shape));
    Reading {
        format: described.map(|(_, words)| *words).collect::<Vec<_>>().join("; "),
        is_document: shapes.iter().any(|&shape| shape != Shape::Checkbox),
        items: found.into_iter().map(|placed| placed.item).collect(),
    }
}

impl Placed {
    fn shape(&self, dialect: Dialect) -> Shape {
        let title = &self.item.task.title;
        if self.item.task.is_whole_plan {
            Shape::WholePlan
        } else if self.closes.is_some() {
            Shape::Closing
        } else if self.is_section {
            Shape::Section
        } else if marks::spec_kit_id(title).is_some() {
            Shape::SpecKit
        } else if marks::outline_number(title).is_some() || wording::is_in_sequence(title) {
            Shape::Numbered
        } else if dialect == Dialect::PlanMode {
            Shape::OrderedCheckbox
        } else {
            Shape::Checkbox
        }
    }

    fn is_parallel(&self) -> bool {
        self.shape(Dialect::Any) == Shape::SpecKit && self.item.task.title.contains("[P]")
    }
}

/// What is known of the tasks that make up another.
#[derive(Clone, Default)]
struct Parts {
    any_done: bool,
    any_unfinished: bool,
    /// Those that are nested in it, last first.
    nested: Vec<Range<usize>>,
}

/// A parent that has no text of its own is only a name for its parts: they are handed out, and it follows them.
fn find_bare_parents(text: &str, found: &mut [Placed]) {
    let wholes = wholes(found);
    let mut parts = vec![Parts::default(); found.len()];
    for index in (0..found.len()).rev() {
        let own = std::mem::take(&mut parts[index]);
        let item = &mut found[index].item;
        let may_follow =
            item.task.state == TaskState::Open && item.task.after.is_empty() && (own.any_done || own.any_unfinished);
        if may_follow && is_bare(text, &item.task.span, &own.nested) {
            item.task.is_finished_parent = !own.any_unfinished;
            item.task.is_group = own.nested.is_empty();
            item.task.held = item.task.is_group && own.any_unfinished;
        }
        let Some(whole) = wholes[index] else { continue };
        let is_done = item.task.state == TaskState::Done || item.task.is_finished_parent;
        parts[whole].any_done |= is_done;
        parts[whole].any_unfinished |= own.any_unfinished || (!is_done && item.task.is_unfinished());
        if item.task.parent.is_some() {
            parts[whole].nested.push(item.task.span.clone());
        } else {
            found[index].item.task.heading = found[whole].item.task.title.clone();
        }
    }
}

/// For each task, the one that it is nested in, or that its number makes it a part of, as 2.1 is of 2.
fn wholes(found: &[Placed]) -> Vec<Option<usize>> {
    let mut wholes = Vec::with_capacity(found.len());
    let mut enclosing: Vec<(&str, usize)> = Vec::new();
    for (index, placed) in found.iter().enumerate() {
        let task = &placed.item.task;
        let Some(number) = marks::outline_number(&task.title).filter(|_| task.parent.is_none() && !placed.is_section)
        else {
            wholes.push(task.parent);
            continue;
        };
        enclosing.retain(|&(outer, whole)| {
            found[whole].under == placed.under && number.strip_prefix(outer).is_some_and(|rest| rest.starts_with('.'))
        });
        wholes.push(enclosing.last().map(|&(_, whole)| whole));
        enclosing.push((number, index));
    }
    wholes
}

fn is_bare(text: &str, span: &Range<usize>, nested: &[Range<usize>]) -> bool {
    let title = marks::first_line(&text[span.clone()]);
    let mut own = String::new();
    let mut from = span.start + title.len();
    for part in nested.iter().rev() {
        own.push_str(text.get(from..part.start).unwrap_or_default());
        from = from.max(part.end);
    }
    own.push_str(text.get(from..span.end).unwrap_or_default());
    // Kiro ends each task with the requirements that it meets.
    let says_nothing = |line: &str| {
        let words = line.trim_start_matches(|c: char| !c.is_alphanumeric());
        words.is_empty() || words.starts_with("Requirements:")
    };
    checks::notes(title).is_empty() && own.lines().all(says_nothing)
}

/// Moves each closing checklist to the end of what it closes, and holds it until that is finished.
fn with_checklists_last(found: Vec<Placed>) -> Vec<Placed> {
    let mut sorted: Vec<_> = found.into_iter().enumerate().collect();
    sorted.sort_by_key(|(_, placed)| match &placed.closes {
        Some(closed) => (closed.end, 0, Reverse(closed.start)),
        None => (placed.item.task.span.start, 1, Reverse(0)),
    });
    let mut new_places = vec![0; sorted.len()];
    let mut last_unfinished = None;
    for (new_place, (old_place, placed)) in sorted.iter_mut().enumerate() {
        new_places[*old_place] = new_place;
        let task = &mut placed.item.task;
        task.parent = task.parent.map(|parent| new_places[parent]);
        task.may_change_nothing = placed.closes.is_some() || wording::is_checkpoint(&task.title);
        if let Some(closed) = &placed.closes {
            task.held = last_unfinished.is_some_and(|start| start >= closed.start);
        } else if task.is_unfinished() && !placed.shelved && !task.is_group {
            last_unfinished = Some(task.span.start);
        }
    }
    sorted.into_iter().map(|(_, placed)| placed).collect()
}

fn number_stages(found: &mut [Placed], dialect: Dialect) {
    let mut stage = 0;
    let mut first_in_stage: Option<usize> = None;
    for index in 0..found.len() {
        let placed = &found[index];
        if placed.shelved || placed.item.task.is_group {
            continue;
        }
        if let Some(first) = first_in_stage
            && !runs_beside(placed, &found[first..index], dialect)
        {
            stage += 1;
            first_in_stage = None;
        }
        first_in_stage.get_or_insert(index);
        found[index].item.task.stage = Some(stage);
    }
}

fn runs_beside(placed: &Placed, stage: &[Placed], dialect: Dialect) -> bool {
    let first = &stage[0];
    let task = &placed.item.task;
    if placed.under != first.under {
        return false;
    }
    if task.parent.is_some() || (placed.shape(dialect) == Shape::Checkbox && first.shape(dialect) == Shape::Checkbox) {
        return true;
    }
    // As in "(depends on T012)".
    let named: Vec<_> = task
        .title
        .split(|c: char| !c.is_alphanumeric())
        .filter_map(marks::spec_kit_id)
        .skip(1)
        .collect();
    let is_named = |other: &Placed| other.item.task.id.as_deref().is_some_and(|id| named.contains(&id));
    placed.is_parallel() && first.is_parallel() && (named.is_empty() || !stage.iter().any(is_named))
}
