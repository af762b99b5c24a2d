//! Decides which parts of a Markdown plan are one task each, with any boxes in them as its steps.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::heading::Heading;
use super::line::Line;
use super::survey::Survey;
use crate::model::task::Task;

pub struct Section {
    pub heading: Heading,
    /// For a closing checklist, the part of the plan that it closes.
    pub closes: Option<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Work,
    Closing,
}

/// The sections by their entries. A heading in `earlier` stays a task.
pub fn find(text: &str, survey: &Survey, lines: &[Line], earlier: &[Task]) -> HashMap<usize, Section> {
    let entries = survey.entries;
    let mut chosen = choose(survey, text, |_| false);
    let name = |index: usize| {
        let above = survey.facts[index].above.map_or("", |above| &lines[above].title);
        (above, survey.headings.get(&index).map_or("", |heading| &heading.title))
    };
    let bare = earlier.iter().filter(|task| task.bare);
    let mut missing: HashSet<_> = bare.map(|task| (task.heading.as_str(), task.title.as_str())).collect();
    for &(index, _) in &chosen {
        missing.remove(&name(index));
    }
    if !missing.is_empty() {
        chosen = choose(survey, text, |index| missing.contains(&name(index)));
    }
    let work = chosen.iter().filter(|(_, role)| *role == Role::Work);
    let work_starts: Vec<_> = work.map(|&(index, _)| entries[index].span.start).collect();
    let mut sections = HashMap::new();
    for (index, role) in chosen {
        let closes = (role == Role::Closing).then(|| closed_by(survey, index, &work_starts).unwrap_or(0..text.len()));
        let label = || Heading::of(text, entries[index].first_line(text));
        let heading = survey.headings.get(&index).cloned().unwrap_or_else(label);
        sections.insert(index, Section { heading, closes });
    }
    sections
}

/// The outermost entries that are sections, in order.
fn choose(survey: &Survey, text: &str, is_known: impl Fn(usize) -> bool) -> Vec<(usize, Role)> {
    let entries = survey.entries;
    let all_criteria =
        |index: usize| !survey.is_task[index] && survey.facts[index].boxes == survey.facts[index].criteria;
    let mut roots = (0..entries.len()).filter(|&index| entries[index].parent.is_none());
    let only_criteria = survey.is_task.contains(&true) && roots.all(all_criteria);
    let mut chosen = Vec::new();
    let mut covered = vec![false; entries.len()];
    for (index, entry) in entries.iter().enumerate() {
        covered[index] = entry.parent.is_some_and(|parent| covered[parent]);
        if covered[index] || survey.facts[index].in_task {
            continue;
        }
        if is_known(index) || survey.stands_alone(index) || is_plain_section(survey, text, index, only_criteria) {
            chosen.push((index, Role::Work));
        } else if is_closing(survey, index) {
            chosen.push((index, Role::Closing));
        } else {
            continue;
        }
        covered[index] = true;
    }
    chosen
}

/// Whether a heading with no box under it is a task because of what is around it.
fn is_plain_section(survey: &Survey, text: &str, index: usize, only_criteria: bool) -> bool {
    let Some(heading) = survey.headings.get(&index) else {
        return false;
    };
    let facts = &survey.facts[index];
    if facts.boxes > 0 || survey.is_task[index] || facts.holds_sections || survey.is_title(index) {
        return false;
    }
    if facts.holds_task_names && (only_criteria || heading.is_step) {
        return false;
    }
    let siblings = survey.siblings[&facts.above];
    let entry = &survey.entries[index];
    // Its tasks were cleared away once they were done.
    let is_emptied = siblings.any_boxes && !text[entry.text.end..entry.span.end].contains(char::is_alphanumeric);
    match heading.number {
        Some(_) => {
            let is_beside_tasks = siblings.any_task || (siblings.any_with_steps && heading.names_a_task);
            !is_emptied && (is_beside_tasks || only_criteria || heading.is_step)
        }
        None => siblings.any_task && heading.status.has_line(entry.text.end),
    }
}

fn is_closing(survey: &Survey, index: usize) -> bool {
    let facts = &survey.facts[index];
    facts.is_checklist && facts.boxes > 0 && !facts.holds_sections
}

/// The nearest section around a checklist that holds work.
fn closed_by(survey: &Survey, index: usize, work_starts: &[usize]) -> Option<Range<usize>> {
    let mut around = std::iter::successors(survey.facts[index].above, |&above| survey.facts[above].above);
    let holds_work = |&above: &usize| {
        let span = &survey.entries[above].span;
        let next = work_starts.get(work_starts.partition_point(|&start| start < span.start));
        survey.facts[above].boxes > survey.facts[above].criteria || next.is_some_and(|start| span.contains(start))
    };
    around.find(holds_work).map(|above| survey.entries[above].span.clone())
}
