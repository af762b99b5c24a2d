//! All that every run needs around its work: the lock, recovery, and its first and last events.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::resources::{Hub, Resources};
use super::{finish, housekeeping, input, recover, start, work};
use crate::agent;
use crate::engine::console;
use crate::engine::context::Context;
use crate::engine::failure::ending_of;
use crate::engine::request::Request;
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::{RunEnded, Topic};
use crate::model::state::RunState;
use crate::report::status::Status;
use crate::system::git::worktree::Worktree;
use crate::system::git::{Supervision, exclude, sparse};
use crate::system::process::stop::{Stop, Stopped};
use crate::system::process::watchdog::Watchdog;
use crate::system::project::lock::RunLock;
use crate::system::project::{Project, backup, settings_guard};
use crate::system::sandbox::git_hooks;

/// A project that this process alone may run in. Its settings can be read once it is locked.
pub struct Locked {
    pub project: Project,
    restored: Vec<PathBuf>,
    /// The folders that were added to a sparse checkout.
    included: Vec<String>,
    _lock: RunLock,
}

impl Locked {
    pub fn acquire(project: Project) -> Result<Self> {
        let lock = RunLock::acquire(&project)?;
        Ok(Self {
            included: sparse::include_own_folders(&project)?,
            restored: backup::recover(&project)?,
            project,
            _lock: lock,
        })
    }
}

/// Gives the run's last event. An error means that it could not start: nothing was spent, and no run was recorded.
pub fn run(locked: Locked, request: Request, stop: &Stop) -> Result<RunEnded> {
    run_under(locked, request, stop, None)
}

pub fn run_under(locked: Locked, request: Request, stop: &Stop, hub: Option<Hub>) -> Result<RunEnded> {
    let files = input::check(&locked.project, &request)?;
    conduct(locked, request, stop, hub, files.files(), |resources, previous| {
        let source = input::source(&resources.context, files)?;
        work::work(resources, source, previous, hub.map_or("", |hub| hub.upstream_news))
    })
}

/// Wraps `work`, which is given the state of the run before. `plan` is the task source's files.
pub fn conduct(
    locked: Locked,
    mut request: Request,
    stop: &Stop,
    hub: Option<Hub>,
    plan: Vec<PathBuf>,
    work: impl FnOnce(&Resources, &RunState) -> Result<RunEnded>,
) -> Result<RunEnded> {
    let project = &locked.project;
    let held = hold_for_changed_settings(project, &mut request)?;
    if request.settings.other_agent.is_none() {
        request.settings.claude_command = agent::claude::locate(&request.settings.claude_command, &project.root)?;
    }
    exclude::ignore_records(project)?;
    let resources = Resources::open(project, request, stop, hub, &plan)?;
    let context = &resources.context;
    let _supervision = supervise_git(context)?;
    let _watchdog = Watchdog::start(project, &context.id)?;
    let previous = recover::recover(&resources)?;
    if held.is_none() {
        settings_guard::arm(project, &context.settings.claude_command)?;
    }
    start::start(&resources, &previous, plan.first(), &locked.restored)?;
    if !locked.included.is_empty() {
        let message = format!("Added {} to your sparse checkout.", locked.included.join(" and "));
        context.recorder.notice(Topic::Warning, message)?;
    }
    let outcome = housekeeping::alongside(&resources, || {
        // A folder that cannot be removed must not keep every later run from starting.
        if let Err(error) = recover::clear_worktrees(&resources) {
            context.recorder.notice(Topic::Warning, format!("{error:#}"))?;
        }
        held.map_or_else(|| work(&resources, &previous), |ending| Ok(ending.into()))
    });
    let outcome = outcome.unwrap_or_else(|error| match context.stop.ending() {
        Some(ending) if error.is::<Stopped>() => ending.clone().into(),
        _ => ending_of(&error).into(),
    });
    let ended = finish::finish(&resources, outcome);
    let notify = hub.is_none_or(|hub| ended.ending.exit_code != 0 || !same_listeners(hub.resources, &resources));
    // Whoever is notified may start the next run at once.
    drop(locked);
    if notify {
        housekeeping::notify(&resources, Status::notification);
    }
    console::flush();
    Ok(ended)
}

/// git and its hooks get the agent's time limit, and end when the run is stopped.
fn supervise_git(context: &Context) -> Result<Arc<Supervision>> {
    let project = &context.project;
    let mut supervision = Supervision {
        folders: vec![project.work_tree.clone(), Worktree::home(project)],
        stop: context.stop.clone(),
        hook_limit: context.settings.timeout,
        hook_stand_ins: None,
    };
    if context.settings.sandbox {
        supervision.hook_stand_ins = Some(git_hooks::stand_ins(project)?);
    }
    Ok(supervision.begin())
}

fn same_listeners(hub: &Resources, repository: &Resources) -> bool {
    let (hub, own) = (&hub.context.settings, &repository.context.settings);
    hub.notify_command == own.notify_command && hub.notify_webhook == own.notify_webhook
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
    settings.claude_command = accepted.claude_command;
    settings.exports.clear();
    settings.fallback_agent = None;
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
