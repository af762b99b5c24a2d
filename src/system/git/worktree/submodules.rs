//! A worktree's submodules are clones of its own, which go when it does. Commits that no remote has travel between
//! them, and outlive them, under refs in the repository itself.

use std::ffi::OsStr;

use anyhow::Result;

use super::REGISTRY;
use crate::system::git::Git;

const KEPT: &str = "refs/hank/submodules";

/// Checks out the commits that `worktree` names, whether they were made by a worker or in the user's `checkout`.
pub fn update(worktree: &Git, checkout: &Git) -> Result<()> {
    if !has_any(worktree) {
        return Ok(());
    }
    // This writes the configuration that all worktrees share.
    let alone = REGISTRY.lock();
    worktree.run(["submodule", "init"])?;
    drop(alone);
    let update = || {
        worktree
            .run(["submodule", "update", "--init", "--recursive", "--force"])
            .map(drop)
    };
    update().or_else(|_| {
        keep_commits(checkout)?;
        fetch_kept(worktree)?;
        update()
    })
}

pub fn keep_commits(git: &Git) -> Result<()> {
    for submodule in checked_out(git) {
        let unpushed = submodule
            .run(["rev-list", "--max-count=1", "HEAD", "--not", "--remotes"])
            .unwrap_or_default();
        if !unpushed.is_empty() {
            fetch(git, &submodule, &format!("HEAD:{KEPT}/{unpushed}"))?;
        }
    }
    Ok(())
}

pub fn fetch_kept(git: &Git) -> Result<()> {
    checked_out(git)
        .iter()
        .try_for_each(|submodule| fetch(submodule, git, &format!("{KEPT}/*:{KEPT}/*")))
}

fn fetch(into: &Git, from: &Git, refspec: &str) -> Result<()> {
    let fetch = into.command(["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"]);
    fetch.args([from.dir.as_os_str(), OsStr::new(refspec)]).text().map(drop)
}

fn has_any(git: &Git) -> bool {
    git.dir.join(".gitmodules").exists()
}

fn checked_out(git: &Git) -> Vec<Git> {
    let list = || git.run(["submodule", "foreach", "--quiet", "--recursive", "pwd"]).ok();
    has_any(git)
        .then(list)
        .flatten()
        .unwrap_or_default()
        .lines()
        .map(Git::new)
        .collect()
}
