//! One project, kept up to date from its files.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;

use super::plan::Plan;
use super::recent::{self, RecentHistory, push_capped};
use super::stamp::Stamp;
use super::tail::Tail;
use super::{Job, Step, TEXT_LIMIT, View};
use crate::model::activity::Activity;
use crate::model::record::Record;
use crate::model::state::RunState;
use crate::model::text::one_line;
use crate::report::status::Status;
use crate::system::files::lines::Followed;
use crate::system::project::Project;
use crate::system::project::control::Control;
use crate::system::project::lock;
use crate::system::project::repos;
use crate::system::records::journal::LONGEST_STRETCH;

const ACTIVITY_KEPT: usize = 100;

pub struct Watched {
    pub project: Project,
    /// The name that the orchestrating project gives this one.
    repo: Option<String>,
    journal: Tail,
    state: RunState,
    recent: RecentHistory,
    holder: Option<u32>,
    /// Making this reads other files, so it is kept until one of them, or the run, has changed.
    status: Option<Status>,
    stamp: Stamp,
    live_log: Tail,
    activity: VecDeque<Activity>,
    plan: Plan,
    /// The projects in which an orchestrating run is at work, by name.
    repos: BTreeMap<String, Watched>,
    problem: Option<String>,
}

impl Watched {
    /// Reads nothing until [`Self::refresh`].
    pub fn new(project: Project) -> Self {
        Self {
            repo: None,
            journal: Tail::new(project.journal(), LONGEST_STRETCH),
            state: RunState::default(),
            recent: RecentHistory::default(),
            holder: None,
            status: None,
            stamp: Stamp::default(),
            live_log: Tail::new(project.live_log(), ACTIVITY_KEPT),
            activity: VecDeque::new(),
            plan: Plan::default(),
            repos: BTreeMap::new(),
            problem: None,
            project,
        }
    }

    /// Takes in whatever is new. With nothing new, this costs a few system calls. True if the status may differ.
    pub fn refresh(&mut self) -> bool {
        // A deleted journal is put back while a run is alive. Otherwise the user has cleared the history.
        let before = lock::holder(&self.project);
        if before.is_none() && self.state.started_at.is_some() && !self.project.journal().exists() {
            *self = Self {
                repo: self.repo.take(),
                ..Self::new(self.project.clone())
            };
        }
        let project = &self.project;
        let stamp = Stamp::of([
            project.journal(),
            project.cost_log(),
            project.hankrc(),
            project.repos_file(),
        ]);
        let logs = self.read_logs();
        // Asked on both sides of the read, so that a run which starts or ends meanwhile is not taken for a crash.
        let holder = lock::holder(&self.project).or(before);
        let mut changed = self.status.is_none() || holder != self.holder || stamp != self.stamp;
        (self.holder, self.stamp) = (holder, stamp);
        changed |= self.follow_repos();
        changed |= self.plan.has_changed(&self.project, &self.state.start.plan);
        if changed {
            let status = self
                .status
                .insert(Status::current(&self.project, &self.state, holder, Timestamp::now()));
            self.plan.read(&self.project, &status.source, &self.state.start.plan);
        }
        self.problem = logs
            .err()
            .map(|error| format!("{error:#}"))
            .or_else(|| self.plan.problem.clone());
        changed
    }

    fn read_logs(&mut self) -> Result<()> {
        self.journal.read(|found| match found {
            Followed::Restarted => (self.state, self.recent, self.status) = Default::default(),
            Followed::Line(line) => {
                let Some(record) = Record::parse(line) else { return };
                self.state.apply(&record);
                self.recent.apply(&record);
                self.status = None;
            }
        })?;
        self.live_log.read(|found| match found {
            Followed::Restarted => self.activity.clear(),
            Followed::Line(line) => {
                let Some(row) = serde_json::from_slice(line).ok().and_then(without_status_block) else {
                    return;
                };
                push_capped(&mut self.activity, row, ACTIVITY_KEPT);
            }
        })?;
        Ok(())
    }

    fn follow_repos(&mut self) -> bool {
        // Only one level is followed, so projects that list each other cannot go round for ever.
        let active = if self.holder.is_some() && self.repo.is_none() {
            self.state.active_repos.as_slice()
        } else {
            &[]
        };
        self.repos.retain(|name, _| active.contains(name));
        if self.repos.len() < active.len() {
            let listed = repos::list(&self.project).unwrap_or_default();
            for repo in listed.iter().filter(|repo| active.contains(&repo.name)) {
                let Ok(project) = repos::locate(&self.project, repo) else {
                    continue;
                };
                let watched = || Self {
                    repo: Some(one_line(&repo.name, 40)),
                    ..Self::new(project)
                };
                self.repos.entry(repo.name.clone()).or_insert_with(watched);
            }
        }
        self.repos
            .values_mut()
            .fold(false, |changed, repo| repo.refresh() | changed)
    }

    pub fn state(&self) -> &RunState {
        &self.state
    }

    /// The ids of the latest runs, here and in the repositories at work, each with its pid if it is alive.
    pub fn runs(&self) -> Vec<(String, Option<u32>)> {
        let pid = self.holder.filter(|&holder| holder == self.state.start.pid);
        let own = self
            .recent
            .run_ids
            .iter()
            .map(|id| (id.clone(), pid.filter(|_| *id == self.state.run_id)));
        own.chain(self.repos.values().flat_map(Self::runs)).collect()
    }

    /// The folders in which a change can matter.
    pub fn folders(&self) -> Vec<PathBuf> {
        let project = &self.project;
        let own = [
            project.root.clone(),
            project.hank_dir(),
            project.logs_dir(),
            project.private_dir.clone(),
        ];
        own.into_iter()
            .chain(self.plan.folders())
            .chain(self.repos.values().flat_map(Self::folders))
            .collect()
    }

    pub fn view(&self, now: Timestamp) -> View {
        let status = self.status(now);
        let jobs: Vec<_> = status.workers.iter().map(|worker| self.job(worker.worker)).collect();
        let mut view = View {
            branch: one_line(&self.state.start.branch, TEXT_LIMIT),
            max_loops: self.state.start.max_loops,
            pause_requested: status.pid.is_some() && Control::of(&self.project).pause_requested(),
            problem: self.problem.as_deref().map(|problem| one_line(problem, TEXT_LIMIT)),
            loop_costs: self.state.recent_loop_costs.clone(),
            activity: self.activity.iter().map(|row| self.step(row)).collect(),
            plan: self.plan.rows(&jobs),
            recent: self.recent.clone(),
            at_work: None,
            jobs,
            status,
        };
        // A repository that has not begun yet still shows its last run.
        let begun = |repo: &&Self| repo.state.started_at >= self.state.started_at;
        for repo in self.repos.values().filter(begun) {
            view.include(repo.repo.as_deref().unwrap_or_default(), repo.view(now));
        }
        view
    }

    fn status(&self, now: Timestamp) -> Status {
        let bare = Status::of(&self.project, &self.state, self.holder, now);
        let Some(kept) = self.status.clone() else { return bare };
        let Status {
            timestamp,
            duration_ms,
            calls_made_this_hour,
            next_reset,
            ..
        } = bare;
        Status {
            timestamp,
            duration_ms,
            calls_made_this_hour,
            next_reset,
            ..kept
        }
    }

    fn job(&self, number: u32) -> Job {
        let worker = &self.state.workers[&number];
        let latest = self
            .activity
            .iter()
            .rfind(|row| row.worker == number && row.timestamp >= worker.since);
        let mut task = recent::job_title(&worker.task, worker.purpose);
        if task.is_empty() {
            // In a counted plan, a loop has no task only when the exit gate has something left to be put right.
            task = if self.state.tasks.is_some() {
                "Finishing up"
            } else {
                "The agent's own choice of work"
            }
            .to_owned();
        }
        Job {
            who: self.who(number),
            loop_number: worker.loop_number,
            task,
            since: worker.since.max(self.state.started_at.unwrap_or_default()),
            verifying: worker.verifying,
            latest: latest.map(|row| self.step(row)),
        }
    }

    fn step(&self, row: &Activity) -> Step {
        let tool = row.tool.as_deref().map(|tool| one_line(tool, 40));
        Step {
            timestamp: row.timestamp,
            who: self.who(row.worker),
            tool,
            text: one_line(&row.text, TEXT_LIMIT),
        }
    }

    /// Empty for the only worker of a lone project.
    fn who(&self, worker: u32) -> String {
        let worker = (self.state.start.workers > 1).then(|| format!("w{worker}"));
        self.repo.iter().cloned().chain(worker).collect::<Vec<_>>().join(" ")
    }
}

/// The block is addressed to hank, and its events say what came of it. `None` if the agent said nothing else.
fn without_status_block(mut row: Activity) -> Option<Activity> {
    if let (None, Some((words, _))) = (&row.tool, row.text.split_once("---HANK_STATUS")) {
        row.text = words.trim_end().trim_end_matches("```").trim_end().to_owned();
    }
    (row.tool.is_some() || !row.text.is_empty()).then_some(row)
}
