//! Finds the tests of a branch that were lost when another branch was merged into it.

use anyhow::Result;

use super::changes::{Change, Changes};
use super::test_files;
use crate::model::proof::{Doubt, DoubtKind};
use crate::policy::doubts::changed_lines::dropped_in_merge;
use crate::policy::doubts::doubt;
use crate::system::git::Git;

/// `changes` are since `merged`, the commit that was merged. `tip` is where the branch was before.
pub fn merge_doubt(changes: &Changes, tip: &str, merged: &str) -> Result<Option<Doubt>> {
    let git = Git::new(&changes.project.work_tree);
    let fork = git.merge_base(tip, merged)?;
    let diff = git.command(["diff", "-z", "--name-only", "--no-renames", &fork, tip]);
    let paths = diff.paths()?;
    let since = |commit: &str| {
        let edits = paths
            .iter()
            .map(|path| (path.clone(), Change::Edited(commit.to_owned())));
        let changes = Changes {
            project: changes.project.clone(),
            files: edits.collect(),
        };
        test_files::changed(&changes, "", None)
    };
    let since_merged = test_files::changed(changes, "", None)?;
    let evidence = dropped_in_merge(&since(tip)?, &since(&fork)?, &since_merged);
    Ok(doubt(DoubtKind::BaseTests, &evidence))
}
