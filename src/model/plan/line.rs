//! Takes apart the first line of a heading or a list item: its box, its title, and the names in it.

use super::item::{Mark, Spelling};
use super::marks;
use super::outline::{Entry, Kind};
use crate::model::task::{Task, TaskState};

const BOX: Spelling = Spelling::new("[ ]", "[x]", "[!]");
/// For a box that has to be added, or that would otherwise read as the start of a link.
const SPACED_BOX: Spelling = Spelling::new("[ ] ", "[x] ", "[!] ");
const BARE: Spelling = Spelling::new("[ ] ", "[DONE] ", "[!] ");
/// bash Hank's `[DONE]`, which goes when the task is no longer done.
pub const DONE_NOTE: Spelling = Spelling::new("", " [DONE] ", "");

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Form {
    Checkbox,
    /// `- [#12] title`
    Issue,
    /// It has no box. It is a task only in a list that uses `[DONE]`.
    #[default]
    Bare,
}

#[derive(Default)]
pub struct Line {
    pub title: String,
    pub form: Form,
    pub state: TaskState,
    pub marks: Vec<Mark>,
    pub has_done_note: bool,
}

impl Line {
    pub fn of(text: &str, entry: &Entry) -> Self {
        let whole = &text[entry.text.clone()];
        let place = |rest: &str| entry.text.end - rest.len();
        let boxed = match entry.kind {
            Kind::Heading(_) => whole.trim_start_matches(|c: char| c.is_ascii_digit() || ".)- ".contains(c)),
            Kind::Item { .. } => whole,
            Kind::Paragraph => {
                return Self {
                    title: whole.to_owned(),
                    ..Self::default()
                };
            }
        };
        let mut line = Self::default();
        let mut words = whole;
        if let Some(state) = marks::checkbox(boxed) {
            let after = marks::after_box(boxed);
            let spelling = if after.starts_with(['(', '[', ':']) {
                SPACED_BOX
            } else {
                BOX
            };
            let with_space = place(boxed)..place(after.strip_prefix(' ').unwrap_or(after));
            line.marks
                .push(Mark::new(place(boxed)..place(after), spelling).within(with_space));
            let starred = marks::after_star(after);
            words = starred.unwrap_or(after).trim_start();
            line.form = Form::Checkbox;
            line.state = match state {
                TaskState::Open if starred.is_some() => TaskState::Optional,
                // Kiro's `[-]` is work in progress. Elsewhere it is work that was dropped.
                TaskState::Optional if starred.is_none() && marks::outline_number(words).is_some() => TaskState::Open,
                state => state,
            };
        } else if matches!(entry.kind, Kind::Item { .. }) && words.starts_with('[') && marks::issue(words).is_some() {
            line.form = Form::Issue;
            line.marks.push(Mark::missing(place(boxed), SPACED_BOX));
        } else {
            line.marks.push(Mark::missing(place(boxed), BARE));
        }
        line.take_title(marks::first_line(words).trim_end(), place(words));
        line
    }

    fn take_title(&mut self, words: &str, at: usize) {
        let Some(note) = marks::done_mark(words, self.form != Form::Checkbox) else {
            self.title = words.to_owned();
            return;
        };
        let title = format!("{} {}", words[..note.start].trim_end(), &words[note.end..]);
        self.title = title.trim().to_owned();
        self.state = TaskState::Done;
        self.has_done_note = true;
        let range = at + note.start..at + note.end;
        self.marks.push(Mark::new(range.clone(), DONE_NOTE).within(range));
    }

    /// A task with the names that it gives itself, and the dependencies in its first paragraph.
    pub fn task(&self, paragraph: &str) -> Task {
        let issue = marks::issue(&self.title);
        let named = issue.map_or(self.title.as_str(), |(_, rest)| rest);
        let id = marks::id(named)
            .or_else(|| marks::spec_kit_id(named))
            .or_else(|| marks::outline_number(named));
        Task {
            title: self.title.clone(),
            issue: issue.map(|(number, _)| number),
            id: id.map(str::to_owned),
            after: marks::dependencies(paragraph),
            bare: self.form == Form::Bare,
            ..Task::default()
        }
    }
}
