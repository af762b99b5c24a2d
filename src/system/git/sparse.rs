//! Keeps hank's folders inside a sparse checkout. Outside it, they would fail every `git add -A`.

use std::path::Path;

use anyhow::Result;

use super::Git;
use super::index::{Index, path_list};
use crate::system::files::write_atomic;
use crate::system::project::Project;

/// Returns the folders that it added. `git sparse-checkout add` is not used, as it deletes ignored files.
pub fn include_own_folders(project: &Project) -> Result<Vec<String>> {
    let file = project.git_dir().join("info/sparse-checkout");
    let Ok(patterns) = std::fs::read_to_string(&file) else {
        return Ok(Vec::new());
    };
    let git = Git::new(&project.work_tree);
    if !git
        .run(["config", "--type=bool", "core.sparseCheckout"])
        .is_ok_and(|value| value == "true")
    {
        return Ok(Vec::new());
    }
    let index = Index::read(&git, Some(project.git_dir()))?;
    let root = project.root.strip_prefix(&project.work_tree)?;
    let mut folders = vec![root.join(".hank"), root.join(".plan")];
    let is_tracked = |folder: &Path| index.entries().any(|entry| entry.path().starts_with(folder));
    folders.retain(|folder| !covers(&patterns, folder) && (git.dir.join(folder).is_dir() || is_tracked(folder)));
    if folders.is_empty() {
        return Ok(Vec::new());
    }
    let names: Vec<_> = folders.iter().map(|folder| format!("{}/", folder.display())).collect();
    write_atomic(&file, format!("{}\n/{}\n", patterns.trim_end(), names.join("\n/")))?;
    let skipped = index
        .entries()
        .filter(|entry| entry.is_skipped())
        .map(|entry| entry.path());
    let mut skipped: Vec<_> = skipped
        .filter(|path| folders.iter().any(|folder| path.starts_with(folder)))
        .collect();
    let unmark = git.command(["update-index", "--no-skip-worktree", "-z", "--stdin"]);
    unmark.input(path_list(skipped.iter().copied())).text()?;
    skipped.retain(|path| !git.dir.join(path).exists());
    git.command(["checkout-index", "-u", "-z", "--stdin"])
        .input(path_list(skipped))
        .text()?;
    Ok(names)
}

/// Whether the patterns take in the whole of this folder, or of one above it.
fn covers(patterns: &str, folder: &Path) -> bool {
    let has = |pattern: String| patterns.lines().any(|line| line == pattern);
    folder.ancestors().any(|above| match above.display().to_string() {
        top if top.is_empty() => has("/*".to_owned()) && !has("!/*/".to_owned()),
        name => has(format!("/{name}/")) && !has(format!("!/{name}/*/")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::git::scratch::Scratch;

    #[test]
    fn hanks_folder_joins_the_cone_once() {
        let repo = Scratch::with("mkdir a b .hank; touch a/1 b/2 .hank/PROMPT.md");
        repo.sh("git sparse-checkout init --cone; git sparse-checkout set a");
        let project = Project::at(&repo.git.dir).unwrap();
        assert_eq!(include_own_folders(&project).unwrap(), [".hank/"]);
        assert!(include_own_folders(&project).unwrap().is_empty());
        let after = repo.sh("touch .hank/new; git add -A; git status -s; ls . .hank | xargs");
        assert_eq!(
            after.to_lowercase().replace("new prompt.md", "prompt.md new"),
            "a  .hank/new\n.: a .hank: prompt.md new"
        );
    }
}
