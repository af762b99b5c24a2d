//! All that a run opens before it starts. Each part of the engine is lent only what it needs of this.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::SystemTime;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use parking_lot::Mutex;

use crate::agent::{self, Agents, CostReports};
use crate::config::Budget;
use crate::engine::console::Display;
use crate::engine::context::Context;
use crate::engine::request::Request;
use crate::policy::budget::SharedBudget;
use crate::policy::ledger::Ledger;
use crate::policy::retry::later;
use crate::system::git::plan_paths::PlanPaths;
use crate::system::process::stop::Stop;
use crate::system::process::watchdog;
use crate::system::project::backup::Backup;
use crate::system::project::control::Control;
use crate::system::project::{PLAN_FILES, Project};
use crate::system::records::recorder::Recorder;

pub struct Resources {
    pub context: Context,
    pub agents: Agents,
    pub budget: Arc<SharedBudget>,
    pub display: Display,
    pub backup: Mutex<Backup>,
    /// The project's own, then the hub's.
    pub controls: Vec<Control>,
    pub deadline: Option<Timestamp>,
    /// Shared by a hub and its repositories, which raise it so that the hub writes its `status.json` again.
    pub repository_has_news: Arc<AtomicBool>,
    /// If the last run was killed, the time after which nothing of it was still at work.
    pub last_run_gone_at: Option<SystemTime>,
}

/// The orchestrating run that a repository's run is part of.
#[derive(Clone, Copy)]
pub struct Hub<'a> {
    pub resources: &'a Resources,
    pub name: &'a str,
    pub upstream_news: &'a str,
}

impl Resources {
    /// `plan` is the task source's files.
    pub fn open(project: &Project, request: Request, stop: &Stop, hub: Option<Hub>, plan: &[PathBuf]) -> Result<Self> {
        let Request { settings, switches, .. } = &request;
        let sandbox = settings.sandbox;
        ensure!(
            request.switches.resume.is_none() || settings.other_agent.is_none(),
            "--resume is for Claude Code's sessions: another agent cannot say what one has cost so far. Run without it."
        );
        let agents = Agents::open(settings, project, agent::Options { sandbox })?;
        let display = Display::new(project, hub.map_or("", |hub| hub.name), settings, switches.live);
        let shown = display.clone();
        let recorder = Recorder::open(project, move |record, state| shown.event(record, state))?;
        let calls = recorder.state(|state| state.carry.calls.clone());
        let budget = match agents.main.cost_reports() {
            CostReports::Never => Budget::Unlimited,
            _ => settings.budget,
        };
        let mut ledger = Ledger::new(budget, agents.main.payer(), settings.calls_per_hour, calls);
        ledger.has_fallback = agents.fallback.is_some();
        let hub = hub.map(|hub| hub.resources);

        let mut plan = plan.to_vec();
        if switches.plan.is_none() {
            // The plan may turn up under any of the usual names.
            plan.extend(PLAN_FILES.map(|name| project.root.join(name)));
        }
        let from_top = |path: &PathBuf| {
            Some(
                path.strip_prefix(&project.work_tree)
                    .ok()?
                    .to_string_lossy()
                    .into_owned(),
            )
        };
        let plan_paths = PlanPaths::new(plan.iter().filter_map(from_top));
        let now = Timestamp::now();
        let own_deadline = settings.max_time.map(|limit| later(now, limit));
        let unique = uuid::Uuid::new_v4().simple().to_string();
        let id = format!("{}-{}", now.strftime("%Y%m%d-%H%M%S"), &unique[..8]);
        Ok(Self {
            last_run_gone_at: watchdog::gone_at(project),
            budget: SharedBudget::new(ledger, settings.workers, hub.map(|hub| Arc::clone(&hub.budget))),
            backup: Mutex::new(Backup::open(
                project,
                plan.into_iter().chain(settings.prompt_file.clone()).collect(),
            )?),
            controls: [project]
                .into_iter()
                .chain(hub.map(|hub| &hub.context.project))
                .map(Control::of)
                .collect(),
            deadline: own_deadline.into_iter().chain(hub.and_then(|hub| hub.deadline)).min(),
            context: Context::new(id, project.clone(), request, recorder, stop.child(), plan_paths),
            repository_has_news: hub.map(|hub| Arc::clone(&hub.repository_has_news)).unwrap_or_default(),
            agents,
            display,
        })
    }
}
