//! Puts the text of removed tasks back into a Markdown plan.

use std::ops::Range;

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::append::{line_ending, new_section};
use super::item::{Dialect, Item};
use super::outline::body;
use super::reader;
use super::splice::{Splice, apply_to_text};
use crate::model::task::{Task, TaskState};

/// Inserts the tasks' old text where it was, or in a section of its own if they would not be open there.
pub fn put_back(text: &str, removed: &[&Task], before: &str, dialect: Dialect) -> Vec<Splice> {
    if removed.is_empty() {
        return Vec::new();
    }
    let comparison = Comparison::of(before, text);
    let mut splices = Vec::new();
    let mut restored_to = 0;
    for task in removed {
        let own = comparison.lines_of(&task.span);
        let heading = comparison.lost_heading(own.start).filter(|_| !task.heading.is_empty());
        for lines in heading.map(|line| line..line + 1).into_iter().chain([own]) {
            if lines.start >= restored_to {
                let lines = comparison.with_lost_blanks(lines, restored_to);
                restored_to = lines.end;
                splices.push(comparison.insertion(lines));
            }
        }
    }
    if !body(text).is_empty() && !text.ends_with('\n') {
        let last = splices.iter().position(|splice| splice.range.start == text.len());
        if let Some(last) = last {
            splices[last].text.insert_str(0, line_ending(text));
        }
    }
    let earlier: Vec<_> = removed.iter().copied().cloned().collect();
    let result = reader::read(&apply_to_text(text, splices.clone()), &earlier, dialect).items;
    let is_back = |task: &&Task| {
        let same = |item: &Item| item.task.title == task.title && item.task.state == task.state;
        task.state != TaskState::Open || result.iter().any(|item| same(item) || item.steps.iter().any(same))
    };
    if removed.iter().all(is_back) {
        return splices;
    }
    let own_text = |task: &&Task| format!("{}{}", before[task.span.clone()].trim_end(), line_ending(text));
    vec![new_section(
        text,
        "Reopened",
        &removed.iter().map(own_text).collect::<String>(),
    )]
}

/// The lines of the earlier text, and where each is in the later one.
struct Comparison<'a> {
    before: &'a str,
    text: &'a str,
    old: Vec<Range<usize>>,
    new: Vec<Range<usize>>,
    kept: Vec<Option<usize>>,
}

impl<'a> Comparison<'a> {
    fn of(before: &'a str, text: &'a str) -> Self {
        let old = line_ranges(before);
        let new = line_ranges(text);
        let unticked = |text: &str, lines: &[Range<usize>]| -> Vec<String> {
            let untick = |line: &Range<usize>| text[line.clone()].trim_end().replacen("[x]", "[ ]", 1);
            lines.iter().map(untick).collect()
        };
        let mut kept = vec![None; old.len()];
        for step in capture_diff_slices(Algorithm::Patience, &unticked(before, &old), &unticked(text, &new)) {
            if let DiffOp::Equal { .. } = step {
                for (old_line, new_line) in step.old_range().zip(step.new_range()) {
                    kept[old_line] = Some(new_line);
                }
            }
        }
        Self {
            before,
            text,
            old,
            new,
            kept,
        }
    }

    fn old_line(&self, line: usize) -> &'a str {
        &self.before[self.old[line].clone()]
    }

    fn lines_of(&self, span: &Range<usize>) -> Range<usize> {
        let end = span.start + self.before[span.clone()].trim_end().len();
        self.old.partition_point(|line| line.end <= span.start)..self.old.partition_point(|line| line.start < end)
    }

    /// The heading above a line, if it went with everything between them.
    fn lost_heading(&self, line: usize) -> Option<usize> {
        let is_lost = |&above: &usize| self.kept[above].is_none() || self.old_line(above).trim().is_empty();
        let mut lost = (0..line).rev().take_while(is_lost);
        let heading = lost.find(|&above| self.old_line(above).starts_with('#'));
        heading.filter(|_| !self.old_line(line).starts_with('#'))
    }

    fn with_lost_blanks(&self, lines: Range<usize>, earliest: usize) -> Range<usize> {
        let is_lost_blank = |line: &usize| self.kept[*line].is_none() && self.old_line(*line).trim().is_empty();
        let above = (earliest..lines.start).rev().take_while(is_lost_blank).count();
        let below = (lines.end..self.old.len()).take_while(is_lost_blank).count();
        lines.start - above..lines.end + below
    }

    /// Old lines go after what was added to the line above them, and before any section that was added there.
    fn insertion(&self, lines: Range<usize>) -> Splice {
        let previous = self.kept[..lines.start].iter().rev().flatten().next();
        let next = self.kept[lines.end..].iter().flatten().next();
        let mut between = previous.map_or(0, |line| line + 1)..next.copied().unwrap_or(self.new.len());
        let end = between.end;
        let section = between.find(|&line| self.text[self.new[line].clone()].starts_with('#'));
        let at = self
            .new
            .get(section.unwrap_or(end))
            .map_or(self.text.len(), |line| line.start);
        let mut restored = self.before[self.old[lines.start].start..self.old[lines.end - 1].end].to_owned();
        if !restored.ends_with('\n') && at < self.text.len() {
            restored.push_str(line_ending(self.text));
        }
        Splice::insert(at, restored)
    }
}

fn line_ranges(text: &str) -> Vec<Range<usize>> {
    let mut start = text.len() - body(text).len();
    let mut ranges = Vec::new();
    for line in body(text).split_inclusive('\n') {
        ranges.push(start..start + line.len());
        start += line.len();
    }
    ranges
}
