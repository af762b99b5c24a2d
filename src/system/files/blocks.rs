//! Reads a long log in blocks of whole lines: parsed on several cores, folded in order, in flat memory.

use parking_lot::Mutex;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::mpsc::{Receiver, Sender, channel};

const BLOCK: u64 = 256 * 1024;
/// Folding is serial, so more would only queue up for their turn.
const MOST_THREADS: usize = 4;

pub struct Block<'a> {
    offset: u64,
    bytes: &'a [u8],
}

impl<'a> Block<'a> {
    /// The lines that are not blank, each with its newline if it has one, and the offset at which it starts.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &'a [u8])> {
        let (offset, bytes, mut start) = (self.offset, self.bytes, 0);
        let ends = memchr::memchr_iter(b'\n', bytes)
            .map(|newline| newline + 1)
            .chain([bytes.len()]);
        ends.map(move |end| (offset + start as u64, &bytes[std::mem::replace(&mut start, end)..end]))
            .filter(|(_, line)| !line.trim_ascii_start().is_empty())
    }

    /// Maps the lines into a list that is allocated once.
    pub fn parse<T>(&self, parse: impl Fn(u64, &'a [u8]) -> T) -> Vec<T> {
        let mut parsed = Vec::with_capacity(memchr::memchr_iter(b'\n', self.bytes).count() + 1);
        parsed.extend(self.lines().map(|(offset, line)| parse(offset, line)));
        parsed
    }
}

/// A block's place in the queue for the state, which is handed from each block to the next.
pub struct Turn<'a, S> {
    from: Receiver<&'a mut S>,
    to: Sender<&'a mut S>,
}

impl<S> Turn<'_, S> {
    /// Waits until every earlier block has been folded.
    pub fn take(self, fold: impl FnOnce(&mut S)) {
        if let Ok(state) = self.from.recv() {
            fold(state);
            let _ = self.to.send(state);
        }
    }
}

/// `work` parses a block and then must take its turn. `range` starts at the start of a line, and may end past the file.
pub fn fold<S: Send>(
    file: &File,
    range: Range<u64>,
    state: &mut S,
    work: impl Fn(Block, Turn<S>) + Sync,
) -> io::Result<()> {
    let range = range.start..range.end.min(file.metadata()?.len());
    let blocks = range.end.saturating_sub(range.start).div_ceil(BLOCK) as usize;
    let (first, mut last) = channel();
    let _ = first.send(state);
    let queue = Mutex::new((range, &mut last));
    let drain = || {
        let mut buffer = Vec::new();
        loop {
            let mut guard = queue.lock();
            let (left, last) = &mut *guard;
            let offset = left.start;
            let length = read_lines(file, left, &mut buffer)?;
            if length == 0 {
                return Ok(());
            }
            let (to, next) = channel();
            let from = std::mem::replace(*last, next);
            drop(guard);
            work(
                Block {
                    offset,
                    bytes: &buffer[..length],
                },
                Turn { from, to },
            );
        }
    };
    let cores = if blocks > 1 {
        std::thread::available_parallelism().map_or(1, usize::from)
    } else {
        1
    };
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..cores.min(blocks).min(MOST_THREADS))
            .map(|_| scope.spawn(drain))
            .collect();
        let own = drain();
        others
            .into_iter()
            .try_for_each(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))?;
        own
    })
}

/// Takes whole lines off the front of `left`, and returns how many bytes of `buffer` they fill.
fn read_lines(file: &File, left: &mut Range<u64>, buffer: &mut Vec<u8>) -> io::Result<usize> {
    let (most, mut filled) = (left.end.saturating_sub(left.start) as usize, 0);
    let length = loop {
        let end = most.min(filled + BLOCK as usize);
        buffer.resize(buffer.len().max(end), 0);
        file.read_exact_at(&mut buffer[filled..end], left.start + filled as u64)?;
        match memchr::memrchr(b'\n', &buffer[filled..end]) {
            _ if end == most => break most,
            Some(newline) => break filled + newline + 1,
            None => filled = end,
        }
    };
    left.start += length as u64;
    Ok(length)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn every_line_is_folded_once_and_in_order() {
        let mut lines: Vec<_> = (0..40_000).map(|number| format!("{number:030}\n")).collect();
        lines.insert(9_000, "x".repeat(3 * BLOCK as usize) + "\n");
        lines.push("torn".to_owned());
        let (mut file, text) = (tempfile::tempfile().unwrap(), format!("\r\n{}", lines.concat()));
        file.write_all(text.as_bytes()).unwrap();
        let mut seen = Vec::new();
        fold(&file, 0..u64::MAX, &mut seen, |block, turn| {
            assert!(
                block
                    .lines()
                    .all(|(offset, line)| text.as_bytes()[offset as usize..].starts_with(line))
            );
            turn.take(|seen| {
                seen.extend(
                    block
                        .lines()
                        .map(|(_, line)| String::from_utf8_lossy(line).into_owned()),
                )
            });
        })
        .unwrap();
        assert!(seen == lines);
    }
}
