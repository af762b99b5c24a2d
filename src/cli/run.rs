//! `hank` with no other action: a run.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::args::{Cli, SettingArgs};
use super::detach::{self, Started};
use super::here::project_for;
use super::settings;
use super::usage::usage_error;
use crate::agent;
use crate::config::{Settings, TaskSource};
use crate::engine::{self, Locked, Mission, Request, Switches};
use crate::model::ending::Ending;
use crate::setup;
use crate::system::console;
use crate::system::process::awake::Awake;
use crate::system::process::signals;
use crate::system::project::Project;

pub fn run(cli: &Cli) -> Result<ExitCode> {
    let project = project_for(cli)?;
    if cli.run.detach && !cli.run.detached {
        return Ok(match detach::start(cli, &project)? {
            Started::Ended(code) => code,
            Started::Running(pid) => {
                console::say(format_args!(
                    "hank is running in the background (pid {pid}). Watch it with `hank --monitor`, or end it with `hank --stop .`"
                ));
                ExitCode::SUCCESS
            }
        });
    }
    let locked = Locked::acquire(project)?;
    if let Some(name) = &cli.run.branch {
        super::branch::switch(cli, &locked.project, name)?;
    }
    let mut request = request(cli, &locked.project, &cli.settings)?;
    request.switches.accept_settings |= settings::ask_about_changes(cli, &locked.project)?;
    if let Some(goal) = &cli.run.goal {
        request.mission = prepare_goal(&locked.project, &mut request.settings, goal)?;
    }
    let has_plan = cli.run.plan.as_ref().is_some_and(|plan| plan.is_file());
    if has_plan && !cli.run.dry_run && Project::find_optional(&locked.project.root)?.is_none() {
        set_up(&locked.project)?;
    }
    let stop = signals::stop_on_signals()?;
    let _awake = Awake::keep();
    let outcome = if request.settings.orchestrate {
        // Here --workers counts repositories. Each has as many workers as its own settings say.
        let flags = SettingArgs {
            workers: None,
            ..cli.settings.clone()
        };
        engine::orchestrate(locked, request, &stop, &|project| {
            let mut request = self::request(cli, project, &flags)?;
            request.settings.orchestrate = false;
            request.switches.flags.lasting.retain(|flag| flag != "--orchestrate");
            Ok(request)
        })?
    } else {
        engine::run(locked, request, &stop)?
    };
    Ok(ExitCode::from(outcome.ending.exit_code))
}

/// One logged call that turns a document in the project into specs and a plan.
pub fn import(project: &Project, document: &Path) -> Result<Ending> {
    let locked = Locked::acquire(project.clone())?;
    let settings = Settings {
        orchestrate: false,
        ..settings::load(project, &SettingArgs::default())?.settings
    };
    let request = Request {
        mission: Mission::Import(document.to_owned()),
        settings,
        switches: Switches::default(),
    };
    Ok(engine::run(locked, request, &signals::stop_on_signals()?)?.ending)
}

fn request(cli: &Cli, project: &Project, flags: &SettingArgs) -> Result<Request> {
    let (run, mut settings) = (&cli.run, settings::load(project, flags)?.settings);
    settings.orchestrate |= run.orchestrate;
    let mission = match settings.plan_mode {
        _ if run.dry_run => Mission::DryRun,
        true => Mission::Plan,
        false => Mission::Build,
    };
    if run
        .resume
        .as_ref()
        .is_some_and(|id| id.trim().is_empty() || id.starts_with('-'))
    {
        return Err(usage_error("--resume needs a session's id"));
    }
    if run.resume.is_some() && (settings.workers > 1 || run.pr) {
        return Err(usage_error(
            "--resume continues one session, but with --workers or --pr each task has its own",
        ));
    }
    if (run.pr || run.watch) && settings.source != TaskSource::Github && !settings.orchestrate {
        return Err(usage_error("--pr and --watch go with `--source github`"));
    }
    let switches = Switches {
        plan: run.plan.clone(),
        resume: run.resume.clone(),
        review: run.review,
        pull_requests: run.pr,
        watch: run.watch,
        live: run.live,
        accept_settings: run.accept_settings,
        flags: super::run_flags::of(run, flags),
    };
    Ok(Request {
        mission,
        settings,
        switches,
    })
}

/// Sets the project up if need be, and saves the goal among its specs.
fn prepare_goal(project: &Project, settings: &mut Settings, goal: &str) -> Result<Mission> {
    if goal.trim().is_empty() {
        return Err(usage_error("--goal needs a description of what to build"));
    }
    ensure!(
        settings.source != TaskSource::Github,
        "--goal writes a plan, but tasks come from GitHub here. Add `--source plan`."
    );
    agent::require(settings, &project.root)?;
    settings.orchestrate = false;
    set_up(project)?;
    Ok(Mission::Goal(setup::save_goal(project, goal)?))
}

fn set_up(project: &Project) -> Result<()> {
    if !setup::ensure(project)?.is_empty() {
        console::say("Set up .hankrc and .hank/ with detected defaults.");
    }
    Ok(())
}
