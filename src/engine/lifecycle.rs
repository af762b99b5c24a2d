//! A run from start to end: checks, recovery, its first event, the work, and its last event.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use parking_lot::Mutex;

use super::allowance::Allowance;
use super::bookends::{begin, end};
use super::context::Run;
use super::dispatcher::failure;
use super::display::Display;
use super::{Request, housekeeping, printer, recovery, start};
use crate::model::ending::{Ending, ExitReason};
use crate::model::state::RunState;
use crate::policy::ledger::Ledger;
use crate::policy::retry::later;
use crate::system::detect;
use crate::system::git::exclude;
use crate::system::process::stop::{Stop, Stopped};
use crate::system::process::table::ProcessTable;
use crate::system::process::watchdog::{self, Watchdog};
use crate::system::project::backup::{self, Backup};
use crate::system::project::control::Control;
use crate::system::project::lock::RunLock;
use crate::system::project::settings_guard;
use crate::system::project::{PLAN_FILES, Project};
use crate::system::records::recorder::Recorder;

/// A project that this process alone may run in. Its settings can be read once it is locked.
pub struct Locked {
    pub project: Project,
    restored: Vec<PathBuf>,
    _lock: RunLock,
}

/// The orchestrating run that a repository's run is part of.
#[derive(Clone, Copy)]
pub struct Hub<'a> {
    pub run: &'a Run,
    pub name: &'a str,
    pub upstream_news: &'a str,
}

/// How the work ended.
#[derive(Default)]
pub struct Conclusion {
    pub ending: Ending,
    pub open: Vec<String>,
    pub optional: Vec<String>,
    pub blocked: Vec<String>,
    pub context: Option<String>,
    pub accepted: Option<String>,
}

pub struct Outcome {
    pub ending: Ending,
    pub loops: u32,
    pub cost_usd: f64,
}

impl Locked {
    pub fn acquire(project: Project) -> Result<Self> {
        let lock = RunLock::acquire(&project)?;
        Ok(Self {
            restored: backup::recover(&project)?,
            project,
            _lock: lock,
        })
    }
}

impl From<Ending> for Conclusion {
    fn from(ending: Ending) -> Self {
        Self {
            ending,
            ..Self::default()
        }
    }
}

/// An error means that the run could not start: nothing was spent, and no run was recorded.
pub fn run(locked: Locked, request: Request, stop: &Stop) -> Result<Outcome> {
    run_under(locked, request, stop, None)
}

pub fn run_under(locked: Locked, request: Request, stop: &Stop, hub: Option<Hub>) -> Result<Outcome> {
    let files = start::check(&locked.project, &request)?;
    conduct(locked, request, stop, hub, files.files(), |run, previous| {
        let source = start::source(run, files)?;
        start::work(run, source, previous)
    })
}

/// Wraps `work`, which is given the state of the run before, in all that every run needs. `plan` is the task source's files.
pub fn conduct(
    locked: Locked,
    mut request: Request,
    stop: &Stop,
    hub: Option<Hub>,
    plan: Vec<PathBuf>,
    work: impl FnOnce(&Run, &RunState) -> Result<Conclusion>,
) -> Result<Outcome> {
    let project = &locked.project;
    let held = hold_for_changed_settings(project, &mut request)?;
    if request.settings.other_agent.is_none() {
        request.settings.claude_command =
            crate::agent::claude::locate(&request.settings.claude_command, &project.root)?;
    }
    exclude::ignore_records(project)?;
    let run = assemble(project, request, stop, hub, &plan)?;
    let _watchdog = Watchdog::start(project, &run.id)?;
    let previous = recovery::recover(&run)?;
    if held.is_none() {
        settings_guard::arm(project, &run.settings.claude_command)?;
    }
    begin(&run, &previous, plan.first(), &locked.restored)?;
    let conclusion = housekeeping::alongside(&run, || match held.clone() {
        Some(ending) => Ok(ending.into()),
        None => work(&run, &previous),
    });
    let conclusion = conclusion.unwrap_or_else(|error| match run.stop.ending() {
        Some(ending) if error.is::<Stopped>() => ending.clone().into(),
        _ => failure(&error).into(),
    });
    let outcome = end(&run, conclusion, held.is_some());
    let notify = hub.is_none_or(|hub| outcome.ending.exit_code != 0 || !same_listeners(hub.run, &run));
    // Whoever is notified may start the next run at once.
    drop(locked);
    if notify {
        housekeeping::notify(&run, &format!("{} {}", outcome.ending.message, outcome.ending.next));
    }
    printer::flush();
    Ok(outcome)
}

fn same_listeners(hub: &Run, run: &Run) -> bool {
    let listeners = |run: &Run| (run.settings.notify_command.clone(), run.settings.notify_webhook.clone());
    listeners(hub) == listeners(run)
}

/// While a change is not accepted, nothing that the new settings name may run.
fn hold_for_changed_settings(project: &Project, request: &mut Request) -> Result<Option<Ending>> {
    let changes = if request.switches.accept_settings {
        Vec::new()
    } else {
        settings_guard::changes(project)?
    };
    let Some(accepted) = settings_guard::accepted(project).filter(|_| !changes.is_empty()) else {
        return Ok(None);
    };
    let settings = &mut request.settings;
    (settings.claude_command, settings.exports) = (accepted.claude_command, Vec::new());
    let changed = |key: &str| changes.iter().any(|change| change.starts_with(key));
    settings.notify_command.take_if(|_| changed("NOTIFY_COMMAND"));
    settings.notify_webhook.take_if(|_| changed("NOTIFY_WEBHOOK"));
    let message = format!(
        ".hankrc changed during the last run, perhaps at the agent's hand:\n  {}",
        changes.join("\n  ")
    );
    Ok(Some(Ending::new(
        ExitReason::SettingsChanged,
        message,
        "Undo the change, or run `hank --accept-settings`.",
    )))
}

fn assemble(project: &Project, request: Request, stop: &Stop, hub: Option<Hub>, plan: &[PathBuf]) -> Result<Run> {
    let Request {
        mission,
        settings,
        switches,
    } = request;
    let agent = crate::agent::open(
        &settings,
        project,
        crate::agent::Options {
            sandbox: switches.sandbox,
        },
    )?;
    let display = Display::new(project, hub.map_or("", |hub| hub.name), &settings, switches.live);
    let shown = display.clone();
    let recorder = Recorder::open(project, move |record, _| shown.event(record))?;
    let calls = recorder.state(|state| state.carry.calls.clone());
    let ledger = Ledger::new(settings.budget, agent.payer(), settings.calls_per_hour, calls);
    // Unless one is named, the plan may turn up under any of the usual names.
    let usual = PLAN_FILES
        .map(|name| project.root.join(name))
        .into_iter()
        .filter(|_| switches.plan.is_none());
    let plan: Vec<_> = plan.iter().cloned().chain(usual).collect();
    let from_top = |path: &PathBuf| {
        Some(
            path.strip_prefix(&project.work_tree)
                .ok()?
                .to_string_lossy()
                .into_owned(),
        )
    };
    let now = Timestamp::now();
    let last_run_gone_at = watchdog::gone_at(project);
    let unique = uuid::Uuid::new_v4().simple().to_string();
    Ok(Run {
        id: format!("{}-{}", now.strftime("%Y%m%d-%H%M%S"), &unique[..8]),
        project: project.clone(),
        display,
        stop: stop.child(),
        paused: Mutex::default(),
        last_run_gone_at,
        controls: [project]
            .into_iter()
            .chain(hub.map(|hub| &hub.run.project))
            .map(Control::of)
            .collect(),
        deadline: settings
            .max_time
            .map(|limit| later(now, limit))
            .into_iter()
            .chain(hub.and_then(|hub| hub.run.deadline))
            .min(),
        allowance: Allowance::new(ledger, settings.workers, hub.map(|hub| Arc::clone(&hub.run.allowance))),
        plan_paths: plan.iter().filter_map(from_top).collect(),
        backup: Mutex::new(Backup::open(
            project,
            plan.into_iter().chain(settings.prompt_file.clone()).collect(),
        )?),
        detected: Mutex::new(match (&settings.verify_command, &settings.allowed_tools) {
            (Some(_), Some(_)) => detect::Detected::default(),
            _ => detect::detect(&project.root),
        }),
        processes: ProcessTable::from_now_on(),
        upstream_news: hub.map_or("", |hub| hub.upstream_news).to_owned(),
        agent,
        recorder,
        mission,
        settings,
        switches,
    })
}
