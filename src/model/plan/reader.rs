//! Finds the tasks of a Markdown plan, and their states.

use std::collections::{HashMap, HashSet};

use pulldown_cmark::HeadingLevel;

use super::item::{Dialect, Item, Numbering, Reading};
use super::line::{Form, Line};
use super::order::{self, Placed};
use super::outline::{self, Entry, Kind};
use super::sections::{self, Section};
use super::survey::Survey;
use super::{checks, marks, whole, wording};
use crate::model::task::{Task, TaskState};
use crate::model::text::clip;

const LONGEST_HEADING: usize = 200;

/// What an entry passes on to those under it.
#[derive(Clone, Copy, Default)]
struct Scope {
    task: Option<usize>,
    /// The section task whose steps the boxes here are.
    section: Option<usize>,
    heading: Option<usize>,
    optional: bool,
    blocked: bool,
    /// Under a heading that takes its tasks out of the order of work.
    shelved: bool,
}

/// A task of `earlier` that has no box stays a task, although what made it one has gone.
pub fn read(text: &str, earlier: &[Task], dialect: Dialect) -> Reading {
    let entries = outline::entries(text);
    let lines: Vec<_> = entries.iter().map(|entry| Line::of(text, entry)).collect();
    let is_task = which_are_tasks(&entries, &lines, earlier);
    let survey = Survey::of(text, &entries, &lines, &is_task, dialect);
    let mut sections = sections::find(text, &survey, &lines, earlier);
    let mut found: Vec<Placed> = Vec::new();
    let mut scopes: Vec<Scope> = Vec::with_capacity(entries.len());
    let mut numbering = Numbering::default();
    let mut title_possible = true;
    for (index, (entry, line)) in entries.iter().zip(lines.iter()).enumerate() {
        let above = entry.parent.map(|parent| scopes[parent]).unwrap_or_default();
        let is_title =
            !is_task[index] && entry.kind == Kind::Heading(HeadingLevel::H1) && std::mem::take(&mut title_possible);
        let mut scope = above.within(index, entry, line, is_task[index], is_title);
        let mut place = |item: Item, section: Option<Section>| {
            let heading = above
                .heading
                .map(|heading| clip(&lines[heading].title, LONGEST_HEADING));
            let task = Task {
                key: numbering.key(&item.task.title),
                parent: above.task,
                heading: heading.unwrap_or_default(),
                line: numbering.line(text, entry.span.start),
                ..item.task
            };
            Placed {
                item: Item { task, ..item },
                under: scope.heading,
                shelved: scope.shelved,
                is_section: section.is_some(),
                closes: section.and_then(|section| section.closes),
            }
        };
        if let Some(section) = sections.remove(&index) {
            let item = section_item(text, entry, line, &section, scope);
            found.push(place(item, Some(section)));
            scope.section = Some(found.len() - 1);
        } else if is_task[index] && scope.section.is_none() {
            found.push(place(boxed_item(text, entry, line, scope), None));
            scope.task = Some(found.len() - 1);
        }
        if is_task[index]
            && let Some(section) = scope.section
        {
            found[section].item.steps.push(boxed_item(text, entry, line, scope));
        }
        title_possible &= !is_task[index];
        scopes.push(scope);
    }
    for placed in found.iter_mut().filter(|placed| placed.is_section) {
        complete_section(&mut placed.item);
    }
    name_sections_for_steps(&mut found);
    add_checks(text, &mut found);
    if dialect == Dialect::PlanMode {
        found.extend(whole::task(text, &survey, &found, earlier));
    }
    order::arrange(text, found, dialect)
}

fn which_are_tasks(entries: &[Entry], lines: &[Line], earlier: &[Task]) -> Vec<bool> {
    let lists = bare_task_lists(entries, lines, earlier);
    let is_task = |(entry, line): (&Entry, &Line)| {
        let in_task_list = matches!(entry.kind, Kind::Item { list } if lists.contains(&list));
        !line.title.is_empty() && (line.form != Form::Bare || in_task_list)
    };
    entries.iter().zip(lines).map(is_task).collect()
}

/// The lists whose items are tasks without needing a box.
fn bare_task_lists(entries: &[Entry], lines: &[Line], earlier: &[Task]) -> HashSet<usize> {
    let items = entries.iter().zip(lines).filter_map(|(entry, line)| match entry.kind {
        Kind::Item { list } => Some((list, line)),
        Kind::Heading(_) | Kind::Paragraph => None,
    });
    let marked = items.clone().filter(|(_, line)| line.has_done_note);
    let mut lists: HashSet<_> = marked.map(|(list, _)| list).collect();
    // A list that has lost its last mark is known by its tasks. A note that repeats one of a marked list's is no task.
    let bare = earlier.iter().filter(|task| task.bare);
    let mut unplaced: HashSet<_> = bare.map(|task| task.title.as_str()).collect();
    for (entry, line) in entries.iter().zip(lines) {
        if !matches!(entry.kind, Kind::Item { list } if !lists.contains(&list)) {
            unplaced.remove(&*line.title);
        }
    }
    let known = items.filter(|(_, line)| line.form == Form::Bare && unplaced.contains(&*line.title));
    lists.extend(known.map(|(list, _)| list));
    lists
}

fn boxed_item(text: &str, entry: &Entry, line: &Line, scope: Scope) -> Item {
    let task = Task {
        state: scope.state_of(line.state),
        span: entry.span.clone(),
        ..line.task(&text[entry.text.clone()])
    };
    Item {
        task,
        marks: line.marks.clone(),
        ..Item::default()
    }
}

fn section_item(text: &str, entry: &Entry, line: &Line, section: &Section, scope: Scope) -> Item {
    let heading = &section.heading;
    let own_lines = text[entry.span.clone()].lines().skip(1);
    let notes = own_lines
        .map(|line| line.trim_start_matches(marks::DECORATION))
        .filter(|line| line.starts_with('('));
    let mut task = line.task(&text[entry.text.clone()]);
    task.after.extend(notes.flat_map(marks::dependencies));
    let task = Task {
        title: heading.title.clone(),
        id: marks::id(&heading.title).map(str::to_owned).or(heading.number.clone()),
        state: scope.state_of(heading.status.state().unwrap_or_default()),
        span: entry.span.clone(),
        bare: section.closes.is_none(),
        is_marked_by_hank: section.closes.is_none() && !heading.names_a_task,
        ..task
    };
    Item {
        task,
        marks: heading.status.marks_or_place(entry.text.end),
        ..Item::default()
    }
}

/// A section that has steps takes its state from them, since a box that is open is work to do.
fn complete_section(item: &mut Item) {
    if item.steps.is_empty() {
        item.task.is_marked_by_hank = true;
        return;
    }
    item.marks.retain(|mark| !mark.range.is_empty());
    let any = |state| item.steps.iter().any(|step| step.task.state == state);
    item.task.state = match item.task.state {
        _ if any(TaskState::Blocked) => TaskState::Blocked,
        TaskState::Done if any(TaskState::Open) => TaskState::Open,
        state if any(TaskState::Open) => state,
        // Criteria are often written ticked. They do not finish a stage that says it has not started.
        state if item.task.is_marked_by_hank && !item.marks.is_empty() => state,
        _ if any(TaskState::Done) => TaskState::Done,
        _ => TaskState::Optional,
    };
    let open = item.steps.iter().filter(|step| step.task.state == TaskState::Open);
    item.task.after.extend(open.flat_map(|step| step.task.after.clone()));
}

/// To wait for a step is to wait for its section.
fn name_sections_for_steps(found: &mut [Placed]) {
    if found.iter().all(|placed| placed.item.task.after.is_empty()) {
        return;
    }
    let mut owners = HashMap::new();
    for (index, placed) in found.iter().enumerate() {
        for step in &placed.item.steps {
            owners.extend(step.task.names().map(|name| (name.to_lowercase(), index)));
        }
    }
    for name in found.iter().flat_map(|placed| placed.item.task.names()) {
        owners.remove(&name.to_lowercase());
    }
    for index in 0..found.len() {
        let mut after = Vec::new();
        for name in std::mem::take(&mut found[index].item.task.after) {
            match owners.get(&name.to_lowercase()) {
                Some(&owner) if owner == index => {}
                Some(&owner) => after.push(found[owner].item.task.id.get_or_insert(name).clone()),
                None => after.push(name),
            }
        }
        found[index].item.task.after = after;
    }
}

/// A check belongs to the innermost task that holds it, and to those above as far as they require that task.
fn add_checks(text: &str, found: &mut [Placed]) {
    for note in checks::notes(text) {
        let at = note.range.start;
        let mut next = found
            .partition_point(|placed| placed.item.task.span.start <= at)
            .checked_sub(1);
        let step = next.and_then(|index| {
            found[index]
                .item
                .steps
                .iter()
                .rfind(|step| step.task.span.contains(&at))
        });
        let mut holder = step.map(|step| step.task.state);
        while let Some(index) = next {
            let task = &mut found[index].item.task;
            next = task.parent;
            if !task.span.contains(&at) {
                continue;
            }
            if matches!(holder, Some(TaskState::Optional | TaskState::Blocked)) && holder != Some(task.state) {
                break;
            }
            holder = Some(task.state);
            if !task.checks.contains(&note.command) {
                task.checks.push(note.command.clone());
            }
        }
    }
}

impl Scope {
    fn within(mut self, index: usize, entry: &Entry, line: &Line, is_task: bool, is_title: bool) -> Self {
        if entry.kind == Kind::Paragraph {
            return self;
        }
        let noted = match entry.kind {
            Kind::Item { .. } => wording::is_noted_optional(&line.title),
            _ => !is_title && wording::has_optional_note(&line.title),
        };
        self.optional |= noted || line.state == TaskState::Optional;
        self.blocked |= line.state == TaskState::Blocked;
        if let Kind::Heading(_) = entry.kind {
            self.heading = Some(index);
            if !is_task {
                let label = wording::unnumbered(&line.title);
                let optional = !is_title && wording::is_optional(label);
                let blocked = wording::is_blocked(label);
                self.optional |= optional;
                self.blocked |= blocked;
                self.shelved |= noted || optional || blocked;
            }
        }
        self
    }

    fn state_of(self, marked: TaskState) -> TaskState {
        match marked {
            TaskState::Open if self.optional => TaskState::Optional,
            TaskState::Open if self.blocked => TaskState::Blocked,
            other => other,
        }
    }
}
