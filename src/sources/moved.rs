//! Finds where a commit moved a plan, as when a finished one is filed away.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use crate::system::files::plan_text;
use crate::system::git::Git;
use crate::system::project::Project;
use crate::system::project::plan_tree::PlanTree;

/// How far back to look for a move, outside a run.
pub fn lately() -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(7 * 24)
}

/// The file that `path` has become, if a commit that was made `since` took it away.
pub fn destination(project: &Project, path: &Path, since: Timestamp) -> Option<PathBuf> {
    let git = Git::new(&project.work_tree);
    let name = path.strip_prefix(&project.work_tree).ok()?;
    let since = format!("--max-age={}", since.as_second());
    let latest = git
        .literal(["log", "-1", "--format=%H", &since, "--"])
        .args([name])
        .text()
        .ok()?;
    let commit = latest.trim();
    let old_name = format!("{commit}^:{}", name.to_str()?);
    if commit.is_empty() || git.resolve(&format!("{commit}:{}", name.to_str()?)).is_some() {
        return None;
    }
    let old = git.command(["cat-file", "blob", &old_name]).bytes().ok()?;
    let old = String::from_utf8_lossy(&old);
    let listing = [
        "diff-tree",
        "-r",
        "-z",
        "--name-only",
        "--no-commit-id",
        "--no-renames",
        "--diff-filter=AM",
        commit,
    ];
    let written = git.command(listing).paths().ok()?;
    // git's own test for a rename compares whole lines, and ticking changes every line of a short plan.
    let likeness = |candidate: PathBuf| {
        let text = plan_text::read(&candidate).ok()??;
        Some((shared_words(&old, &text), candidate))
    };
    let alike = written
        .into_iter()
        .filter(|other| other.extension() == name.extension());
    let scored = alike.filter_map(|other| likeness(project.work_tree.join(other)));
    let (score, best) = scored.max_by(|(a, _), (b, _)| a.total_cmp(b))?;
    (score > 0.5).then_some(best)
}

/// The folder that a `.plan/` has become, or else the same one.
pub fn tree(project: &Project, tree: PlanTree, since: Timestamp) -> PlanTree {
    let overview = tree.overview_file();
    if !overview.exists()
        && let Some(new) = destination(project, &overview, since)
        && new.file_name() == overview.file_name()
        && let Some(dir) = new.parent()
    {
        return PlanTree { dir: dir.to_owned() };
    }
    tree
}

/// The share of all the words in two texts that are in both.
fn shared_words(a: &str, b: &str) -> f64 {
    let [a, b] = [a, b].map(|text| {
        let words = text.split(|c: char| !c.is_alphanumeric());
        words.filter(|word| !["", "x"].contains(word)).collect::<HashSet<_>>()
    });
    a.intersection(&b).count() as f64 / a.union(&b).count().max(1) as f64
}
