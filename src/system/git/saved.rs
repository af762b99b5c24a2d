//! Saves the user's uncommitted changes under a private ref, touching neither their files nor their index.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;

use super::Git;
use super::snapshot::{LARGE_FILE, Snapshot};

const PREFIX: &str = "refs/hank/saved";
const REFS_KEPT: usize = 50;

pub struct Saved {
    /// A commit of the files as they were. Its first parent holds what was staged.
    pub reference: String,
    /// Files that were left out for their size.
    pub too_large: Vec<String>,
}

pub fn reference(run_id: &str) -> String {
    format!("{PREFIX}/{run_id}")
}

pub fn save(git: &Git, git_dir: &Path, snapshot: &Snapshot, names: &[&str], run_id: &str) -> Result<Saved> {
    let scratch = tempfile::tempdir_in(git_dir)?;
    let index = scratch.path().join("index");
    let with_index = |args: &[&str]| git.command(args).env("GIT_INDEX_FILE", &index);
    if git_dir.join("index").exists() {
        fs_err::copy(git_dir.join("index"), &index)?;
    }
    let commit = |message: &str, parent: Option<&str>| {
        let commit = git.command([
            "commit-tree",
            "--no-gpg-sign",
            "-m",
            message,
            &with_index(&["write-tree"]).text()?,
        ]);
        // Planning needs no identity of the user's, so saving must not either.
        let commit = [
            "GIT_AUTHOR_NAME",
            "GIT_AUTHOR_EMAIL",
            "GIT_COMMITTER_NAME",
            "GIT_COMMITTER_EMAIL",
        ]
        .into_iter()
        .fold(commit, |commit, name| commit.env(name, "hank"));
        commit.args(parent.into_iter().flat_map(|parent| ["-p", parent])).text()
    };
    // An index with conflicts in it cannot be written as a tree.
    let staged = commit("Staged before a run of hank", snapshot.head.as_deref())
        .ok()
        .or(snapshot.head.clone());
    let (mut paths, mut too_large) = (Vec::new(), Vec::new());
    for &name in names {
        let path = &snapshot.dirty[name].path;
        match git.dir.join(path).symlink_metadata() {
            Ok(metadata) if metadata.is_dir() => {}
            Ok(metadata) if metadata.len() > LARGE_FILE => too_large.push(name.to_owned()),
            _ => paths.extend([path.as_os_str().as_bytes(), b"\0"].concat()),
        }
    }
    with_index(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"])
        .input(paths)
        .text()?;
    let reference = reference(run_id);
    git.run([
        "update-ref",
        &reference,
        &commit("Uncommitted before a run of hank", staged.as_deref())?,
    ])?;
    let all = git.run(["for-each-ref", "--sort=-refname", "--format=delete %(refname)", PREFIX])?;
    let stale: String = all.lines().skip(REFS_KEPT).map(|line| format!("{line}\n")).collect();
    if !stale.is_empty() {
        git.command(["update-ref", "--stdin"]).input(stale).text()?;
    }
    Ok(Saved { reference, too_large })
}
