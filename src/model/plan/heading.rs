//! Takes apart a heading such as "🚀 **Phase 2: Billing** [pending]".

use std::ops::Range;

use super::checks;
use super::marks::HEADING_WORDS;
use super::status::{self, Status};

/// A status is looked for in this many bytes at the end of a heading.
const LONGEST: usize = 400;

#[derive(Clone, Default)]
pub struct Heading {
    /// Without emoji, bold or status.
    pub title: String,
    /// The "2" of "Phase 2".
    pub number: Option<String>,
    /// It says "Task N", so that boxes under it are its steps.
    pub names_a_task: bool,
    /// It is one of the steps of a plan that needs no marks to have tasks.
    pub is_step: bool,
    pub status: Status,
    /// A sign before the title, which is a status unless the headings around it are decorated too.
    pub leading_sign: Status,
    pub is_decorated: bool,
}

impl Heading {
    /// `words` is the heading's text, after any box.
    pub fn of(text: &str, words: Range<usize>) -> Self {
        let mut heading = Self::default();
        let mut start = words.start;
        if text[words.clone()].starts_with(|c| c == '[' || status::is_sign(c))
            && let Some((status, end)) = Status::in_heading(text, words.clone())
        {
            if text[start..].starts_with('[') {
                heading.status = status;
            } else {
                heading.leading_sign = status;
            }
            start = end;
        }
        let rest = text[start..words.end].trim_start_matches(|c: char| " *_#".contains(c) || status::is_emoji(c));
        heading.is_decorated = text[start..words.end - rest.len()].contains(status::is_emoji);
        start = words.end - rest.len();
        let after_number = heading.read_number(rest);
        let end = heading.read_statuses(text, words.end - after_number.len()..words.end);
        let title = text[start..end].replace("**", "");
        heading.title = title.trim_end_matches(|c| " :*_~-–—|([".contains(c)).to_owned();
        heading
    }

    /// Reads "Task 2.1", "Phase IV", "3. Step B" or "TASK-007", and gives what follows.
    fn read_number<'a>(&mut self, title: &'a str) -> &'a str {
        let unnumbered = title.trim_start_matches(|c: char| c.is_ascii_digit() || ".) *".contains(c));
        let starts = |word: &&str| {
            unnumbered
                .get(..word.len())
                .is_some_and(|own| own.eq_ignore_ascii_case(word))
        };
        let Some(word) = HEADING_WORDS.into_iter().find(starts) else {
            return title;
        };
        let after_word = &unnumbered[word.len()..];
        let numbered = after_word.trim_start_matches([' ', '\u{a0}', '#', '-', '*']);
        let rest = numbered.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || ".-".contains(c));
        let number = numbered[..numbered.len() - rest.len()].trim_end_matches(['.', '-']);
        let is_apart = numbered.len() < after_word.len();
        let is_figure = number.starts_with(|c: char| c.is_ascii_digit());
        let is_code = number.starts_with(|c: char| c.is_ascii_uppercase())
            && (number.len() == 1
                || number.chars().all(|c| "IVX".contains(c))
                || number.contains(|c: char| c.is_ascii_digit()));
        if !(is_figure || (is_apart && is_code)) {
            return title;
        }
        self.number = Some(number.to_owned());
        // ralphex takes "Iteration N:" for a task.
        self.names_a_task = word == "task" || (word == "iteration" && rest.starts_with(':'));
        &numbered[number.len()..]
    }

    /// Reads the statuses after the title, and gives the title's end.
    fn read_statuses(&mut self, text: &str, part: Range<usize>) -> usize {
        let mut title_end = part.end;
        let mut read_to = part.start;
        let mut has_words = false;
        let checks = checks::notes(&text[part.clone()]);
        for (offset, c) in text[part.clone()].char_indices() {
            let at = part.start + offset;
            has_words |= c.is_alphanumeric();
            let is_dash = "-–—|".contains(c) && text[..at].ends_with(' ');
            let may_start =
                status::is_sign(c) || (is_dash && has_words) || ("([".contains(c) && text[..at].ends_with([' ', '*']));
            let is_late = at >= read_to && part.end - at <= LONGEST;
            if !is_late || !may_start || checks.iter().any(|note| note.range.contains(&offset)) {
                continue;
            }
            let start = read_to.max(text[..at].trim_end_matches(' ').len());
            if let Some((status, end)) = Status::in_heading(text, start..part.end)
                && !text[end..part.end].trim_start().starts_with(char::is_alphabetic)
            {
                self.status.add(status);
                title_end = title_end.min(start);
                read_to = end;
            }
        }
        title_end
    }
}
