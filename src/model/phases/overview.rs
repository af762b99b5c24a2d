//! Reads `.plan/overview.md`, and rewrites the parts of its lines that show progress.

use std::ops::Range;

use crate::model::plan::marks::{self, DECORATION};
use crate::model::plan::splice::Splice;
use crate::model::plan::{self, body};
use crate::model::task::{Task, TaskState};

const LINE_ENDS: [char; 2] = ['\n', '\r'];
const ARROWS: [&str; 4] = ["→", "->", "=>", "⟶"];
/// Longer spellings come before those that they start with.
const STATUS_WORDS: [(&str, Status); 11] = [
    ("completed", Status::Complete),
    ("complete", Status::Complete),
    ("done", Status::Complete),
    ("in_progress", Status::InProgress),
    ("in progress", Status::InProgress),
    ("in-progress", Status::InProgress),
    ("active", Status::InProgress),
    ("blocked", Status::InProgress),
    ("pending", Status::Pending),
    ("not started", Status::Pending),
    ("todo", Status::Pending),
];
const NO_BLOCKER: [&str; 11] = [
    "",
    "none",
    "none yet",
    "none so far",
    "none currently",
    "currently none",
    "none at the moment",
    "n/a",
    "no",
    "nothing",
    "no blockers",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Pending,
    InProgress,
    Complete,
}

/// What a phase's line says of its progress.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Standing {
    pub ticked: bool,
    pub status: Option<Status>,
    /// Items done, and items in all.
    pub count: Option<(usize, usize)>,
    /// It was closed with items left open, on purpose.
    pub forced: bool,
}

/// `- [ ] id: title → in_progress (1/2)`
#[derive(Clone, Debug)]
pub struct PhaseLine {
    pub id: String,
    pub title: String,
    pub standing: Standing,
    pub line: usize,
    /// The line, read as an item of a plan.
    pub task: Task,
    box_at: Range<usize>,
    /// The status and count after the arrow. Empty, at the end of the line, if there are none.
    status_at: Range<usize>,
    end: usize,
}

#[derive(Clone, Debug)]
pub struct Overview {
    pub text: String,
    pub phases: Vec<PhaseLine>,
    current_at: Range<usize>,
}

impl Overview {
    /// `None` if there is no `current_phase:` line: other projects keep other things under the same name.
    pub fn parse(text: String) -> Option<Self> {
        let current_at = find_current(&text)?;
        let tasks = plan::parse(&text).tasks;
        let listed = |task: &Task| simplified(&task.heading).ends_with("phases");
        let has_section = tasks.iter().any(listed);
        let is_phase = |task: &&Task| task.parent.is_none() && (listed(task) || !has_section);
        let phases = tasks
            .iter()
            .filter(is_phase)
            .filter_map(|task| PhaseLine::parse(&text, task))
            .collect();
        Some(Self {
            text,
            phases,
            current_at,
        })
    }

    pub fn title(&self) -> &str {
        body(&self.text)
            .split(LINE_ENDS)
            .find_map(|line| line.trim().strip_prefix("# "))
            .unwrap_or("Plan")
            .trim()
    }

    /// The value of `current_phase`, as written.
    pub fn current_name(&self) -> &str {
        &self.text[self.current_at.clone()]
    }

    pub fn current_line(&self) -> usize {
        self.text[..self.current_at.start].matches('\n').count() + 1
    }

    pub fn current(&self) -> Option<usize> {
        self.position(self.current_name())
            .or_else(|| self.position(self.current_name().split([' ', ':']).next()?))
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.phases.iter().position(|phase| phase.id.eq_ignore_ascii_case(id))
    }

    /// The lines under `## Blockers` that name something.
    pub fn blockers(&self) -> Vec<&str> {
        let is_heading =
            |line: &str| line.starts_with('#') && line.trim_start_matches('#').starts_with(char::is_whitespace);
        let opens = |line: &&str| is_heading(line) && ["blockers", "blocker"].contains(&simplified(line).as_str());
        let section = self
            .text
            .split(LINE_ENDS)
            .map(str::trim)
            .skip_while(|line| !opens(line))
            .skip(1);
        let mut in_comment = false;
        let visible = section.take_while(|line| !is_heading(line)).filter(|line| {
            let hidden = in_comment || line.starts_with("<!--");
            in_comment = hidden && !line.contains("-->");
            !hidden
        });
        let entries = visible.map(|line| marks::after_list_marker(line).unwrap_or(line));
        let unresolved = entries.filter(|entry| marks::checkbox(entry) != Some(TaskState::Done));
        unresolved
            .filter(|entry| !NO_BLOCKER.contains(&simplified(entry).as_str()))
            .collect()
    }

    /// Gives the phases these standings, one each, and makes this one current. Only what differs is rewritten.
    pub fn rewrite(&self, standings: &[Standing], current: Option<usize>) -> Vec<Splice> {
        let mut edits = Vec::new();
        if let Some(current) = current.filter(|&current| Some(current) != self.current()) {
            let space = if self.text[..self.current_at.start].ends_with(':') {
                " "
            } else {
                ""
            };
            edits.push(Splice::replace(
                self.current_at.clone(),
                format!("{space}{}", self.phases[current].id),
            ));
        }
        for (phase, &new) in self.phases.iter().zip(standings) {
            if new.ticked != phase.standing.ticked {
                edits.push(Splice::replace(
                    phase.box_at.clone(),
                    if new.ticked { "[x]" } else { "[ ]" }.to_owned(),
                ));
            }
            if (Standing {
                ticked: new.ticked,
                ..phase.standing
            }) != new
            {
                let arrow = if phase.status_at.is_empty() { " → " } else { "" };
                edits.push(Splice::replace(
                    phase.status_at.clone(),
                    format!("{arrow}{}", new.words()),
                ));
            }
        }
        edits
    }

    /// The text with one more phase after the last.
    pub fn with_phase(&self, id: &str, title: &str) -> String {
        plan::splice::apply_to_text(&self.text, vec![self.add_phase(id, title)])
    }

    pub fn add_phase(&self, id: &str, title: &str) -> Splice {
        let at = self.phases.last().map_or(self.text.len(), |last| last.end);
        let newline = plan::line_ending(&self.text);
        // Without a phase to follow, the line could fall under any heading.
        let heading = if self.phases.is_empty() {
            format!("{newline}{newline}# Phases")
        } else {
            String::new()
        };
        Splice::insert(at, format!("{heading}{newline}- [ ] {id}: {title} → pending"))
    }
}

impl Standing {
    fn words(self) -> String {
        let status = self
            .status
            .unwrap_or(if self.ticked { Status::Complete } else { Status::Pending });
        match self.count {
            Some((done, all)) => format!("{status} ({done}/{all}{})", if self.forced { ", forced" } else { "" }),
            None => status.to_string(),
        }
    }

    /// Reads a status and its count from the start of a text, and gives their length.
    fn parse(text: &str) -> Option<(Self, usize)> {
        let starts = |word: &str| {
            text.get(..word.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(word))
        };
        let (word, status) = STATUS_WORDS.into_iter().find(|(word, _)| starts(word))?;
        let rest = &text[word.len()..];
        if rest.trim_start().starts_with(char::is_alphanumeric) {
            return None;
        }
        let plain = Self {
            status: Some(status),
            ..Self::default()
        };
        let counted = || {
            let (inside, after) = rest.trim_start().strip_prefix('(')?.split_once(')')?;
            let (figures, forced) = inside
                .strip_suffix(", forced")
                .map_or((inside, false), |figures| (figures, true));
            let (done, all) = figures.split_once('/')?;
            let count = Some((done.trim().parse().ok()?, all.trim().parse().ok()?));
            Some((Self { count, forced, ..plain }, text.len() - after.len()))
        };
        Some(counted().unwrap_or((plain, word.len())))
    }
}

impl PhaseLine {
    fn parse(text: &str, task: &Task) -> Option<Self> {
        let line = marks::first_line(&text[task.span.start..]).trim_end();
        let end = task.span.start + line.len();
        let boxed = marks::after_list_marker(line)?;
        let ticked = marks::checkbox(boxed)? == TaskState::Done;
        let words = marks::after_box(boxed);
        // A title may hold arrows too ("Session → JWT"), so the last one that has a status after it counts.
        let statuses = ARROWS.iter().filter_map(|arrow| {
            words.rmatch_indices(arrow).find_map(|(at, _)| {
                let after = words[at + arrow.len()..].trim_start().trim_start_matches(DECORATION);
                let (standing, length) = Standing::parse(after)?;
                Some((at, standing, end - after.len()..end - after.len() + length))
            })
        });
        let (named, standing, status_at) =
            statuses
                .max_by_key(|(at, ..)| *at)
                .unwrap_or((words.len(), Standing::default(), end..end));
        let name = words[..named].trim_end_matches('-').trim();
        let (id, title) = name
            .split_once([':', '：'])
            .or_else(|| name.split_once(' '))
            .unwrap_or((name, ""));
        let undecorated = |text: &str| text.trim().trim_matches(['*', '`']).trim().to_owned();
        Some(Self {
            id: undecorated(id),
            title: undecorated(title),
            standing: Standing { ticked, ..standing },
            line: task.line,
            task: task.clone(),
            box_at: end - boxed.len()..end - words.len(),
            status_at,
            end,
        })
    }
}

/// Where the value of `current_phase:` is.
fn find_current(text: &str) -> Option<Range<usize>> {
    let decoration = |c: char| c.is_whitespace() || "*`\"'\u{feff}".contains(c);
    let mut start = 0;
    text.split_inclusive(LINE_ENDS).find_map(|whole| {
        let (line_start, line) = (start, marks::first_line(whole));
        start += whole.len();
        let (key, value) = line.split_once(':')?;
        let is_key = key
            .trim_start_matches(['-', '>'])
            .trim_matches(decoration)
            .eq_ignore_ascii_case("current_phase");
        let value = value.trim_start_matches(decoration);
        let at = line_start + line.len() - value.len();
        is_key.then(|| at..at + value.trim_end_matches(decoration).len())
    })
}

/// In lower case, without the punctuation around it.
fn simplified(text: &str) -> String {
    text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase()
}
