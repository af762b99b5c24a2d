//! What the hooks remember of each conversation, in a small file outside the project.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::text::digest;
use crate::system::files::user_state_dir;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const KEPT_DAYS: u32 = 7;
/// A record is padded to this, so that one write replaces it.
const RECORD_LENGTH: usize = 160;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Memory {
    /// A digest of the overview that was given last.
    pub overview: String,
    /// Tool calls since then.
    pub calls: u32,
    /// Edits since the last reminder.
    pub edits: u32,
    /// How many boxes were ticked when a stop was last refused.
    pub ticks_when_blocked: Option<usize>,
}

pub fn folder() -> PathBuf {
    user_state_dir().join("hooks")
}

/// Changes a conversation's memory under a lock, since parallel tool calls run their hooks together.
pub fn update<T>(conversation: &str, change: impl FnOnce(&mut Memory) -> T) -> Option<T> {
    let folder = folder();
    let path = folder.join(digest(conversation));
    let open = || {
        File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
    };
    let file = open()
        .or_else(|_| std::fs::create_dir_all(&folder).and_then(|()| open()))
        .ok()?;
    file.lock().ok()?;
    let mut record = [0; RECORD_LENGTH];
    let length = file.read_at(&mut record, 0).ok()?;
    let mut memory = serde_json::from_slice(&record[..length]).unwrap_or_default();
    let outcome = change(&mut memory);
    file.write_all_at(
        format!("{:RECORD_LENGTH$}", serde_json::to_string(&memory).ok()?).as_bytes(),
        0,
    )
    .ok()?;
    drop(file);
    if length == 0 {
        prune(&folder);
    }
    Some(outcome)
}

/// Forgets conversations that have long been idle. Looks at most once a day.
fn prune(folder: &Path) {
    let age = |path: &Path| path.metadata().ok()?.modified().ok()?.elapsed().ok();
    let stamp = folder.join("pruned");
    if age(&stamp).is_some_and(|age| age < DAY) || std::fs::write(&stamp, "\n").is_err() {
        return;
    }
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if age(&entry.path()).is_some_and(|age| age > DAY * KEPT_DAYS) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
