//! Saves the user's uncommitted changes under a private ref, touching neither their files nor their index.

use anyhow::Result;

use super::Git;
use super::draft::Draft;
use super::snapshot::{LARGE_FILE, Snapshot};

const PREFIX: &str = "refs/hank/saved";
const LATER_PREFIX: &str = "refs/hank/during";
const REFS_KEPT: usize = 50;

/// A commit of the files as they were before the run. Its first parent holds what was staged.
pub fn reference(run_id: &str) -> String {
    format!("{PREFIX}/{run_id}")
}

/// Holds only the files that changed during the run, with a commit for each saving.
pub fn later_reference(run_id: &str) -> String {
    format!("{LATER_PREFIX}/{run_id}")
}

pub fn how_to_restore(reference: &str) -> String {
    format!("Get a file back as it was with `git restore --source={reference} -- FILE`.")
}

/// Returns the files that were left out for their size.
pub fn save(git: &Git, snapshot: &Snapshot, names: &[&str], run_id: &str) -> Result<Vec<String>> {
    let draft = Draft::of_index(git)?;
    // An index with conflicts in it cannot be written as a tree.
    let staged = draft.commit("Staged before a run of hank", snapshot.head.as_deref());
    let staged = staged.ok().or(snapshot.head.clone());
    let mut files = Vec::new();
    let mut too_large = Vec::new();
    for &name in names {
        let file = &snapshot.dirty[name];
        match git.dir.join(&file.path).symlink_metadata() {
            Ok(metadata) if metadata.len() > LARGE_FILE => too_large.push(name.to_owned()),
            _ => files.push(file),
        }
    }
    draft.take(&files)?;
    let reference = reference(run_id);
    let commit = draft.commit("Uncommitted before a run of hank", staged.as_deref())?;
    git.run(["update-ref", &reference, &commit])?;
    prune(git, PREFIX)?;
    Ok(too_large)
}

/// Adds these files to [`later_reference`].
pub fn save_later(git: &Git, snapshot: &Snapshot, names: &[&str], run_id: &str) -> Result<()> {
    let reference = later_reference(run_id);
    let earlier = git.resolve(&reference);
    let parent = earlier.as_deref();
    let draft = match parent {
        Some(commit) => Draft::of_commit(git, commit)?,
        None => Draft::empty(git)?,
    };
    let mut files: Vec<_> = names.iter().map(|&name| &snapshot.dirty[name]).collect();
    files.retain(|file| {
        git.dir
            .join(&file.path)
            .symlink_metadata()
            .is_ok_and(|found| found.len() <= LARGE_FILE)
    });
    draft.take(&files)?;
    git.run([
        "update-ref",
        &reference,
        &draft.commit("Uncommitted during a run of hank", parent)?,
    ])?;
    if earlier.is_none() {
        prune(git, LATER_PREFIX)?;
    }
    Ok(())
}

/// Of these files, those that a stash entry holds just as they were saved.
pub fn stashed(git: &Git, reference: &str, names: &[&String]) -> Result<Vec<String>> {
    let mut stashed = Vec::new();
    for entry in git.stash_entries() {
        // The third parent holds the untracked files, if there is one.
        for commit in [git.resolve(&format!("{entry}^3")), Some(entry)].into_iter().flatten() {
            let differing = git.names(["diff-tree", "-r", "-z", "--name-only", reference, &commit, "--"])?;
            stashed.extend(
                names
                    .iter()
                    .filter(|name| !differing.contains(name))
                    .map(|&name| name.clone()),
            );
        }
    }
    Ok(stashed)
}

fn prune(git: &Git, prefix: &str) -> Result<()> {
    let all = git.run(["for-each-ref", "--sort=-refname", "--format=delete %(refname)", prefix])?;
    let stale: String = all.lines().skip(REFS_KEPT).map(|line| format!("{line}\n")).collect();
    if !stale.is_empty() {
        git.command(["update-ref", "--stdin"]).input(stale).text()?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::git::scratch::Scratch;
    use crate::system::git::snapshot::Scanner;

    #[test]
    fn edits_that_git_was_told_to_overlook_are_saved() {
        let repo = Scratch::with("echo 1 | tee assumed skipped same");
        repo.sh("git update-index --assume-unchanged assumed same; git update-index --skip-worktree skipped");
        repo.sh("echo mine | tee assumed skipped");
        let snapshot = Scanner::new(&repo.git.dir).scan(&|_| true).unwrap();
        let names: Vec<_> = snapshot.dirty.keys().map(String::as_str).collect();
        assert_eq!(names, ["assumed", "skipped"]);
        save(&repo.git, &snapshot, &names, "run").unwrap();
        let show = format!(
            "git show {0}:assumed {0}:skipped | uniq; git status -s",
            reference("run")
        );
        assert_eq!(repo.sh(&show), "mine");
    }
}
