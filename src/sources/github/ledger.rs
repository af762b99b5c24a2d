//! What hank must remember about issues from one run to the next.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::policy::trust::Sighting;
use crate::sources::Work;
use crate::system::files::{read_state, write_state};
use crate::system::project::Project;

/// The most commits that are kept, and so listed, for one issue.
const MOST_COMMITS: usize = 100;

#[derive(Default)]
pub struct Ledger {
    /// `None` keeps it in memory alone.
    path: Option<PathBuf>,
    pub entries: BTreeMap<u64, Entry>,
    saved: BTreeMap<u64, Entry>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub sighting: Option<Sighting>,
    pub comment_id: Option<u64>,
    /// Over all runs in this checkout.
    pub progress: Work,
    /// The key to this checkout's claim on the branch.
    pub claim: Option<String>,
    /// The commit that this checkout last offered in a pull request.
    pub published: Option<String>,
    /// Why the issue was last set aside, so that a reply to it makes sense to a new session.
    pub blocked_for: Option<String>,
    /// Decided, and not yet known to have reached GitHub.
    pub unsent: Option<Outcome>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Close,
    /// Open a pull request for this commit.
    Propose(String),
    /// Set it aside, for this reason.
    Block(String),
}

impl Ledger {
    /// Named by the repository's id, which a rename leaves as it is.
    pub fn load(project: &Project, repository_id: u64, read_only: bool) -> Self {
        let path = project.private_dir.join(format!("github-{repository_id}.json"));
        let entries: BTreeMap<_, _> = read_state(&path).unwrap_or_default();
        Self {
            path: (!read_only).then_some(path),
            saved: entries.clone(),
            entries,
        }
    }

    pub fn entry(&mut self, number: u64) -> &mut Entry {
        self.entries.entry(number).or_default()
    }

    pub fn unsent(&self, number: u64) -> Option<&Outcome> {
        self.entries.get(&number)?.unsent.as_ref()
    }

    pub fn all_unsent(&self) -> Vec<u64> {
        self.entries
            .iter()
            .filter(|(_, entry)| entry.unsent.is_some())
            .map(|(&number, _)| number)
            .collect()
    }

    pub fn save(&mut self) -> Result<()> {
        if let Some(path) = self.path.as_ref().filter(|_| self.entries != self.saved) {
            write_state(path, &self.entries)?;
            self.saved.clone_from(&self.entries);
        }
        Ok(())
    }
}

impl Work {
    /// This, from earlier runs, with the present run's work added.
    pub(super) fn plus(&self, work: &Work) -> Self {
        let earlier = self.commits.iter().filter(|commit| !work.commits.contains(commit));
        let mut commits: Vec<_> = earlier.chain(&work.commits).cloned().collect();
        commits.drain(..commits.len().saturating_sub(MOST_COMMITS));
        Self {
            loop_number: work.loop_number,
            loops: self.loops + work.loops,
            cost_usd: self.cost_usd + work.cost_usd,
            summary: super::posts::without_secrets(&work.summary),
            commits,
            verified: work.verified,
        }
    }
}
