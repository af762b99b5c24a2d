//! All that is needed to judge a task's work, or to undo it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::event::Commit;
use crate::model::proof::{Doubt, Proof};
use crate::model::task::Task;
use crate::policy::blame::SuiteResult;
use crate::sources::PlanTexts;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskRecord {
    /// Empty for open-ended work.
    pub key: String,
    pub title: String,
    /// The run that last took it up.
    pub run_id: String,
    pub since: Timestamp,
    /// Its work is in the user's checkout. Otherwise it is on `branch`.
    pub in_checkout: bool,
    pub branch: String,
    /// The branch that the checkout was on when the task was taken up there.
    pub users_branch: Option<String>,
    /// The folder in which it was last worked on.
    pub folder: PathBuf,

    /// The commit that it started from. `None` before the first commit.
    pub base: Option<String>,
    /// Where its branch was, if its work is to merge its base into that branch.
    pub tip_before_merge: Option<String>,
    /// Its earlier bases that the user has since amended or dropped.
    pub dropped_bases: Vec<String>,
    /// The fingerprint of the project content at its base.
    pub base_tree: u64,
    pub baseline: Baseline,
    /// The task as it was first handed out, and what the user has said since.
    pub brief: String,
    pub messages: Vec<String>,
    pub checks: Vec<String>,
    pub checks_failed_at_base: Vec<String>,
    /// The texts then of the scripts in `.hank/` that verification runs, by their names from the project's root.
    pub scripts: BTreeMap<String, String>,
    pub users: UserFiles,

    /// An agent is at work, or was when the run was killed.
    pub calling: bool,
    /// Its last call has not been judged.
    pub unjudged: bool,
    /// The plan, and the fingerprint of the project content, before that call.
    pub plan: PlanTexts,
    pub tree: u64,
    /// One of its loops has changed project content.
    pub changed: bool,
    /// What the agent's edit tools wrote.
    pub written: BTreeSet<PathBuf>,
    /// Oldest first.
    pub ticks: Vec<Ticks>,
    /// Commits that hank made among the agent's, to undo ticks.
    pub hanks_commits: Vec<String>,
    /// Commits that its agents made in a worktree.
    pub made_commits: BTreeSet<String>,

    /// The agent has claimed it, and nothing has refused the claim yet.
    pub claimed: bool,
    /// The merge queue has sent it back.
    pub came_back: bool,
    /// Its branch came with a tick from an earlier try, which is no claim.
    pub has_old_tick: bool,
    /// Why its work was last refused, as the next prompt is to say.
    pub failure: Option<String>,
    pub doubts: Vec<Doubt>,
    pub opinion: Opinion,
    pub earlier_findings: Vec<String>,
    /// Written just before the user's branch moves, so that a kill cannot come between landing and closing.
    pub landed: Option<Landed>,
}

/// How verification stood at a task's base.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Baseline {
    /// `None` if there was no verify command.
    pub command: Option<String>,
    pub result: SuiteResult,
}

/// The user's uncommitted changes, which outlast a task that is set aside.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct UserFiles {
    /// Holds the `saved` files as the user last left them, and no others. One that they deleted is absent.
    pub tree: Option<String>,
    pub saved: BTreeSet<String>,
    /// Folders and very large files, which are never moved.
    pub unsaved: BTreeSet<String>,
    /// The commit that the task started from.
    pub base: Option<String>,
    /// Each file's hash as it was saved, or as the last call left it.
    pub hashes: BTreeMap<String, u64>,
    pub staged: Option<StagedFiles>,
}

/// What the index held for the user's files when the task started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StagedFiles {
    pub names: BTreeSet<String>,
    pub tree: String,
}

/// The tasks that one call ticked or removed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ticks {
    pub before: PlanTexts,
    pub tasks: Vec<Tick>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tick {
    pub key: String,
    pub title: String,
    pub removed: bool,
    /// It claims no task: it is of a part of the one in hand, or of some of the steps of the task with this key.
    pub is_part: bool,
    pub checks: Vec<String>,
}

/// What a second opinion has said of the present doubts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Opinion {
    #[default]
    NotAsked,
    Cleared,
    Refused,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Landed {
    /// The user's branch has the work once it has this commit.
    pub top: String,
    pub commits: Vec<Commit>,
    pub proof: Proof,
}

impl TaskRecord {
    /// For a task that its board may no longer list.
    pub fn task(&self) -> Option<Task> {
        (!self.key.is_empty()).then(|| Task {
            key: self.key.clone(),
            title: self.title.clone(),
            ..Task::default()
        })
    }

    /// For a commit's message.
    pub fn name(&self) -> &str {
        if self.key.is_empty() {
            "open-ended work"
        } else {
            &self.title
        }
    }

    /// Takes over what still holds of an earlier record, whose work has been brought back. Returns its failure.
    pub fn inherit(&mut self, earlier: Self) -> Option<String> {
        self.made_commits = earlier.made_commits;
        self.dropped_bases = earlier.dropped_bases;
        self.brief = earlier.brief;
        self.messages = earlier.messages;
        self.written = earlier.written;
        self.earlier_findings = earlier.earlier_findings;
        self.doubts = earlier.doubts;
        self.opinion = earlier.opinion;
        self.failure.clone_from(&earlier.failure);
        earlier.failure
    }

    pub fn all_ticks(&self) -> impl Iterator<Item = &Tick> {
        self.ticks.iter().flat_map(|ticks| &ticks.tasks)
    }

    pub fn own_tick(&self) -> Option<&Tick> {
        self.all_ticks()
            .filter(|tick| tick.key == self.key && !tick.is_part)
            .last()
    }

    pub fn is_other(&self, tick: &Tick) -> bool {
        tick.key != self.key && !tick.is_part
    }

    /// Of the tasks that it was not handed.
    pub fn other_ticks(&self) -> Vec<&Tick> {
        self.all_ticks().filter(|tick| self.is_other(tick)).collect()
    }
}
