//! Finds the repositories inside a project that its git ignores. Work in them is neither verified nor saved.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::selection::holds_packages;
use crate::system::git::Git;

/// Clones in these are a tool's, and nobody works in them.
const TOOLS_FOLDERS: [&str; 7] = ["target", "build", "_build", "deps", "vendor", "Pods", "elm-stuff"];
/// An ignored folder may hold a great deal, so only this much of its top is looked at.
const ENTRIES_READ: usize = 200;

/// From `root`: each ignored folder that is a repository, or the repositories directly in it.
pub fn repositories_in(root: &Path) -> Result<Vec<PathBuf>> {
    let listing = Git::new(root).command([
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--directory",
    ]);
    let mut found = Vec::new();
    for listed in listing.never_prompts().paths()? {
        let folder: PathBuf = listed.components().collect();
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        if is_repository(&root.join(&folder)) {
            found.push(folder);
        } else if !name.starts_with('.') && !TOOLS_FOLDERS.contains(&&*name) && !holds_packages(root, &folder) {
            let entries = std::fs::read_dir(root.join(&folder)).into_iter().flatten().flatten();
            let repositories = entries.take(ENTRIES_READ).filter(|entry| is_repository(&entry.path()));
            found.extend(repositories.map(|entry| folder.join(entry.file_name())));
        }
    }
    found.sort();
    found.dedup();
    Ok(found)
}

/// A linked worktree, whose `.git` is a file, is no repository of its own.
fn is_repository(folder: &Path) -> bool {
    folder.join(".git/HEAD").exists()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::git::scratch::Scratch;

    #[test]
    fn ignored_repositories_are_found_but_not_those_of_tools() {
        let repo = Scratch::with("printf 'billing/\\nclones\\nnode_modules\\ndeps\\n' > .gitignore");
        repo.sh("for r in billing clones/a app/billing node_modules/a deps/a seen; do git init -q $r; done");
        let found = repositories_in(&repo.git.dir).unwrap();
        assert_eq!(found, ["app/billing", "billing", "clones/a"].map(PathBuf::from));
    }
}
