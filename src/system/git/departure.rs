//! Tells files that went with a switch to another branch from files that were deleted.

use std::path::Path;

use super::Git;
use super::head::checked_out;
use crate::system::project::Project;

/// Whether git took this file away when the checkout left `earlier`. Writing it again would block the way back.
pub fn left_with(project: &Project, earlier: &str, file: &Path) -> bool {
    let Ok(name) = file.strip_prefix(&project.work_tree) else {
        return false;
    };
    if earlier.is_empty() || earlier == checked_out(project) {
        return false;
    }
    let git = Git::new(&project.work_tree);
    let has_file = |commit: &str| git.resolve(&format!("{commit}:{}", name.display())).is_some();
    let last_switch = git.command(["log", "-g", "-1", "--no-show-signature", "--format=%H"]);
    let arrived_at = last_switch.args(["--grep-reflog=: moving from", "HEAD", "--"]).text();
    let arrived_at = arrived_at.ok().filter(|commit| !commit.is_empty());
    has_file(earlier) && !has_file(arrived_at.as_deref().unwrap_or("HEAD"))
}
