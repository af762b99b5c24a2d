//! The empty files that the CLI's Linux sandbox puts where a command must not create one.
//!
//! They exist while a command runs, and make `git add -A` fail. A CLI that is killed leaves them behind.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use crate::system::files::write_atomic;
use crate::system::git::Git;

const IN_PROJECT: &str = ".bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile .ripgreprc .vscode \
    .zprofile .zshrc .claude/agents .claude/commands .claude/hooks .claude/launch.json .claude/loop.md \
    .claude/output-styles .claude/routines .claude/scheduled_tasks.json .claude/settings.json \
    .claude/settings.local.json .claude/skills .claude/workflows";
const IN_GIT_DIR: &str = "config.lock config.worktree";

/// The `env` of `--settings` that hides them from the agent's git alone, by a list that is written to `list`.
pub fn hide(project: &Path, list: &Path) -> Result<Value> {
    // Naming a list replaces the user's own, so ours starts with it.
    let mut rules = own_ignore_list(project).and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
    rules.extend(IN_PROJECT.split(' ').flat_map(|name| format!("\n**/{name}").into_bytes()));
    write_atomic(list, rules)?;
    let taken: usize = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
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
    let xdg = std::env::var_os("XDG_CONFIG_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    Some(xdg.or_else(|| Some(std::env::home_dir()?.join(".config")))?.join("git/ignore"))
}

/// Removes those that were left behind. Call it only while no sandboxed command is running there.
pub fn sweep(project: &Path, git_dir: &Path) {
    let paths = [(project, IN_PROJECT), (git_dir, IN_GIT_DIR)].into_iter();
    for path in paths.flat_map(|(folder, names)| names.split(' ').map(|name| folder.join(name))) {
        // Neither git nor an editor makes a file that is both empty and read-only.
        let found = path.symlink_metadata();
        if found.is_ok_and(|file| file.is_file() && file.len() == 0 && file.permissions().mode() & 0o222 == 0) {
            let _ = std::fs::remove_file(path);
        }
    }
}
