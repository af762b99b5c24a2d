//! Finds the headings and list items of a Markdown text, with their places in it.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use super::fences::without_inner_fences;
use super::marks;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Heading(HeadingLevel),
    /// Items of one list share its number.
    Item {
        list: usize,
    },
    /// A line of prose outside any list. The list that follows it is under it, as under a label.
    Paragraph,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub kind: Kind,
    /// The enclosing item, or else the paragraph or heading above.
    pub parent: Option<usize>,
    /// Its first paragraph, after the list marker or the hashes.
    pub text: Range<usize>,
    /// All of it: an item with what is nested in it, a heading with its section.
    pub span: Range<usize>,
}

impl Entry {
    pub fn first_line(&self, text: &str) -> Range<usize> {
        self.text.start..self.text.start + marks::first_line(&text[self.text.clone()]).trim_end().len()
    }
}

/// The text without its byte-order mark.
pub fn body(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// Every heading, item and line of prose in order, leaving out code and comments.
pub fn entries(text: &str) -> Vec<Entry> {
    let skipped = text.len() - body(text).len();
    let mut reader = Reader {
        text,
        ..Reader::default()
    };
    // Pasted text has no-break spaces, which Markdown takes for letters. Two spaces keep every offset.
    let spaced = without_inner_fences(with_line_feeds(&body(text).replace('\u{a0}', "  ")));
    let place = |offset: usize| text.floor_char_boundary(offset + skipped);
    for (event, range) in Parser::new(&spaced).into_offset_iter() {
        reader.read(event, place(range.start)..place(range.end));
    }
    reader.entries
}

/// The parser does not end a code fence at a lone carriage return, and would hide every task after it.
fn with_line_feeds(text: &str) -> String {
    let stretches: Vec<_> = text.split("\r\n").map(|stretch| stretch.replace('\r', "\n")).collect();
    stretches.join("\r\n")
}

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    entries: Vec<Entry>,
    headings: Vec<(HeadingLevel, usize)>,
    paragraph: Option<usize>,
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
            // A label straight after a list is part of its last item to Markdown, and not to its writer.
            let is_label = self.text[..range.start].ends_with('\n') && self.text[range.start..].starts_with("**");
            if self.items.is_empty() || is_label {
                self.paragraph(range.start);
            }
        }
        match event {
            Event::Start(Tag::Paragraph) if self.items.is_empty() => {
                self.stray_item(range.start);
                self.paragraph(range.start);
            }
            Event::Start(Tag::Heading { level, .. }) if self.items.is_empty() => self.heading(level, range),
            Event::Start(Tag::List(_)) => {
                self.leading = false;
                self.lists.push(range.start);
            }
            Event::End(TagEnd::List(_)) => drop(self.lists.pop()),
            Event::Start(Tag::Item) => {
                self.leading = !self.boxed_heading(range.clone());
                if self.leading {
                    self.item(self.lists.last().copied().unwrap_or_default(), range);
                }
                self.items.push(self.entries.len() - 1);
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
        self.end_paragraph(range.start);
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

    /// Reads `- [ ] ### Title` as the heading that it is meant to be, and says whether the item was one.
    fn boxed_heading(&mut self, range: Range<usize>) -> bool {
        if !self.items.is_empty() {
            return false;
        }
        let line = marks::first_line(&self.text[range.clone()]).trim_end();
        let boxed = marks::after_list_marker(line).filter(|boxed| marks::checkbox(boxed).is_some());
        let Some(boxed) = boxed else { return false };
        let hashes = marks::after_box(boxed)
            .trim_start()
            .split_once(' ')
            .map_or("", |(word, _)| word);
        let level = HeadingLevel::try_from(hashes.len()).ok();
        let Some(level) = level.filter(|_| hashes.len() > 1 && hashes.bytes().all(|byte| byte == b'#')) else {
            return false;
        };
        let end = range.start + line.len();
        self.heading(level, range);
        if let Some(entry) = self.entries.last_mut() {
            entry.text = end - boxed.len()..end;
        }
        true
    }

    fn paragraph(&mut self, start: usize) {
        let is_item = self.entries.last().is_some_and(|last| last.span.start >= start);
        if is_item {
            return;
        }
        self.end_paragraph(start);
        self.leading = false;
        self.paragraph = Some(self.entries.len());
        self.entries.push(Entry {
            kind: Kind::Paragraph,
            parent: self.headings.last().map(|&(_, index)| index),
            text: start..start + marks::first_line(&self.text[start..]).trim_end().len(),
            span: start..self.text.len(),
        });
    }

    fn end_paragraph(&mut self, at: usize) {
        if let Some(paragraph) = self.paragraph.take() {
            self.entries[paragraph].span.end = at;
        }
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
                .or(self.paragraph)
                .or(self.headings.last().map(|&(_, index)| index)),
            text: start..start + length,
            span: range.end - whole.len()..range.end,
        });
    }

    /// Markdown does not start a list in the middle of a paragraph or of HTML, but a line with a box is meant as one.
    fn stray_item(&mut self, start: usize) {
        let start = self.text.len() - marks::after_colours(&self.text[start..]).len();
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
