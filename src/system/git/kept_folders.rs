//! What a task's branch cannot hold: repositories that its agent made, and uncommitted edits in submodules. They wait in
//! a folder, and go back when the task is taken up.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use super::Git;
use super::snapshot::{Scanner, Snapshot};
use super::state_folder::state_folder;
use crate::system::project::Project;

pub fn home(project: &Project) -> PathBuf {
    state_folder("kept", project)
}

pub fn all(project: &Project) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(home(project)).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

/// Named after the tip too, so that a task that starts afresh does not get what an earlier try left.
pub fn of_branch(project: &Project, branch: &str, tip: &str) -> PathBuf {
    home(project).join(format!("{}-{}", branch.replace('/', "-"), &tip[..tip.len().min(8)]))
}

/// The repositories inside the work tree at `top`, from the top.
pub fn repositories_in(top: &Path, snapshot: &Snapshot) -> Vec<PathBuf> {
    let tracked = snapshot.index.entries().filter(|entry| entry.is_repository());
    let untracked = snapshot.dirty.values().filter(|file| file.untracked);
    let folders = tracked
        .map(|entry| entry.path())
        .chain(untracked.map(|file| file.path.as_path()));
    let folders = folders.filter(|folder| top.join(folder).join(".git").exists());
    folders.map(|folder| folder.components().collect()).collect()
}

/// Moves what exists only in this repository to `kept`.
pub fn keep(repository: &Path, kept: &Path) -> Result<()> {
    // A submodule's `.git` is a file, and its commits are kept under refs.
    if repository.join(".git").is_dir() {
        return move_to(repository, kept);
    }
    take_edits(repository, kept)
}

/// Moves a submodule's uncommitted edits to `kept`, and leaves it as it is committed.
pub fn take_edits(repository: &Path, kept: &Path) -> Result<()> {
    let snapshot = Scanner::new(repository).scan(&|_| true)?;
    for file in snapshot.dirty.values() {
        let path = repository.join(&file.path);
        let is_submodule = !file.untracked && !path.is_symlink() && path.join(".git").exists();
        if is_submodule {
            take_edits(&path, &kept.join(&file.path))?;
        } else if path
            .symlink_metadata()
            .is_ok_and(|found| file.untracked || !found.is_dir())
        {
            move_to(&path, &kept.join(&file.path))?;
        }
    }
    if !snapshot.dirty.is_empty() {
        Git::new(repository).run(["reset", "--quiet", "--hard"])?;
    }
    Ok(())
}

/// Moves everything back into the work tree at `top`. What cannot be moved stays kept.
pub fn put_back(kept: &Path, top: &Path) -> Result<()> {
    let mut entries = WalkDir::new(kept).min_depth(1).into_iter();
    while let Some(Ok(entry)) = entries.next() {
        let is_repository = entry.file_type().is_dir() && entry.path().join(".git").exists();
        if is_repository {
            entries.skip_current_dir();
        }
        if is_repository || !entry.file_type().is_dir() {
            let _ = move_to(entry.path(), &top.join(entry.path().strip_prefix(kept)?));
        }
    }
    for entry in WalkDir::new(kept).contents_first(true).into_iter().flatten() {
        if !entry
            .path()
            .ancestors()
            .take(entry.depth())
            .any(|above| above.join(".git").exists())
        {
            let _ = std::fs::remove_dir(entry.path());
        }
    }
    Ok(())
}

/// `wanted`, or the first name after it that is free.
pub fn free_name(wanted: PathBuf) -> PathBuf {
    let mut name = wanted.into_os_string();
    while Path::new(&name).exists() {
        name.push("+");
    }
    name.into()
}

pub fn move_to(from: &Path, to: &Path) -> Result<()> {
    fs_err::create_dir_all(to.parent().unwrap_or(to))?;
    let _ = std::fs::remove_dir(to);
    ensure!(!to.is_dir(), "{} is in the way", to.display());
    // The state folder may be on another file system than the checkout, where a rename would fail.
    let moved = Command::new("mv").arg("-f").args([from, to]).output()?;
    ensure!(
        moved.status.success(),
        "{}",
        String::from_utf8_lossy(&moved.stderr).trim()
    );
    Ok(())
}
