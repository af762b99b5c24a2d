//! Cuts an agent's stream into lines of JSON in flat memory: a long line waits on disk until it is known to matter.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::model::text::pattern;
use crate::system::files::MIB;

const IN_MEMORY: u64 = MIB;
/// A longer line is logged but not parsed.
const LONGEST: u64 = 32 * MIB;

/// JavaScript can write half of a surrogate pair, which no Rust string can hold.
static SURROGATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}"));

/// At least this many bytes are kept from each end of a string.
const STRING_PIECE: usize = 128 * 1024;
/// The bytes after the backslash in the longest escape.
const UNICODE_ESCAPE: usize = "u0000".len();

pub struct LineSplitter {
    /// Asked of each line that has waited on disk.
    matters: fn(&mut dyn Read) -> bool,
    line: Vec<u8>,
    length: u64,
    spilled: Option<File>,
    /// The line is too long, or could not be kept.
    lost: bool,
}

impl LineSplitter {
    pub fn new(matters: fn(&mut dyn Read) -> bool) -> Self {
        Self {
            matters,
            line: Vec::new(),
            length: 0,
            spilled: None,
            lost: false,
        }
    }

    pub fn split(&mut self, mut bytes: &[u8], mut visit: impl FnMut(&[u8])) {
        while let Some(newline) = memchr::memchr(b'\n', bytes) {
            self.extend(&bytes[..newline]);
            self.finish(&mut visit);
            bytes = &bytes[newline + 1..];
        }
        self.extend(bytes);
    }

    fn extend(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        self.lost |= self.length > LONGEST;
        if !self.lost {
            self.line.extend_from_slice(bytes);
            self.lost = self.length > IN_MEMORY && self.spill().is_err();
        }
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.spilled {
            Some(file) => file,
            None => self.spilled.insert(tempfile::tempfile()?),
        };
        file.write_all(&self.line)?;
        self.line.clear();
        Ok(())
    }

    fn finish(&mut self, visit: &mut impl FnMut(&[u8])) {
        match self.spilled.take() {
            _ if self.lost => {}
            Some(file) => {
                if let Some(line) = self.read_back(&file) {
                    visit(&line);
                }
            }
            None => visit(&self.line),
        }
        self.line.clear();
        self.length = 0;
        self.lost = false;
    }

    fn read_back(&self, mut file: &File) -> Option<Vec<u8>> {
        file.rewind().ok()?;
        if !(self.matters)(&mut file) {
            return None;
        }
        file.rewind().ok()?;
        Some(abridged(BufReader::new(file).bytes().map_while(Result::ok)))
    }
}

/// `None` for junk or a cut line.
pub fn parse(line: &str) -> Option<Value> {
    serde_json::from_str(line)
        .or_else(|_| serde_json::from_str(&SURROGATE.replace_all(line, "?")))
        .ok()
}

/// A line of JSON without the middle of each very long string. A status block is at one end of its text or the other.
fn abridged(line: impl Iterator<Item = u8>) -> Vec<u8> {
    let mut kept = Vec::new();
    // Where each piece of the open string starts, never inside an escape. Empty between strings.
    let mut pieces: Vec<usize> = Vec::new();
    let mut escape_ends_in = 0;
    for byte in line {
        kept.push(byte);
        match (escape_ends_in, byte) {
            (0, b'"') if pieces.is_empty() => pieces.push(kept.len()),
            (0, b'"') => pieces.clear(),
            (0, b'\\') => escape_ends_in = UNICODE_ESCAPE,
            (0, _) => {}
            (UNICODE_ESCAPE, b'u') | (..UNICODE_ESCAPE, _) => escape_ends_in -= 1,
            _ => escape_ends_in = 0,
        }
        if escape_ends_in == 0 && pieces.last().is_some_and(|start| kept.len() - start >= STRING_PIECE) {
            if let [_, second, third] = pieces[..] {
                kept.drain(second..third);
                pieces.pop();
            }
            pieces.push(kept.len());
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_parsed_up_to_the_limit_however_they_arrive() {
        let event = |length: u64| format!("{{\"type\":\"result\"{}}}\n", " ".repeat(length as usize - 17));
        let stream = [
            event(20),
            "junk\n".into(),
            event(LONGEST + 1),
            event(IN_MEMORY + 1),
            event(20),
        ]
        .concat();
        let mut splitter = LineSplitter::new(|_| true);
        let mut events = 0;
        for chunk in stream.as_bytes().chunks(50_000) {
            splitter.split(chunk, |line| {
                events += usize::from(parse(&String::from_utf8_lossy(line)).is_some())
            });
        }
        assert_eq!(events, 3);
    }

    #[test]
    fn a_very_long_string_keeps_both_ends_whatever_it_is_made_of() {
        for filler in ["a", "\\", "\"", "\u{1}", "é\n\u{1}\\u"] {
            let text = format!("first{}last", filler.repeat(5 * STRING_PIECE));
            let line = serde_json::json!({"type": "result", "result": text, "after": "short"}).to_string();
            let line = abridged(line.bytes());
            let event = parse(&String::from_utf8_lossy(&line)).unwrap();
            let text = event["result"].as_str().unwrap();
            assert!(
                line.len() < 4 * STRING_PIECE && text.starts_with("first") && text.ends_with("last"),
                "{filler}"
            );
            assert_eq!(event["after"], "short");
        }
    }
}
