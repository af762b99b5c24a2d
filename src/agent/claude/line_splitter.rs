//! Cuts the agent's stream into events in flat memory: a long line waits on disk until it is known to matter.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};

use serde_json::Value;

use super::stream::{Head, abridged, decode};
use crate::system::files::MIB;

const IN_MEMORY: u64 = MIB;
/// A longer line is logged but not parsed.
const LONGEST: u64 = 32 * MIB;

#[derive(Default)]
pub struct LineSplitter {
    line: Vec<u8>,
    length: u64,
    spilled: Option<File>,
    /// The line is too long, or could not be kept.
    lost: bool,
}

impl LineSplitter {
    pub fn split(&mut self, mut bytes: &[u8], mut visit: impl FnMut(Value)) {
        while let Some(newline) = memchr::memchr(b'\n', bytes) {
            self.extend(&bytes[..newline]);
            if let Some(event) = self.finish() {
                visit(event);
            }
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

    fn finish(&mut self) -> Option<Value> {
        let event = match self.spilled.take() {
            _ if self.lost => None,
            Some(file) => decode_spilled(&file),
            None => decode(&self.line),
        };
        self.line.clear();
        self.length = 0;
        self.lost = false;
        event
    }
}

fn decode_spilled(mut file: &File) -> Option<Value> {
    file.rewind().ok()?;
    serde_json::from_reader(BufReader::new(file))
        .ok()
        .filter(Head::matters)?;
    file.rewind().ok()?;
    decode(&abridged(BufReader::new(file).bytes().map_while(Result::ok)))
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
        let (mut splitter, mut events) = (LineSplitter::default(), 0);
        stream
            .as_bytes()
            .chunks(50_000)
            .for_each(|chunk| splitter.split(chunk, |_| events += 1));
        assert_eq!(events, 3);
    }
}
