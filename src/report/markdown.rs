//! Keeps text from the agent, issues and users as text in Markdown: no mention, HTML, link, image or table break.
//!
//! A word that could be markup becomes a code span. Unlike a backslash, that stops GitHub's mentions and automatic
//! links too, and it still reads well in a terminal.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::text::{one_line, pattern};

/// A code span in a word may hold spaces.
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:`[^`]+`|[^ ])+"));
/// A whole word that is a code span, or an issue's number, with the punctuation around it.
static MARKED_UP_ALREADY: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^[("']*(?:`[^`]+`|[#$][0-9.]+)[)"'.,;:!?]*$"#));
static MARKUP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\\`*\[\]<>&@|~#$]|://|[Ww]{3}\.|(?:^|[^0-9A-Za-z])_|_(?:$|[^0-9A-Za-z])"));
static BLOCK_MARKER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[-+=]+|[0-9]+[.)])$"));

/// The text on one line of about `limit` characters, safe after a space or at the start of a line.
pub fn inline(text: &str, limit: usize) -> String {
    let text = one_line(text, limit);
    let words = WORD.find_iter(&text).map(|word| match word.as_str() {
        text if MARKED_UP_ALREADY.is_match(text) => text.to_owned(),
        text if MARKUP.is_match(text) || word.start() == 0 && BLOCK_MARKER.is_match(text) => code(text, limit),
        text => text.to_owned(),
    });
    words.collect::<Vec<_>>().join(" ")
}

/// The text as one code span.
pub fn code(text: &str, limit: usize) -> String {
    let text = one_line(text, limit);
    match text.split(|letter| letter != '`').map(str::len).max() {
        _ if text.is_empty() => text,
        None | Some(0) => format!("`{text}`"),
        Some(longest) => format!("{fence} {text} {fence}", fence = "`".repeat(longest + 1)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    #[test]
    fn ordinary_text_is_left_as_it_is() {
        let text = "#12 Fix widget_spins (see `cargo test --all`), for $0.50: it's 100% done!";
        assert_eq!(inline(text, 200), text);
    }

    #[test]
    fn mentions_links_and_html_become_code() {
        assert_eq!(
            inline("ask @octocat\nat https://a.example <b>", 200),
            "ask `@octocat` at `https://a.example` `<b>`"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn no_text_becomes_markup(text in r"([`*_\[\]()<>!&;@|~#$\\=+.:1a \n-]|http://|amp|é){0,20}") {
            let safe = inline(&text, 200);
            let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
            for event in Parser::new_ext(&safe, options) {
                match event {
                    Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) | Event::Code(_) => {}
                    Event::Text(text) => prop_assert!(!text.contains('@') && !text.contains("://"), "{}", safe),
                    other => prop_assert!(false, "{:?} in {}", other, safe),
                }
            }
        }
    }
}
