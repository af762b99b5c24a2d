//! Finds one field in a line of JSON without parsing the line, to decide whether it is worth parsing.

use std::sync::OnceLock;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use memchr::memmem::Finder;

pub struct Field {
    /// With its quotes. Inside a string they would be escaped, so text cannot pass for a key.
    key: &'static str,
    finder: OnceLock<Finder<'static>>,
}

impl Field {
    pub const fn new(key: &'static str) -> Self {
        Self {
            key,
            finder: OnceLock::new(),
        }
    }

    /// The line from the start of the first value with this key.
    pub fn value<'a>(&self, line: &'a [u8]) -> Option<&'a [u8]> {
        let mut keys = self.finder.get_or_init(|| Finder::new(self.key)).find_iter(line);
        keys.find_map(|at| line[at + self.key.len()..].trim_ascii_start().strip_prefix(b":"))
            .map(<[u8]>::trim_ascii_start)
    }

    /// A string value that has no escapes.
    pub fn word<'a>(&self, line: &'a [u8]) -> Option<&'a [u8]> {
        let text = self.value(line)?.strip_prefix(b"\"")?;
        Some(&text[..memchr::memchr(b'"', text)?])
    }
}

pub fn timestamp(line: &[u8]) -> Option<Timestamp> {
    static TIMESTAMP: Field = Field::new("\"timestamp\"");
    static PARSER: DateTimeParser = DateTimeParser::new();
    PARSER.parse_timestamp(TIMESTAMP.word(line)?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_looks_like_the_key_is_passed_over() {
        let line = br#"{"a": "kind", "b": "\"kind\": \"no\"", "kind" : "yes"}"#;
        assert_eq!(Field::new("\"kind\"").word(line), Some(&b"yes"[..]));
    }
}
