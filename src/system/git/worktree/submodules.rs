//! A worktree's submodules are clones of its own, which go when it does. Commits that no remote has travel between
//! them, and outlive them, under refs in the repository itself.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::Result;

use super::registry::REGISTRY;
use crate::system::git::Git;
use crate::system::process::stop::Stopped;

const KEPT: &str = "refs/hank/submodules";

struct Submodule {
    name: String,
    path: String,
}

/// Checks out the commits that `worktree` names, whether they were made by a worker or in the user's `checkout`.
pub fn update(worktree: &Git, checkout: &Git) -> Result<()> {
    update_below(worktree, &checkout.dir, checkout)
}

/// `users` is the folder in the checkout that corresponds to `parent`.
fn update_below(parent: &Git, users: &Path, checkout: &Git) -> Result<()> {
    for submodule in listed(parent) {
        let own = Git::new(parent.dir.join(&submodule.path));
        let users = users.join(&submodule.path);
        let mut updated = check_out(parent, &submodule, &users);
        if updated.is_err() && own.dir.join(".git").exists() {
            fetch_from_everywhere(&own, &users, checkout)?;
            updated = check_out(parent, &submodule, &users);
        }
        match updated {
            Ok(()) => update_below(&own, &users, checkout)?,
            // The user works without it.
            Err(error) if !users.join(".git").exists() && !error.is::<Stopped>() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

fn listed(git: &Git) -> Vec<Submodule> {
    if !has_any(git) {
        return Vec::new();
    }
    let paths = git.names([
        "config",
        "-z",
        "--file=.gitmodules",
        "--get-regexp",
        r"^submodule\..*\.path$",
    ]);
    let parse = |setting: &String| {
        let (key, path) = setting.split_once('\n')?;
        Some(Submodule {
            name: key.strip_prefix("submodule.")?.strip_suffix(".path")?.to_owned(),
            path: path.to_owned(),
        })
    };
    let submodules = paths.unwrap_or_default();
    submodules
        .iter()
        .filter_map(parse)
        .filter(|it| git.dir.join(&it.path).is_dir())
        .collect()
}

/// Clones from the user's own copy where there is one, which needs no network and no passphrase.
fn check_out(parent: &Git, submodule: &Submodule, users: &Path) -> Result<()> {
    let mut settings = Vec::new();
    let mut _alone = None;
    if users.join(".git").exists() {
        settings.push(format!("submodule.{}.url={}", submodule.name, users.display()));
        settings.push("protocol.file.allow=always".to_owned());
    } else {
        // This writes the configuration that all worktrees share.
        _alone = Some(REGISTRY.lock());
    }
    let command = parent.command(settings.iter().flat_map(|setting| ["-c", setting]));
    let update = command.args(["submodule", "update", "--init", "--force", "--checkout", "--"]);
    update.args([&submodule.path]).text()?;
    Ok(())
}

/// The commit may be a worker's, the user's, or one that only the submodule's remote has.
fn fetch_from_everywhere(own: &Git, users: &Path, checkout: &Git) -> Result<()> {
    keep_commits(checkout)?;
    fetch(own, checkout, &format!("{KEPT}/*:{KEPT}/*"))?;
    if users.join(".git").exists()
        && let Ok(remote) = Git::new(users).run(["remote", "get-url", "origin"])
    {
        let _ = own.run([
            "fetch",
            "--quiet",
            "--",
            &remote,
            "+refs/heads/*:refs/remotes/upstream/*",
        ]);
    }
    Ok(())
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
