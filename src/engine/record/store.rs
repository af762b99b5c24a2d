//! Keeps the records in the git directory. During a run the copies in memory stand, so an agent cannot rewrite one.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use parking_lot::Mutex;

use super::task_record::TaskRecord;
use crate::model::text::digest;
use crate::system::files::{read_state, write_state_unflushed};
use crate::system::project::Project;

/// Beside a record, the files that its agent was asked to write, each ended by a zero.
const WRITTEN: &str = "written";

pub struct TaskRecords {
    folder: PathBuf,
    by_key: Mutex<HashMap<String, TaskRecord>>,
}

impl TaskRecords {
    pub fn open(project: &Project) -> Self {
        let folder = project.private_dir.join("tasks");
        let files = std::fs::read_dir(&folder).into_iter().flatten().flatten();
        let files = files
            .map(|file| file.path())
            .filter(|path| path.extension().is_some_and(|end| end == "json"));
        let records = files.filter_map(|path| read_record(&path));
        let by_key = Mutex::new(records.map(|record| (record.key.clone(), record)).collect());
        Self { folder, by_key }
    }

    pub fn find(&self, key: &str) -> Option<TaskRecord> {
        self.by_key.lock().get(key).cloned()
    }

    /// For a task that has been taken up.
    pub fn get(&self, key: &str) -> Result<TaskRecord> {
        self.find(key).context("a task in hand has no record")
    }

    pub fn all(&self) -> Vec<TaskRecord> {
        self.by_key.lock().values().cloned().collect()
    }

    /// There is one at most.
    pub fn in_checkout(&self) -> Option<TaskRecord> {
        self.by_key.lock().values().find(|record| record.in_checkout).cloned()
    }

    /// For this run only, until it is saved: a task that has changed nothing keeps no base.
    pub fn hold(&self, record: &TaskRecord) {
        self.by_key.lock().insert(record.key.clone(), record.clone());
    }

    pub fn save(&self, record: &TaskRecord) -> Result<()> {
        self.hold(record);
        write_state_unflushed(&self.file(&record.key), record)
    }

    /// The record learns what a call wrote only when the call ends, which a kill would prevent.
    pub fn note_written(&self, key: &str, path: &Path) -> std::io::Result<()> {
        let list = self.file(key).with_extension(WRITTEN);
        let mut list = std::fs::File::options().create(true).append(true).open(list)?;
        list.write_all(&[path.as_os_str().as_bytes(), b"\0"].concat())
    }

    pub fn forget(&self, key: &str) {
        self.by_key.lock().remove(key);
        let _ = std::fs::remove_file(self.file(key));
        let _ = std::fs::remove_file(self.file(key).with_extension(WRITTEN));
    }

    /// The task's title has changed, and its key with it.
    pub fn rename(&self, old: &str, new: &str) -> Result<()> {
        if let Some(mut record) = self.find(old) {
            new.clone_into(&mut record.key);
            self.save(&record)?;
            self.forget(old);
        }
        Ok(())
    }

    fn file(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{}.json", digest(key)))
    }
}

fn read_record(file: &Path) -> Option<TaskRecord> {
    let mut record: TaskRecord = read_state(file)?;
    if record.calling {
        let list = std::fs::read(file.with_extension(WRITTEN)).unwrap_or_default();
        let paths = list.split(|&byte| byte == 0).filter(|path| !path.is_empty());
        record.written.extend(paths.map(|path| OsStr::from_bytes(path).into()));
    }
    Some(record)
}
