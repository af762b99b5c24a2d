//! One project, kept up to date from its files.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;

use super::jobs::{Work, without_status_block};
use super::plan::{self, Plan, PlanRow, ShownTask, TEXT_LIMIT};
use super::recent::{RecentHistory, push_capped};
use super::stamp::Stamp;
use super::tail::Tail;
use super::view::View;
use crate::model::activity::Activity;
use crate::model::record::Record;
use crate::model::state::RunState;
use crate::model::text::one_line;
use crate::report::logs::{Damage, trimmed};
use crate::report::plan::PlanChoice;
use crate::report::status::Status;
use crate::report::tasks::forget_deleted_branches;
use crate::report::tasks::history::Histories;
use crate::report::tasks::join::{Joined, Present};
use crate::report::tasks::row::Standing;
use crate::system::files::lines::Followed;
use crate::system::project::Project;
use crate::system::project::control::Control;
use crate::system::project::lock;
use crate::system::project::repos;
use crate::system::records::journal::LONGEST_STRETCH;

const ACTIVITY_KEPT: usize = 100;
const MOST_STUCK: usize = 100;

pub struct Watched {
    pub project: Project,
    /// The name that the orchestrating project gives this one.
    repo: Option<String>,
    journal: Tail,
    state: RunState,
    recent: RecentHistory,
    histories: Histories,
    damaged_lines: usize,
    holder: Option<u32>,
    /// Making this reads other files, so it is kept until one of them, or the run, has changed.
    status: Option<Status>,
    stamp: Stamp,
    /// How many requests of `--retry` have yet to be taken up.
    retries: usize,
    live_log: Tail,
    activity: VecDeque<Activity>,
    choice: PlanChoice,
    plan: Plan,
    rows: Vec<PlanRow>,
    stuck: Vec<ShownTask>,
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
            histories: Histories::default(),
            damaged_lines: 0,
            holder: None,
            status: None,
            stamp: Stamp::default(),
            retries: 0,
            live_log: Tail::new(project.live_log(), ACTIVITY_KEPT),
            activity: VecDeque::new(),
            choice: PlanChoice::default(),
            plan: Plan::default(),
            rows: Vec::new(),
            stuck: Vec::new(),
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
        let logs = self.read_logs();
        // Asked on both sides of the read, so that a run which starts or ends meanwhile is not taken for a crash.
        let holder = lock::holder(&self.project).or(before);
        let stamp = self.stamp_other_files();
        let mut changed = self.status.is_none() || holder != self.holder || stamp != self.stamp;
        self.holder = holder;
        self.stamp = stamp;
        let retries = Control::of(&self.project).retries().len();
        changed |= std::mem::replace(&mut self.retries, retries) != retries;
        changed |= self.follow_repos();
        if changed {
            self.choice = PlanChoice::of_run(&self.project, &self.state.start);
        }
        changed |= self.plan.refresh(&self.project, &self.choice);
        if changed {
            self.status = Some(Status::current(&self.project, &self.state, holder, &self.choice));
            self.join_tasks();
        }
        self.problem = logs
            .err()
            .map(|error| format!("{error:#}"))
            .or_else(|| self.plan.problem.clone());
        changed
    }

    /// The files, besides the plan, that the status depends on. Once a run has ended, a commit can answer its advice.
    fn stamp_other_files(&self) -> Stamp {
        let project = &self.project;
        let index = self.state.ending.is_some().then(|| project.git_dir().join("index"));
        let own = [project.cost_log(), project.hankrc(), project.repos_file()];
        Stamp::of(own.into_iter().chain(index))
    }

    fn join_tasks(&mut self) {
        let is_alive = self.status.as_ref().is_some_and(|status| status.pid.is_some());
        let present = Present::new(&self.project, is_alive.then_some(&self.state));
        let board = self.state.without_claim(&self.plan.board);
        let joined = Joined::new(&board, &self.histories, &present);
        let others = joined.others(&self.histories, &present, &self.choice);
        let mut tasks = joined.in_plan;
        for (row, task) in tasks.iter_mut().zip(&board.tasks) {
            // It may have been set aside longer ago than the end of the journal reaches.
            if row.state == Standing::Open
                && row.loops == 0
                && self.state.has_set_aside(task)
                && !present.is_retried(&task.key)
            {
                row.state = Standing::SetAside;
            }
        }
        if !is_alive {
            forget_deleted_branches(&self.project, tasks.iter_mut());
        }
        self.rows = plan::rows(&board, &tasks);
        let listed = others.iter().filter(|other| other.is_listed).map(|other| &other.row);
        let stuck = tasks.iter().chain(listed).filter(|task| task.state.is_stuck());
        self.stuck = stuck.take(MOST_STUCK).map(ShownTask::of).collect();
    }

    fn read_logs(&mut self) -> Result<()> {
        self.journal.read(|found| {
            self.status = None;
            match found {
                Followed::Restarted => {
                    self.state = RunState::default();
                    self.recent = RecentHistory::default();
                    self.histories = Histories::default();
                    self.damaged_lines = 0;
                }
                Followed::Line(line) => match Record::parse(trimmed(line)) {
                    Some(record) => {
                        self.state.apply(&record);
                        self.recent.apply(&record);
                        self.histories.apply(&record);
                    }
                    None => self.damaged_lines += 1,
                },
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
        let mut status = self
            .status
            .clone()
            .unwrap_or_else(|| Status::of(&self.project, &self.state, self.holder, now));
        status.advance_to(now);
        let work = Work {
            state: &self.state,
            activity: &self.activity,
            repo: self.repo.as_deref(),
        };
        let is_alive = status.pid.is_some();
        let mut view = View {
            max_loops: self.state.start.max_loops,
            pause_requested: is_alive && Control::of(&self.project).pause_requested(),
            problem: self.problem.as_deref().map(|problem| one_line(problem, TEXT_LIMIT)),
            damage: Damage::in_journal(self.damaged_lines),
            loop_costs: self.state.recent_loop_costs.clone(),
            jobs: if is_alive { work.jobs() } else { Vec::new() },
            activity: work.steps(),
            plan: self.rows.clone(),
            stuck: self.stuck.clone(),
            recent: self.recent.clone(),
            at_work: None,
            status,
        };
        // A repository that has not begun yet still shows its last run.
        let begun = |repo: &&Self| repo.state.started_at >= self.state.started_at;
        for repo in self.repos.values().filter(begun) {
            view.include(repo.repo.as_deref().unwrap_or_default(), repo.view(now));
        }
        view
    }
}
