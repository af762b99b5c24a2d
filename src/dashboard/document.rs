//! Markdown as a tree that the page builds element by element, so that the page never has to take in HTML.

use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag};
use serde::Serialize;

use crate::report::line::is_web_address;

#[derive(Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Node {
    Text(String),
    Link { url: String },
    Element { tag: &'static str, children: Vec<Node> },
}

/// Deeper than any report goes; what is below it is kept as text.
const DEEPEST: usize = 16;

pub fn parse(markdown: &str) -> Vec<Node> {
    children(&mut Parser::new_ext(markdown, Options::ENABLE_TABLES), "td", 0)
}

/// The nodes up to the end of the enclosing element. `cell` is the tag for a table's cells here.
fn children(events: &mut Parser, cell: &'static str, depth: usize) -> Vec<Node> {
    let mut nodes = Vec::new();
    let mut flattened = 0;
    while let Some(event) = events.next() {
        match event {
            Event::Start(_) if depth == DEEPEST => flattened += 1,
            Event::End(_) if flattened > 0 => flattened -= 1,
            Event::End(_) => break,
            // The report turns the agent's addresses into code, so one in this form is hank's own.
            Event::Start(Tag::Link {
                link_type: LinkType::Autolink,
                dest_url,
                ..
            }) if is_web_address(&dest_url) => {
                children(events, cell, depth + 1);
                nodes.push(Node::Link {
                    url: dest_url.into_string(),
                });
            }
            Event::Start(tag) => {
                let inner = children(events, if tag == Tag::TableHead { "th" } else { "td" }, depth + 1);
                nodes.push(Node::Element {
                    tag: element(&tag, cell),
                    children: inner,
                });
            }
            Event::Code(code) => nodes.push(Node::Element {
                tag: "code",
                children: vec![Node::Text(code.into_string())],
            }),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                nodes.push(Node::Text(text.into_string()))
            }
            _ => nodes.push(Node::Text(" ".to_owned())),
        }
    }
    nodes
}

/// Other links, and images, keep only their words.
fn element(tag: &Tag, cell: &'static str) -> &'static str {
    match tag {
        Tag::Heading {
            level: HeadingLevel::H1,
            ..
        } => "h3",
        Tag::Heading {
            level: HeadingLevel::H2,
            ..
        } => "h4",
        Tag::Heading { .. } => "h5",
        Tag::Paragraph | Tag::HtmlBlock => "p",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) => "pre",
        Tag::List(None) => "ul",
        Tag::List(Some(_)) => "ol",
        Tag::Item => "li",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell => cell,
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        _ => "span",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn html_and_links_become_text() {
        let expected = json!([{"tag": "p", "children": [
            "a ", "<img src=x>", " ", {"tag": "span", "children": ["link"]}, " ", {"tag": "code", "children": ["<b>"]},
        ]}]);
        assert_eq!(json!(parse("a <img src=x> [link](javascript:x) `<b>`")), expected);
    }

    #[test]
    fn only_a_plain_web_address_is_a_link() {
        let tree = json!(parse("<https://example.com/pull/1> <javascript:alert(1)>"));
        assert_eq!(tree[0]["children"][0], json!({"url": "https://example.com/pull/1"}));
        assert_eq!(tree[0]["children"][2]["tag"], "span");
    }

    #[test]
    fn deep_nesting_keeps_its_words() {
        assert!(
            json!(parse(&format!("{}deep", "> ".repeat(10_000))))
                .to_string()
                .contains("deep")
        );
    }
}
