//! Removes the files that hank, or bash Hank, can do without. It goes by name, so that no file of the user's is lost.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::model::text::pattern;
use crate::system::git::Git;
use crate::system::project::Project;

/// In `.hank/`. All but the first are bash Hank's.
const TRANSIENT: [&str; 20] = [
    "status.json",
    "progress.json",
    "live.log",
    ".hank_session",
    ".hank_session_history",
    ".claude_session_id",
    ".exit_signals",
    ".response_analysis",
    ".cost_session",
    ".circuit_breaker_state",
    ".circuit_breaker_history",
    ".call_count",
    ".last_reset",
    ".loop_start_sha",
    ".last_output_length",
    ".json_parse_result",
    ".retry_state",
    ".retry_hint",
    ".retry_action",
    ".orchestration_state",
];
static LOG_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\.log|^live\.jsonl)(\.1)?$"));

#[derive(Default)]
pub struct Cleaned {
    pub files: usize,
    pub bytes: u64,
    /// Files that stay because git tracks them.
    pub tracked: Vec<PathBuf>,
}

/// The caller holds the project's lock.
pub fn clean(project: &Project, transient: bool, logs: bool) -> Result<Cleaned> {
    let mut files = Vec::new();
    if transient {
        files.extend(files_in(&project.hank_dir(), |name| {
            TRANSIENT.contains(&name) || name.starts_with(".hank-tmp-")
        })?);
    }
    files.extend(files_in(&project.logs_dir(), |name| {
        logs && LOG_NAME.is_match(name) || transient && name.starts_with("live.jsonl") && LOG_NAME.is_match(name)
    })?);
    let listed = Git::new(&project.root)
        .command(["ls-files", "-z", "--", ".hank"])
        .bytes()?;
    let tracked: HashSet<_> = listed
        .split(|&byte| byte == 0)
        .map(|name| Path::new(OsStr::from_bytes(name)))
        .collect();
    let mut cleaned = Cleaned::default();
    for (path, bytes) in files {
        if tracked.contains(project.relative(&path)) {
            cleaned.tracked.push(project.relative(&path).to_owned());
        } else {
            fs_err::remove_file(&path)?;
            (cleaned.files, cleaned.bytes) = (cleaned.files + 1, cleaned.bytes + bytes);
        }
    }
    cleaned.tracked.sort();
    Ok(cleaned)
}

/// With their sizes. A link is not followed: what it points to is not hank's.
fn files_in(folder: &Path, wanted: impl Fn(&str) -> bool) -> Result<Vec<(PathBuf, u64)>> {
    let mut files = Vec::new();
    if folder.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        for entry in fs_err::read_dir(folder)? {
            let entry = entry?;
            if entry.file_name().to_str().is_some_and(&wanted) && entry.file_type()?.is_file() {
                files.push((entry.path(), entry.metadata()?.len()));
            }
        }
    }
    Ok(files)
}
