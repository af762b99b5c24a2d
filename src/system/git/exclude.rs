//! Keeps hank's records out of git, without adding a file to the project.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Git;
use crate::system::files::write_atomic;
use crate::system::project::Project;

/// What hank writes in `.hank/`.
pub const RECORDS: [&str; 4] = ["cost_log.jsonl", "audit_log.jsonl", "status.json", "logs"];

/// `path` is from the top of the work tree.
pub fn is_record(path: &str) -> bool {
    let inner = path
        .strip_prefix(".hank/")
        .or_else(|| Some(path.rsplit_once("/.hank/")?.1));
    inner.is_some_and(|inner| RECORDS.iter().any(|record| Path::new(inner).starts_with(record)))
}

/// Where the records really are, from the top, if `.hank` is a link to another folder of the work tree.
pub fn real_records(project: &Project) -> Vec<PathBuf> {
    let real = project.hank_dir().canonicalize().unwrap_or_default();
    match real.strip_prefix(&project.work_tree) {
        Ok(folder) if !folder.ends_with(".hank") => RECORDS.map(|name| folder.join(name)).to_vec(),
        _ => Vec::new(),
    }
}

/// A line of `.gitignore` for this path alone.
pub fn pattern_for(path: &Path) -> String {
    format!("/{}", path.to_string_lossy().replace(['[', '\\'], "?"))
}

pub fn ignore_records(project: &Project) -> Result<()> {
    let file = project.common_git_dir().join("info/exclude");
    let mut content = std::fs::read(&file).unwrap_or_default();
    let patterns = RECORDS
        .iter()
        .map(|name| format!("**/.hank/{name}"))
        .chain([".hank-tmp-*".to_owned()])
        .chain(real_records(project).into_iter().map(|path| pattern_for(&path)));
    let present = String::from_utf8_lossy(&content).into_owned();
    let missing: Vec<_> = patterns
        .filter(|pattern| !present.lines().any(|line| line == pattern))
        .collect();
    if missing.is_empty() {
        return Ok(());
    }
    content.extend(format!("\n# hank's records\n{}\n", missing.join("\n")).bytes());
    write_atomic(&file, content)
}

/// Ignoring does nothing for these, as they are in the index. Bash Hank ignored none of its files.
pub fn tracked_records(project: &Project) -> Result<Vec<String>> {
    let paths = RECORDS.map(|name| format!(".hank/{name}"));
    let listed = Git::new(&project.root)
        .command(["ls-files", "--"])
        .args(&paths)
        .text()?;
    Ok(paths
        .into_iter()
        .filter(|path| listed.lines().any(|line| line.starts_with(path)))
        .collect())
}
