//! Asks git which of the files that the task wrote or committed it ignores.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::changes::{Change, Changes};
use crate::model::proof::Doubt;
use crate::policy::doubts::ignored_file;
use crate::policy::ownership::is_bookkeeping;
use crate::system::git::Git;

/// `written` is what the agent's edit tools wrote, absolute or from the project's root.
pub fn ignored_file_doubt(changes: &Changes, written: &BTreeSet<PathBuf>) -> Result<Option<Doubt>> {
    let mut written: BTreeSet<_> = written.iter().filter_map(|path| still_there(changes, path)).collect();
    written.retain(|path| !changes.files.contains_key(path));
    let added = changes.files.iter().filter(|(_, change)| **change == Change::Added);
    let added = added.map(|(path, _)| path.clone()).collect();
    Ok(ignored_file(
        &ignored(changes, written, &[])?,
        &ignored(changes, added, &["--no-index"])?,
    ))
}

/// The file's path from the top, if it is in the project and in no repository inside it.
fn still_there(changes: &Changes, path: &Path) -> Option<PathBuf> {
    let project = &changes.project;
    let real = project.root.join(path).canonicalize().ok()?;
    let inner = real.strip_prefix(&project.work_tree).ok()?;
    let mut folders = real.ancestors().take_while(|folder| *folder != project.work_tree);
    let is_own = real.starts_with(&project.root) && !inner.starts_with(".git");
    (is_own && !folders.any(|folder| folder.join(".git").exists())).then(|| inner.to_owned())
}

fn ignored(changes: &Changes, mut paths: BTreeSet<PathBuf>, options: &[&str]) -> Result<Vec<String>> {
    paths.retain(|path| !is_bookkeeping(&path.to_string_lossy()));
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    // Without `./`, a name that begins with a colon would be read as a pattern.
    let paths: Vec<_> = paths
        .iter()
        .map(|path| [b"./", path.as_os_str().as_bytes(), b"\0"].concat())
        .collect();
    let ask = Git::new(&changes.project.work_tree).command(["check-ignore", "-z", "--stdin"]);
    // It exits with 1 when none is ignored.
    let answer = ask.args(options).input(paths.concat()).output()?.stdout;
    let answer = String::from_utf8_lossy(&answer);
    let names = answer.split_terminator('\0').map(|path| path.trim_start_matches("./"));
    Ok(names.map(|path| changes.name_of(Path::new(path))).collect())
}
