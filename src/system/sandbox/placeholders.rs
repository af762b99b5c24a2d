//! The empty files that the CLI's Linux sandbox puts where a command must not create one.
//!
//! They exist while a command runs, and make `git add -A` fail. A CLI that is killed leaves them behind.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use crate::system::files::write_atomic;
use crate::system::git::Git;
use crate::system::project::Project;

const IN_PROJECT: &str = ".bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile .ripgreprc .vscode \
    .zprofile .zshrc .claude/agents .claude/commands .claude/hooks .claude/launch.json .claude/loop.md \
    .claude/output-styles .claude/routines .claude/scheduled_tasks.json .claude/settings.json \
    .claude/settings.local.json .claude/skills .claude/workflows";
const IN_GIT_DIR: &str = "config.lock config.worktree";

/// The `env` of `--settings` that hides them from the agent's git alone, by a list that is written to `list`.
pub fn hide(place: &Project, list: &Path) -> Result<Value> {
    // Naming a list replaces the user's own, so ours starts with it.
    let mut rules = own_ignore_list(&place.root)
        .and_then(|path| std::fs::read(path).ok())
        .unwrap_or_default();
    let is_real = |path: &PathBuf| path.symlink_metadata().is_ok_and(|found| !is_placeholder(&found));
    for path in IN_PROJECT
        .split(' ')
        .map(|name| place.root.join(name))
        .filter(|path| !is_real(path))
    {
        rules.extend(b"\n/");
        for &byte in path.strip_prefix(&place.work_tree)?.as_os_str().as_encoded_bytes() {
            rules.extend(br"\[*?".contains(&byte).then_some(b'\\').into_iter().chain([byte]));
        }
    }
    write_atomic(list, rules)?;
    let taken: usize = std::env::var("GIT_CONFIG_COUNT")
        .ok()
        .and_then(|count| count.parse().ok())
        .unwrap_or(0);
    Ok(json!({
        "GIT_CONFIG_COUNT": (taken + 1).to_string(),
        format!("GIT_CONFIG_KEY_{taken}"): "core.excludesFile",
        format!("GIT_CONFIG_VALUE_{taken}"): list.to_string_lossy(),
    }))
}

fn own_ignore_list(project: &Path) -> Option<PathBuf> {
    if let Ok(path) = Git::new(project).run(["config", "--type=path", "core.excludesFile"]) {
        return Some(project.join(path));
    }
    let xdg = std::env::var_os("XDG_CONFIG_HOME")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from);
    Some(
        xdg.or_else(|| Some(std::env::home_dir()?.join(".config")))?
            .join("git/ignore"),
    )
}

/// Neither git nor an editor makes a file that is both empty and read-only.
fn is_placeholder(file: &std::fs::Metadata) -> bool {
    file.is_file() && file.len() == 0 && file.permissions().readonly()
}

/// Those that are in a folder now.
pub fn present(folder: &Path) -> Vec<PathBuf> {
    among(folder, IN_PROJECT).collect()
}

/// Removes those that were left in a folder in which no sandboxed command is running now.
pub fn sweep(folder: &Path) {
    remove(folder, IN_PROJECT);
}

/// The same for the git directory, which all of a run's agents share.
pub fn sweep_git_dir(project: &Project) {
    remove(&project.common_git_dir(), IN_GIT_DIR);
}

fn remove(folder: &Path, names: &str) {
    for path in among(folder, names) {
        let _ = std::fs::remove_file(path);
    }
}

fn among(folder: &Path, names: &str) -> impl Iterator<Item = PathBuf> {
    let paths = names.split(' ').map(|name| folder.join(name));
    paths.filter(|path| path.symlink_metadata().is_ok_and(|found| is_placeholder(&found)))
}
