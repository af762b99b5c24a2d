//! An append-only log with a twin in the git directory, so that no row is lost to `git clean` or `rm -rf .hank`.

use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err::{File, OpenOptions};

use crate::system::files::lines::bytes_before;

pub struct GuardedLog {
    log: File,
    twin: File,
    length: u64,
    /// Whether the log has had to be put back since this was last taken.
    pub restored: bool,
}

impl GuardedLog {
    /// Between runs the log is the user's to edit or delete, and the twin follows it. With `trust_twin`, as after a
    /// crash, a log that has lost rows is put back.
    pub fn open(path: &Path, twin: PathBuf, trust_twin: bool) -> Result<Self> {
        let mut this = Self {
            log: open_for_append(path)?,
            twin: open_for_append(&twin)?,
            length: 0,
            restored: false,
        };
        this.reconcile(trust_twin)?;
        Ok(this)
    }

    /// Appends one whole line, or nothing.
    pub fn append(&mut self, row: &impl serde::Serialize) -> Result<()> {
        self.check()?;
        let mut line = serde_json::to_vec(row)?;
        line.push(b'\n');
        self.write(&line)
    }

    /// Puts the log back if it was deleted, replaced or cut.
    pub fn check(&mut self) -> Result<()> {
        let ours = self.log.metadata()?.ino();
        if std::fs::metadata(self.log.path()).is_ok_and(|found| found.ino() == ours && found.len() == self.length) {
            return Ok(());
        }
        self.log = open_for_append(self.log.path())?;
        self.reconcile(true)
    }

    /// A handle with which to flush the log to disk without holding up its writer.
    pub fn handle(&self) -> io::Result<File> {
        self.log.try_clone()
    }

    fn reconcile(&mut self, trust_twin: bool) -> Result<()> {
        let (log_length, twin_length) = (self.log.metadata()?.len(), self.twin.metadata()?.len());
        let shared = log_length.min(twin_length);
        let agree = bytes_before(self.log.file(), shared)? == bytes_before(self.twin.file(), shared)?;
        let kept = if agree { shared } else { 0 };
        let log_is_whole = agree && log_length >= twin_length;
        self.restored |= trust_twin && !log_is_whole;
        let (from, to) = if trust_twin && !log_is_whole {
            (&self.twin, &self.log)
        } else {
            (&self.log, &self.twin)
        };
        copy_from(kept, from, to).with_context(|| cannot_record(to.path()))?;
        self.length = self.log.metadata()?.len();
        // A torn last line must not swallow the next row.
        if bytes_before(self.log.file(), self.length)?
            .last()
            .is_some_and(|&last| last != b'\n')
        {
            self.write(b"\n")?;
        }
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if let Err(error) = self.log.write_all(bytes).and_then(|()| self.twin.write_all(bytes)) {
            let _ = (self.log.set_len(self.length), self.twin.set_len(self.length));
            return Err(error).with_context(|| cannot_record(self.log.path()));
        }
        self.length += bytes.len() as u64;
        Ok(())
    }
}

pub fn cannot_record(path: &Path) -> String {
    format!(
        "cannot record to {}, so nothing more will be spent. Is the disk full?",
        path.display()
    )
}

fn open_for_append(path: &Path) -> io::Result<File> {
    fs_err::create_dir_all(path.parent().unwrap_or(path))?;
    OpenOptions::new().read(true).append(true).create(true).open(path)
}

fn copy_from(offset: u64, mut from: &File, to: &File) -> io::Result<()> {
    to.set_len(offset)?;
    io::Seek::seek(&mut from, io::SeekFrom::Start(offset))?;
    io::copy(&mut io::BufReader::with_capacity(1 << 18, from), &mut to.file()).map(drop)
}
