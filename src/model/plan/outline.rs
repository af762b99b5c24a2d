//! Finds the headings and list items of a Markdown text, with their places in it.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use super::marks;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Heading(HeadingLevel),
    /// Items of one list share its number.
    Item {
        list: usize,
    },
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub kind: Kind,
    /// The enclosing item, or else the heading above.
    pub parent: Option<usize>,
    /// Its first paragraph, after the list marker or the hashes.
    pub text: Range<usize>,
    /// All of it: an item with what is nested in it, a heading with its section.
    pub span: Range<usize>,
}

/// The text without its byte-order mark.
pub fn body(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// Every heading and item in order, leaving out code and comments.
pub fn entries(text: &str) -> Vec<Entry> {
    let skipped = text.len() - body(text).len();
    let mut reader = Reader {
        text,
        ..Reader::default()
    };
    // Pasted text has no-break spaces, which Markdown takes for letters. Two spaces keep every offset.
    let spaced = body(text).replace('\u{a0}', "  ");
    let place = |offset: usize| text.floor_char_boundary(offset + skipped);
    for (event, range) in Parser::new(&spaced).into_offset_iter() {
        reader.read(event, place(range.start)..place(range.end));
    }
    reader.entries
}

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    entries: Vec<Entry>,
    headings: Vec<(HeadingLevel, usize)>,
    items: Vec<usize>,
    lists: Vec<usize>,
    /// Whether the latest entry's first paragraph is still being read.
    leading: bool,
    /// What ends the comment or verbatim element that the HTML being read is in.
    hidden_until: Option<&'static str>,
    after_break: bool,
}

impl Reader<'_> {
    fn read(&mut self, event: Event, range: Range<usize>) {
        if std::mem::take(&mut self.after_break) && !matches!(event, Event::End(_)) {
            self.stray_item(range.start);
        }
        match event {
            Event::Start(Tag::Heading { level, .. }) if self.items.is_empty() => self.heading(level, range),
            Event::Start(Tag::List(_)) => {
                self.leading = false;
                self.lists.push(range.start);
            }
            Event::End(TagEnd::List(_)) => drop(self.lists.pop()),
            Event::Start(Tag::Item) => {
                self.item(self.lists.last().copied().unwrap_or_default(), range);
                self.items.push(self.entries.len() - 1);
                self.leading = true;
            }
            Event::End(TagEnd::Item) => {
                self.leading = false;
                self.items.pop();
            }
            Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_) | Tag::HtmlBlock) | Event::End(TagEnd::Paragraph) => {
                (self.leading, self.hidden_until) = (false, None);
            }
            Event::Html(line) => self.html(&line, range.start),
            Event::SoftBreak | Event::HardBreak => self.after_break = true,
            Event::Text(_) | Event::Code(_) if self.leading => {
                if let Some(entry) = self.entries.last_mut() {
                    entry.text.end = entry.text.end.max(range.end);
                }
            }
            _ => {}
        }
    }

    fn heading(&mut self, level: HeadingLevel, range: Range<usize>) {
        while let Some((_, closed)) = self.headings.pop_if(|(above, _)| *above >= level) {
            self.entries[closed].span.end = range.start;
        }
        let line = marks::first_line(&self.text[range.clone()]);
        let words = line.trim_start_matches('#').trim_start();
        let start = range.start + line.len() - words.len();
        let unclosed = words.trim_end().trim_end_matches('#');
        let words = if unclosed.ends_with([' ', '\t']) {
            unclosed
        } else {
            words
        };
        self.entries.push(Entry {
            kind: Kind::Heading(level),
            parent: self.headings.last().map(|&(_, index)| index),
            text: start..start + words.trim_end().len(),
            span: range.start..self.text.len(),
        });
        self.headings.push((level, self.entries.len() - 1));
    }

    fn item(&mut self, list: usize, range: Range<usize>) {
        let whole = self.text[range.clone()].trim_start_matches(|c: char| c.is_whitespace() || c == '>');
        let words = marks::after_list_marker(whole).unwrap_or(whole);
        let start = range.end - words.len();
        // In "- > - - x" only the innermost item has text, and only it may cost a scan of the line.
        let is_outer = words.starts_with('>') || marks::after_list_marker(words).is_some();
        let length = if is_outer { 0 } else { marks::first_line(words).len() };
        self.entries.push(Entry {
            kind: Kind::Item { list },
            parent: self
                .items
                .last()
                .copied()
                .or(self.headings.last().map(|&(_, index)| index)),
            text: start..start + length,
            span: range.end - whole.len()..range.end,
        });
    }

    /// Markdown does not start a list in the middle of a paragraph or of HTML, but a line with a box is meant as one.
    fn stray_item(&mut self, start: usize) {
        let line = marks::first_line(&self.text[start..]);
        if marks::after_list_marker(line.trim_start())
            .and_then(marks::checkbox)
            .is_some()
        {
            self.item(start, start..start + line.len());
            self.leading = false;
        }
    }

    fn html(&mut self, line: &str, start: usize) {
        if self.hidden_until.is_none() && !line.trim().is_empty() {
            self.stray_item(start);
            let hiding = [
                ("<!--", "-->"),
                ("<pre", "</pre"),
                ("<code", "</code"),
                ("<script", "</script"),
            ];
            self.hidden_until = hiding
                .into_iter()
                .find(|(open, _)| line.contains(open))
                .map(|(_, close)| close);
        }
        self.hidden_until.take_if(|close| line.contains(*close));
    }
}
