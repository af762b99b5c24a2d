//! Reads line-based logs from the end, and follows them as they grow.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

const CHUNK: u64 = 64 * 1024;
const COMPARED_BYTES: u64 = 4096;

/// The file, or `None` if it does not exist.
pub fn open_optional(path: &Path) -> io::Result<Option<File>> {
    match fs_err::File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        file => Ok(Some(file?.into())),
    }
}

/// The last bytes before `end`: enough to tell whether two logs, or one at two times, agree up to there.
pub fn bytes_before(file: &File, end: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; end.min(COMPARED_BYTES) as usize];
    file.read_exact_at(&mut bytes, end.saturating_sub(COMPARED_BYTES))?;
    Ok(bytes)
}

/// How far a log had been read, and what it held there.
#[derive(Default)]
pub struct Bookmark {
    inode: Option<u64>,
    end: u64,
    before: Vec<u8>,
}

impl Bookmark {
    pub fn at(file: &File, end: u64) -> io::Result<Self> {
        Ok(Self {
            inode: Some(file.metadata()?.ino()),
            end,
            before: bytes_before(file, end).unwrap_or_default(),
        })
    }

    /// Whether the log has since been deleted, replaced, cut or rewritten. A new file may have the old one's inode.
    pub fn is_lost_in(&self, file: Option<&File>) -> bool {
        let holds = |file: &File| {
            Self::at(file, self.end).is_ok_and(|now| (now.inode, &now.before) == (self.inode, &self.before))
        };
        self.inode.is_some() && (self.before.is_empty() && self.end > 0 || !file.is_some_and(holds))
    }
}

/// The lines of a file that are not blank, last first, each with the offset at which it starts.
pub struct Backwards {
    file: Option<File>,
    /// The bytes from `start` that have been read but not yet given out.
    pending: Vec<u8>,
    start: u64,
}

impl Backwards {
    /// A missing file has no lines.
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = open_optional(path)?;
        let start = file
            .as_ref()
            .map(File::metadata)
            .transpose()?
            .map_or(0, |metadata| metadata.len());
        Ok(Self {
            file,
            pending: Vec::new(),
            start,
        })
    }

    fn next_line(&mut self) -> io::Result<Option<(u64, Vec<u8>)>> {
        let Some(file) = &self.file else { return Ok(None) };
        loop {
            if let Some(newline) = memchr::memrchr(b'\n', &self.pending) {
                let line = self.pending.split_off(newline + 1);
                self.pending.pop();
                return Ok(Some((self.start + newline as u64 + 1, line)));
            }
            if self.start == 0 {
                self.file = None;
                return Ok(Some((0, std::mem::take(&mut self.pending))));
            }
            // Doubling keeps one huge line from being copied over and over.
            let length = CHUNK.max(self.pending.len() as u64).min(self.start);
            self.start -= length;
            let mut earlier = vec![0; length as usize];
            file.read_exact_at(&mut earlier, self.start)?;
            earlier.append(&mut self.pending);
            self.pending = earlier;
        }
    }
}

impl Iterator for Backwards {
    type Item = io::Result<(u64, Vec<u8>)>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.next_line() {
                Ok(Some((_, line))) if line.trim_ascii().is_empty() => {}
                other => return other.transpose(),
            }
        }
    }
}

/// Follows a log by its path, so that one which is replaced or cut short is read again from its start.
pub struct Follower {
    path: PathBuf,
    offset: u64,
    bookmark: Bookmark,
}

/// What [`Follower::read`] found.
pub enum Followed<'a> {
    /// Forget what came before: the lines that follow are those of a new file.
    Restarted,
    Line(&'a [u8]),
}

impl Follower {
    /// `offset` must be the start of a line.
    pub fn new(path: PathBuf, offset: u64) -> Self {
        Self {
            path,
            offset,
            bookmark: Bookmark::default(),
        }
    }

    /// Visits what is new. A last line without its newline is left for the next call, as it may be half written.
    pub fn read(&mut self, mut visit: impl FnMut(Followed)) -> io::Result<()> {
        let Some(mut file) = open_optional(&self.path)? else {
            return Ok(());
        };
        if self.bookmark.is_lost_in(Some(&file)) {
            self.offset = 0;
            visit(Followed::Restarted);
        }
        file.seek(SeekFrom::Start(self.offset))?;
        let (mut reader, mut line) = (BufReader::with_capacity(CHUNK as usize, &file), Vec::new());
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            self.offset += line.len() as u64;
            if !line.trim_ascii().is_empty() {
                visit(Followed::Line(line.trim_ascii_end()));
            }
            line.clear();
        }
        self.bookmark = Bookmark::at(&file, self.offset)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_come_last_first_across_chunks() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let long = "x".repeat(200_000);
        std::fs::write(&file, format!("a\n\n{long}\ntorn")).unwrap();
        let lines: Vec<_> = Backwards::open(file.path()).unwrap().map(Result::unwrap).collect();
        assert_eq!(
            lines,
            [(200_004, b"torn".to_vec()), (3, long.into_bytes()), (0, b"a".to_vec())]
        );
    }

    #[test]
    fn a_follower_waits_for_whole_lines_and_notices_a_new_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut follower = Follower::new(file.path().to_owned(), 0);
        let mut seen = Vec::new();
        for content in ["one\ntw", "one\ntwo\n", "3\n", "4\n5\n"] {
            std::fs::write(&file, content).unwrap();
            let visit = |found: Followed| match found {
                Followed::Restarted => seen.push("restarted".to_owned()),
                Followed::Line(line) => seen.push(String::from_utf8_lossy(line).into_owned()),
            };
            follower.read(visit).unwrap();
        }
        assert_eq!(seen, ["one", "two", "restarted", "3", "restarted", "4", "5"]);
    }
}
