//! One task as every report and viewer shows it: the plan's word on it, joined with the journal's.

use jiff::Timestamp;
use serde::{Serialize, Serializer};

use super::history::{Latest, TaskHistory};
use crate::model::event::Commit;
use crate::model::proof::{Doubt, Proof};
use crate::model::state::whole_key;
use crate::model::task::{Task, TaskState};
use crate::model::text::digest;
use crate::report::line::Tone;
use crate::report::spend::Cost;

const ID_LENGTH: usize = 7;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Standing {
    #[default]
    Open,
    Working,
    Landed,
    /// Ticked by someone else.
    Done,
    #[strum(serialize = "set aside")]
    SetAside,
    /// Marked so in the plan.
    Blocked,
    Optional,
    Undone,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct TaskRow {
    /// What to type for it. It stays the same when other tasks come and go.
    pub id: String,
    pub key: String,
    pub title: String,
    pub heading: String,
    /// The id of the task that it is a part of.
    pub parent: Option<String>,
    pub in_plan: bool,
    pub state: Standing,
    pub proof: Option<Proof>,
    /// What a second opinion cleared.
    pub doubts: Vec<Doubt>,
    #[serde(serialize_with = "write_hashes")]
    pub commits: Vec<Commit>,
    pub undo_commit: Option<String>,
    /// Where work that has not landed is kept.
    pub branch: Option<String>,
    #[serde(skip)]
    pub base: Option<String>,
    pub reason: Option<String>,
    /// The latest error, or what a second opinion last refused, until it lands.
    pub last_failure: Option<String>,
    pub pull_request: Option<String>,
    #[serde(flatten)]
    pub cost: Cost,
    pub loops: u32,
    pub errors: u32,
    /// How often a second opinion has refused its work.
    pub refusals: u32,
    pub runs: Vec<String>,
    pub updated_at: Option<Timestamp>,
}

fn write_hashes<S: Serializer>(commits: &[Commit], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(commits.iter().map(|commit| &commit.id))
}

/// Records of format 1 have no key, but an issue's starts its title, and a plan's is made from it.
pub fn key_or_guess(key: &str, title: &str) -> String {
    let first_word = title.split(' ').next().unwrap_or_default();
    if !key.is_empty() {
        whole_key(key).to_owned()
    } else if first_word
        .strip_prefix('#')
        .is_some_and(|number| number.parse::<u64>().is_ok())
    {
        first_word.to_owned()
    } else {
        digest(title)
    }
}

/// An issue's number, or a few letters made from the key.
pub fn short_id(key: &str) -> String {
    match key.strip_prefix('#') {
        Some(number) => number.to_owned(),
        None => digest(key)[..ID_LENGTH].to_owned(),
    }
}

impl Standing {
    pub fn tone(self) -> Tone {
        match self {
            Self::Open | Self::Working => Tone::Plain,
            Self::Landed => Tone::Good,
            Self::Done | Self::Optional => Tone::Dim,
            Self::Blocked | Self::Undone => Tone::Warn,
            Self::SetAside => Tone::Bad,
        }
    }

    /// Whether no run will finish it until the user acts.
    pub fn is_stuck(self) -> bool {
        matches!(self, Self::SetAside | Self::Blocked | Self::Undone)
    }

    /// The plan has the last word, since the user may have edited it since.
    fn of(marked: TaskState, latest: Latest) -> Self {
        match (marked, latest) {
            (TaskState::Done, Latest::Landed) => Self::Landed,
            (TaskState::Done, _) => Self::Done,
            (TaskState::Blocked, Latest::Undone) => Self::Undone,
            (TaskState::Blocked, _) => Self::Blocked,
            (TaskState::Optional, _) => Self::Optional,
            (TaskState::Open, Latest::SetAside) => Self::SetAside,
            (TaskState::Open, _) => Self::Open,
        }
    }
}

impl TaskRow {
    pub fn in_plan(task: &Task, history: Option<&TaskHistory>) -> Self {
        let latest = history.map_or(Latest::Unfinished, |history| history.latest);
        let state = Standing::of(task.state, latest);
        let known = history.map(Self::from_journal).unwrap_or_default();
        Self {
            id: short_id(&task.key),
            key: task.key.clone(),
            title: task.title.clone(),
            heading: task.heading.clone(),
            in_plan: true,
            state,
            proof: known.proof.filter(|_| state == Standing::Landed),
            ..known
        }
    }

    /// The task as the journal alone has it.
    pub fn from_journal(history: &TaskHistory) -> Self {
        let text = |text: &String| (!text.is_empty()).then(|| text.clone());
        let key = key_or_guess(&history.key, &history.title);
        let state = match history.latest {
            Latest::Unfinished => Standing::Open,
            Latest::Landed => Standing::Landed,
            Latest::SetAside => Standing::SetAside,
            Latest::Undone => Standing::Undone,
        };
        let has_landed = state == Standing::Landed;
        let mut cost = history.cost;
        cost.unknown_cost_calls += history.calls_in_flight;
        Self {
            id: short_id(&key),
            key,
            title: history.title.clone(),
            state,
            proof: history.proof.filter(|_| has_landed),
            doubts: if has_landed { history.doubts.clone() } else { Vec::new() },
            commits: history.commits.clone(),
            undo_commit: text(&history.undo_commit),
            branch: text(&history.branch),
            base: text(&history.base),
            reason: text(&history.reason),
            last_failure: text(&history.last_failure),
            pull_request: text(&history.pull_request),
            cost,
            loops: history.loops,
            errors: history.errors,
            refusals: history.refusals,
            runs: history.runs.clone(),
            updated_at: Some(history.updated_at),
            ..Self::default()
        }
    }

    /// Whether there is anything for the user to decide or to read.
    pub fn needs_attention(&self) -> bool {
        let is_in_doubt = self.proof == Some(Proof::Unverified) || !self.doubts.is_empty();
        self.state.is_stuck() || self.state == Standing::Landed && is_in_doubt
    }

    pub fn issue(&self) -> Option<&str> {
        self.key.strip_prefix('#')
    }

    pub fn has_changes(&self) -> bool {
        self.branch.is_some() || !self.commits.is_empty()
    }

    pub fn can_undo(&self) -> bool {
        let stands = !self.commits.is_empty() && self.undo_commit.is_none();
        stands && self.pull_request.is_none() && self.state != Standing::Working
    }

    pub fn can_retry(&self) -> bool {
        !matches!(self.state, Standing::Open | Standing::Working | Standing::Optional)
    }
}
