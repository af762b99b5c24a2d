//! What judging and closing a task will ask git. It is asked while the files are being scanned, when it costs no time.

use std::path::PathBuf;

use jiff::Timestamp;

use super::record::TaskRecord;
use crate::policy::authorship::ReflogEntry;
use crate::system::git::Git;

/// It holds for as long as `HEAD` stays where it was.
pub struct SinceBase {
    base: Option<String>,
    since: Timestamp,
    staged: Option<Vec<PathBuf>>,
    reflog: Vec<ReflogEntry>,
}

impl SinceBase {
    pub fn ask(git: &Git, record: &TaskRecord) -> Self {
        Self {
            base: record.base.clone(),
            since: record.since,
            staged: record.base.as_ref().and_then(|base| git.staged_since(base).ok()),
            reflog: git.reflog_since(record.since),
        }
    }

    pub fn staged(&self, base: &str) -> Option<Vec<PathBuf>> {
        self.staged.clone().filter(|_| self.base.as_deref() == Some(base))
    }

    pub fn reflog(&self, since: Timestamp) -> Option<Vec<ReflogEntry>> {
        (self.since == since).then(|| self.reflog.clone())
    }
}
