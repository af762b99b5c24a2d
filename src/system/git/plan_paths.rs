//! Where the plan is in a work tree, and where a commit has moved it.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use parking_lot::RwLock;

use super::Git;
use crate::system::project::plan_tree::OVERVIEW;

/// The share of their words that two texts must have in common to be one plan.
const ALIKE: f64 = 0.5;

/// The files and folders that may be the plan, from the top. All clones learn of a new one at once.
#[derive(Clone, Default)]
pub struct PlanPaths(Arc<RwLock<Vec<String>>>);

impl PlanPaths {
    pub fn new(paths: impl IntoIterator<Item = String>) -> Self {
        Self(Arc::new(RwLock::new(paths.into_iter().collect())))
    }

    pub fn add(&self, path: String) {
        let mut paths = self.0.write();
        if !paths.contains(&path) {
            paths.push(path);
        }
    }

    pub fn list(&self) -> Vec<String> {
        self.0.read().clone()
    }

    /// Whether this is a plan, or a page of one that is a folder.
    pub fn covers(&self, path: &str) -> bool {
        let is_page_of = |plan: &String| path.ends_with(".md") && Path::new(path).starts_with(plan);
        self.0.read().iter().any(|plan| plan == path || is_page_of(plan))
    }
}

impl Git {
    /// Where a plan that one commit has is in a later one, if it has moved. A folder counts only if it is new.
    pub fn plan_destination(&self, plan: &str, from: &str, to: &str) -> Option<String> {
        let overview = format!("{plan}/{OVERVIEW}");
        if !self.has_path(from, &overview) {
            return self.file_destination(plan, from, to);
        }
        let new_overview = self.file_destination(&overview, from, to)?;
        let folder = new_overview.strip_suffix(OVERVIEW)?.strip_suffix('/')?;
        (!self.has_path(from, folder)).then(|| folder.to_owned())
    }

    pub fn has_path(&self, commit: &str, path: &str) -> bool {
        self.resolve(&format!("{commit}:{path}")).is_some()
    }

    /// git's own test for a rename compares whole lines, and ticking changes every line of a short plan.
    fn file_destination(&self, file: &str, from: &str, to: &str) -> Option<String> {
        if self.has_path(to, file) {
            return None;
        }
        let old = self.text_at(from, file)?;
        let mut best = None;
        let mut best_likeness = ALIKE;
        for change in self.tree_changes(from, to).ok()? {
            if change.to.is_none() || change.path.extension() != Path::new(file).extension() {
                continue;
            }
            let likeness = shared_words(&old, &self.text_at(to, &change.name()).unwrap_or_default());
            if likeness > best_likeness {
                best = Some(change.name());
                best_likeness = likeness;
            }
        }
        best
    }

    fn text_at(&self, commit: &str, file: &str) -> Option<String> {
        let bytes = self.command(["cat-file", "blob", &format!("{commit}:{file}")]).bytes();
        Some(String::from_utf8_lossy(&bytes.ok()?).into_owned())
    }
}

/// The share of all the words in two texts that are in both.
fn shared_words(a: &str, b: &str) -> f64 {
    let [a, b] = [a, b].map(|text| {
        let words = text.split(|c: char| !c.is_alphanumeric());
        words.filter(|word| !["", "x"].contains(word)).collect::<HashSet<_>>()
    });
    a.intersection(&b).count() as f64 / a.union(&b).count().max(1) as f64
}
