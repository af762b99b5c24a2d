//! `--repos`: where each of a hub's repositories stands. Its own journal is the truth; the hub's fills the gaps.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::layout::Table;
use super::logs::Damage;
use super::logs::events::{self, GO_ON, STOP};
use super::spend::{Cost, dearest, write_dollars};
use super::status::Status;
use crate::model::ending::{ExitReason, RunStatus};
use crate::model::event::{Event, RunEnded};
use crate::model::repos::Repo;
use crate::model::text::{count, one_line};
use crate::system::project::Project;
use crate::system::project::lock;
use crate::system::project::repos;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RepoState {
    #[default]
    Pending,
    InProgress,
    Completed,
    Blocked,
    Stopped,
    Crashed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct RepoStanding {
    pub status: RepoState,
    /// Why it is blocked, or still pending.
    pub reason: String,
    pub loops: u32,
    #[serde(flatten)]
    pub cost: Cost,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RepoStatus {
    pub name: String,
    pub path: PathBuf,
    pub deps: Vec<String>,
    pub priority: Option<i64>,
    #[serde(flatten)]
    pub standing: RepoStanding,
    /// Its dependencies that are not completed.
    pub blocked_by: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Repos {
    /// Whether the hub is running now.
    pub active: bool,
    #[serde(serialize_with = "write_dollars")]
    pub total_cost_usd: f64,
    /// In the order in which they are run.
    pub repos: Vec<RepoStatus>,
    #[serde(skip)]
    pub damage: Damage,
}

/// The hub's latest word on a repository, and when it was said.
type Mark = (Timestamp, RepoStanding);

impl Repos {
    pub fn load(hub: &Project) -> Result<Self> {
        let list = repos::list(hub)?;
        let active = lock::holder(hub).is_some();
        let (mut marks, damaged) = marks(hub, active)?;
        let standings: Vec<_> = list
            .iter()
            .map(|repo| standing(hub, repo, marks.remove(&repo.name), active))
            .collect();
        let states: HashMap<_, _> = list
            .iter()
            .zip(&standings)
            .map(|(repo, it)| (&repo.name, it.status))
            .collect();
        let status = |(repo, standing): (&Repo, RepoStanding)| RepoStatus {
            name: repo.name.clone(),
            path: repo.path.clone(),
            deps: repo.deps.clone(),
            priority: repo.priority,
            standing,
            blocked_by: repo
                .deps
                .iter()
                .filter(|dep| states[dep] != RepoState::Completed)
                .cloned()
                .collect(),
        };
        let repos: Vec<_> = list.iter().zip(standings).map(status).collect();
        let total_cost_usd = repos.iter().map(|repo| repo.standing.cost.cost_usd).sum();
        Ok(Self {
            active,
            total_cost_usd,
            repos,
            damage: Damage::in_journal(damaged),
        })
    }

    pub fn text(&self) -> String {
        let mut table = Table::new(["Repository", "Status", ">Loops", ">Cost", "Depends on"]);
        let mut total = Cost::default();
        let mut reasons = String::new();
        let dearest = dearest(self.repos.iter().map(|repo| repo.standing.cost));
        for RepoStatus {
            name, deps, standing, ..
        } in &self.repos
        {
            table.row([
                name,
                &standing.status,
                &standing.loops,
                &standing.cost.in_column(dearest),
                &one_line(&deps.join(", "), 60),
            ]);
            total.add(standing.cost);
            if !standing.reason.is_empty() {
                reasons += &format!("{}\n", one_line(&format!("{name}: {}", standing.reason), 600));
            }
        }
        let done = self
            .repos
            .iter()
            .filter(|repo| repo.standing.status == RepoState::Completed)
            .count();
        let next = if self.active || done == self.repos.len() {
            ""
        } else {
            " Run `hank --orchestrate` for the rest."
        };
        let gap = if reasons.is_empty() { "" } else { "\n" };
        format!(
            "{table}\n\n{reasons}{gap}{done} of {} completed, for {}.{next}",
            self.repos.len(),
            total.in_full()
        )
    }
}

/// What the hub's latest orchestration says of each repository, and how many lines were damaged.
fn marks(hub: &Project, active: bool) -> Result<(HashMap<String, Mark>, usize)> {
    let mut marks = HashMap::new();
    let mut ended = false;
    let damaged = events::backwards(hub, |glance| {
        ended |= glance.kind == "session_end";
        let status = match glance.kind {
            "orchestration_started" => return STOP,
            "repo_completed" => RepoState::Completed,
            "repo_blocked" => RepoState::Blocked,
            "repo_started" if ended => RepoState::Stopped,
            "repo_started" if active => RepoState::InProgress,
            "repo_started" => RepoState::Crashed,
            _ => return GO_ON,
        };
        // Untyped, as bash Hank's `cost_usd` is a string.
        let details: Value = serde_json::from_str(glance.envelope()?.details?.get()).ok()?;
        let standing = RepoStanding {
            status,
            reason: details["reason"].as_str().unwrap_or_default().to_owned(),
            loops: details["loops"].as_u64().unwrap_or_default() as u32,
            cost: Cost::exactly(details["cost_usd"].as_f64().unwrap_or_default()),
        };
        marks
            .entry(details["repo"].as_str()?.to_owned())
            .or_insert((glance.timestamp, standing));
        GO_ON
    })?;
    Ok((marks, damaged))
}

fn standing(hub: &Project, repo: &Repo, mark: Option<Mark>, hub_is_active: bool) -> RepoStanding {
    let own = repos::locate(hub, repo).and_then(|project| own_standing(&project));
    match (own, mark) {
        (Err(problem), _) => RepoStanding {
            status: RepoState::Blocked,
            reason: format!("{problem:#}"),
            ..RepoStanding::default()
        },
        (Ok(None), mark) => mark.map(|(_, standing)| standing).unwrap_or_default(),
        (Ok(Some((_, own))), _) if own.status == RepoState::InProgress => own,
        // Held up by a dependency, or it could not start.
        (Ok(Some((started_at, own))), Some((at, mark)))
            if mark.status == RepoState::Blocked && mark.loops == 0 && at > started_at =>
        {
            if own.status == RepoState::Stopped {
                own
            } else {
                RepoStanding {
                    loops: own.loops,
                    cost: own.cost,
                    ..mark
                }
            }
        }
        (Ok(Some((_, own))), None) if hub_is_active && own.status != RepoState::Completed => RepoStanding {
            status: RepoState::Pending,
            reason: String::new(),
            ..own
        },
        (Ok(Some((_, own))), _) => own,
    }
}

/// What the repository's own journal and plan say, and when its latest run began. `None` before any run.
fn own_standing(project: &Project) -> Result<Option<Mark>> {
    let latest = Status::load(project, None)?;
    let Some(started_at) = latest.started_at else {
        return Ok(None);
    };
    let mut standing = RepoStanding {
        loops: latest.loop_count,
        cost: latest.cost(),
        reason: latest.message,
        ..RepoStanding::default()
    };
    // A run that skipped it, or only looked at it, leaves it where an earlier run brought it.
    let earlier = match latest.exit_reason {
        Some(ExitReason::NothingToDo) => last_ending(project, |reason| reason == ExitReason::ProjectComplete)?,
        Some(ExitReason::DryRun) => last_ending(project, |reason| {
            !matches!(reason, ExitReason::DryRun | ExitReason::NothingToDo)
        })?,
        _ => None,
    };
    let reason = earlier
        .as_ref()
        .map(|end| end.ending.exit_reason)
        .or(latest.exit_reason);
    if let Some(end) = earlier {
        standing.loops = end.loops;
        standing.cost = Cost::exactly(end.cost_usd);
        standing.reason = end.ending.message;
    }
    let open = latest.tasks.map_or(0, |tasks| tasks.open);
    let (status, reason) = match (reason, reason.map_or(latest.status, ExitReason::status)) {
        (Some(ExitReason::PlanWritten), _) => (RepoState::Pending, "planned, not yet built".to_owned()),
        (Some(ExitReason::DryRun), _) => (RepoState::Pending, String::new()),
        (_, RunStatus::Completed) if open > 0 => (
            RepoState::Pending,
            format!("{} since it completed", count(open, "open task")),
        ),
        (_, RunStatus::Completed) => (RepoState::Completed, String::new()),
        (_, RunStatus::Halted) => (RepoState::Blocked, standing.reason),
        (_, RunStatus::Stopped) => (RepoState::Stopped, String::new()),
        (_, RunStatus::Crashed) => (RepoState::Crashed, String::new()),
        _ => (RepoState::InProgress, String::new()),
    };
    Ok(Some((
        started_at,
        RepoStanding {
            status,
            reason,
            ..standing
        },
    )))
}

fn last_ending(project: &Project, wanted: impl Fn(ExitReason) -> bool) -> Result<Option<RunEnded>> {
    let mut found = None;
    events::backwards(project, |glance| {
        if glance.kind == "session_end"
            && let Event::RunEnded(end) = glance.record()?.event
            && wanted(end.ending.exit_reason)
        {
            found = Some(end);
            return STOP;
        }
        GO_ON
    })?;
    Ok(found)
}
