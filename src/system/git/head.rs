//! What a work tree has checked out, and what has stopped halfway in it.
//!
//! Both are asked between every two calls, so they are read from git's files. Only refs that are kept in tables need git.

use std::path::Path;

use super::Git;
use crate::system::project::{Project, git_dir_of};

/// What each command leaves in the git directory when it stops halfway.
const FILE_TRACES: [(&str, &str); 4] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply/applying", "am"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
];
const REF_TRACES: [(&str, &str); 2] = [("CHERRY_PICK_HEAD", "cherry-pick"), ("REVERT_HEAD", "revert")];

/// Whether the repository has the reftable format, in which no ref is a file.
pub fn has_ref_tables(git_dir: &Path) -> bool {
    git_dir.join("reftable").is_dir()
}

/// The full name of the branch, or else the commit.
pub fn checked_out(project: &Project) -> String {
    if has_ref_tables(project.git_dir()) {
        let git = Git::new(&project.work_tree);
        let branch = git.branch().map(|name| format!("refs/heads/{name}"));
        return branch.or_else(|| git.resolve("HEAD")).unwrap_or_default();
    }
    let head = std::fs::read_to_string(project.git_dir().join("HEAD")).unwrap_or_default();
    head.trim().trim_start_matches("ref: ").to_owned()
}

/// The git command that has stopped halfway in this work tree, if one has.
pub fn operation_in_progress(top: &Path) -> Option<&'static str> {
    let git_dir = git_dir_of(top)?;
    let has_file = |name: &str| git_dir.join(name).exists();
    let has_ref = |name: &str| {
        if has_ref_tables(&git_dir) {
            // Both commands also leave their commit message.
            has_file("MERGE_MSG") && Git::new(top).resolve(name).is_some()
        } else {
            has_file(name)
        }
    };
    let by_file = FILE_TRACES.into_iter().find(|(name, _)| has_file(name));
    let (_, command) = by_file.or_else(|| REF_TRACES.into_iter().find(|(name, _)| has_ref(name)))?;
    Some(command)
}
