//! Decides which headings and list items are tasks, and in what state.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use pulldown_cmark::HeadingLevel;

use super::outline::{self, Entry, Kind};
use super::{checks, marks, wording};
use crate::model::task::{Task, TaskState};
use crate::model::text::{clip, digest};

const LONGEST_HEADING: usize = 200;

/// How a task is written, and so how it is ticked.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Checkbox,
    /// `- [#12] title`
    Issue,
    /// An item of a list that uses `[DONE]`.
    Bare,
}

pub struct Found {
    pub task: Task,
    pub form: Form,
    /// Where its box is, or would go.
    pub mark_at: usize,
    pub done_mark: Option<Range<usize>>,
}

/// An entry's first line, taken apart.
struct Line {
    title: String,
    form: Form,
    state: TaskState,
    mark_at: usize,
    done_mark: Option<Range<usize>>,
}

/// What an entry passes on to those under it.
#[derive(Clone, Copy, Default)]
struct Scope {
    task: Option<usize>,
    heading: Option<usize>,
    optional: bool,
    blocked: bool,
    /// Under a heading that takes its tasks out of the order of work.
    shelved: bool,
}

pub fn read(text: &str, earlier: &[Task]) -> Vec<Found> {
    let entries = outline::entries(text);
    let lines: Vec<_> = entries.iter().map(|entry| Line::of(text, entry)).collect();
    let task_lists = bare_task_lists(&entries, &lines, earlier);
    let mut found: Vec<Found> = Vec::new();
    let mut scopes: Vec<Scope> = Vec::with_capacity(entries.len());
    let mut numbering = Numbering::default();
    let mut title_possible = true;
    for (index, (entry, line)) in entries.iter().zip(&lines).enumerate() {
        let above = entry.parent.map(|parent| scopes[parent]).unwrap_or_default();
        let is_task = !line.title.is_empty()
            && (line.form != Form::Bare || matches!(entry.kind, Kind::Item { list } if task_lists.contains(&list)));
        let is_title = !is_task && entry.kind == Kind::Heading(HeadingLevel::H1) && std::mem::take(&mut title_possible);
        let mut scope = above.within(entry, line, is_task, is_title);
        if let Kind::Heading(_) = entry.kind {
            scope.heading = Some(index);
            numbering.new_stage = true;
        }
        if is_task {
            let task = Task {
                key: numbering.key(&line.title),
                state: scope.state_of(line.state),
                parent: above.task,
                stage: (!scope.shelved).then(|| numbering.stage()),
                heading: above
                    .heading
                    .map(|heading| clip(&lines[heading].title, LONGEST_HEADING))
                    .unwrap_or_default(),
                line: numbering.line(text, entry.span.start),
                span: entry.span.clone(),
                bare: line.form == Form::Bare,
                ..named(&line.title, &text[entry.text.clone()])
            };
            (scope.task, title_possible) = (Some(found.len()), false);
            found.push(Found {
                task,
                form: line.form,
                mark_at: line.mark_at,
                done_mark: line.done_mark.clone(),
            });
        }
        scopes.push(scope);
    }
    add_checks(text, &mut found);
    found
}

/// A check belongs to the innermost task that holds it, and to those above as far as they require that task.
fn add_checks(text: &str, found: &mut [Found]) {
    for note in checks::notes(text) {
        let at = note.range.start;
        let mut next = found
            .partition_point(|found| found.task.span.start <= at)
            .checked_sub(1);
        let mut holder = None;
        while let Some(index) = next {
            let task = &mut found[index].task;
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

/// The lists whose items are tasks without needing a box.
fn bare_task_lists(entries: &[Entry], lines: &[Line], earlier: &[Task]) -> HashSet<usize> {
    let items = entries.iter().zip(lines).filter_map(|(entry, line)| match entry.kind {
        Kind::Item { list } => Some((list, line)),
        Kind::Heading(_) => None,
    });
    let mut lists: HashSet<_> = items
        .clone()
        .filter(|(_, line)| line.done_mark.is_some())
        .map(|(list, _)| list)
        .collect();
    // A list that has lost its last mark is known by its tasks. A note that repeats one of a marked list's is no task.
    let mut unplaced: HashSet<_> = earlier
        .iter()
        .filter(|task| task.bare)
        .map(|task| task.title.as_str())
        .collect();
    for (_, line) in items.clone().filter(|(list, _)| lists.contains(list)) {
        unplaced.remove(&*line.title);
    }
    lists.extend(
        items
            .filter(|(_, line)| line.form == Form::Bare && unplaced.contains(&*line.title))
            .map(|(list, _)| list),
    );
    lists
}

/// A task with the names that it gives itself and its dependencies.
fn named(title: &str, paragraph: &str) -> Task {
    let issue = marks::issue(title);
    Task {
        title: title.to_owned(),
        issue: issue.map(|(number, _)| number),
        id: marks::id(issue.map_or(title, |(_, rest)| rest)).map(str::to_owned),
        after: marks::notes(paragraph)
            .iter()
            .flat_map(marks::Note::dependencies)
            .map(str::to_owned)
            .collect(),
        ..Task::default()
    }
}

impl Line {
    fn of(text: &str, entry: &Entry) -> Self {
        let whole = &text[entry.text.clone()];
        let is_item = matches!(entry.kind, Kind::Item { .. });
        let unnumbered = whole.trim_start_matches(|c: char| !is_item && (c.is_ascii_digit() || ".)- ".contains(c)));
        let checkbox = marks::checkbox(unnumbered);
        let words = if checkbox.is_some() {
            marks::after_box(unnumbered)
        } else {
            whole
        };
        let words_at = entry.text.end - words.trim_start().len();
        let words = marks::first_line(words.trim_start()).trim_end();
        let done_mark = marks::done_mark(words, checkbox.is_none());
        let unmarked = done_mark.as_ref().map(|mark| {
            let joined = format!("{} {}", words[..mark.start].trim_end(), &words[mark.end..]);
            joined.trim().to_owned()
        });
        let form = match checkbox {
            Some(_) => Form::Checkbox,
            None if is_item && words.starts_with('[') && marks::issue(words).is_some() => Form::Issue,
            None => Form::Bare,
        };
        Self {
            title: unmarked.unwrap_or_else(|| words.to_owned()),
            form,
            state: if done_mark.is_some() {
                TaskState::Done
            } else {
                checkbox.unwrap_or_default()
            },
            mark_at: entry.text.end - unnumbered.len(),
            done_mark: done_mark.map(|mark| words_at + mark.start..words_at + mark.end),
        }
    }
}

impl Scope {
    fn within(mut self, entry: &Entry, line: &Line, is_task: bool, is_title: bool) -> Self {
        let noted = !is_title && wording::has_optional_note(&line.title);
        self.optional |= noted;
        self.blocked |= line.state == TaskState::Blocked;
        if matches!(entry.kind, Kind::Heading(_)) && !is_task {
            let label = wording::unnumbered(&line.title);
            let (optional, blocked) = (!is_title && wording::is_optional(label), wording::is_blocked(label));
            self.optional |= optional;
            self.blocked |= blocked;
            self.shelved |= noted || optional || blocked;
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

/// Hands out keys, stages and line numbers, to tasks in order.
#[derive(Default)]
struct Numbering {
    seen: HashMap<String, usize>,
    stages: usize,
    new_stage: bool,
    counted_to: usize,
    newlines: usize,
}

impl Numbering {
    fn key(&mut self, title: &str) -> String {
        let name = digest(checks::without_notes(title));
        match self
            .seen
            .entry(name.clone())
            .and_modify(|times| *times += 1)
            .or_insert(1)
        {
            1 => name,
            times => format!("{name}-{times}"),
        }
    }

    fn stage(&mut self) -> usize {
        if std::mem::take(&mut self.new_stage) || self.stages == 0 {
            self.stages += 1;
        }
        self.stages - 1
    }

    fn line(&mut self, text: &str, at: usize) -> usize {
        let at = at.max(self.counted_to);
        self.newlines += memchr::memchr_iter(b'\n', &text.as_bytes()[self.counted_to..at]).count();
        self.counted_to = at;
        self.newlines + 1
    }
}
