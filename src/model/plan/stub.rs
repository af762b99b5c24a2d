//! Tells a text that says something from one that is only a frame.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::outline::body;

/// Whether the text holds nothing but headings, comments and blanks.
pub fn is_only_headings(text: &str) -> bool {
    let mut in_heading = false;
    let mut html = String::new();
    for event in Parser::new(body(text)) {
        match event {
            Event::Start(Tag::Heading { .. }) => in_heading = true,
            Event::End(TagEnd::Heading(_)) => in_heading = false,
            Event::Html(line) => html.push_str(&line),
            Event::Start(Tag::HtmlBlock) | Event::End(TagEnd::HtmlBlock) | Event::Rule => {}
            Event::Text(words) if words.trim().is_empty() => {}
            _ if in_heading => {}
            _ => return false,
        }
    }
    html.split("-->")
        .all(|part| part.trim().is_empty() || part.trim_start().starts_with("<!--"))
}

/// What the text says outside these parts of it.
pub fn outside(text: &str, parts: impl Iterator<Item = Range<usize>>) -> String {
    let mut parts: Vec<_> = parts.collect();
    parts.sort_by_key(|part| part.start);
    let mut rest = String::new();
    let mut from = 0;
    for part in parts.into_iter().chain(std::iter::once(text.len()..text.len())) {
        let between = text.get(from..part.start).unwrap_or_default();
        if between.contains(char::is_alphanumeric) {
            rest.push_str(between);
        }
        from = from.max(part.end);
    }
    rest
}
