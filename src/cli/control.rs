//! `--stop`, `--pause`, `--unpause`, `--say`, `--retry`, `--reset-session` and `--reset-circuit`.

use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::args::Cli;
use super::here::current_project;
use super::usage::usage_error;
use crate::actions;
use crate::model::event::{BreakerUpdated, CircuitChanged, SessionReset};
use crate::model::state::Circuit;
use crate::model::text::{one_line, plain};
use crate::system::console::say;
use crate::system::git::exclude;
use crate::system::project::Project;
use crate::system::project::control::Control;
use crate::system::project::lock::{self, RunLock};
use crate::system::records::recorder::Recorder;

const STOP_WAIT: Duration = Duration::from_secs(60);

/// `None` if no control flag was given.
pub fn run(cli: &Cli) -> Option<Result<ExitCode>> {
    let args = &cli.control;
    let done = if args.say.as_ref().is_some_and(|text| text.trim().is_empty()) {
        Err(usage_error("--say needs something to say"))
    } else if let Some(folder) = &args.stop {
        stop(folder.as_deref())
    } else if args.pause {
        act(|project| Ok(actions::pause(project)? + " Carry on with `hank --unpause`."))
    } else if args.unpause {
        act(actions::unpause)
    } else if let Some(task) = &args.retry {
        let note = args.say.as_deref().unwrap_or_default();
        act(|project| actions::retry(project, cli.run.plan.as_deref(), task, note))
    } else if let Some(text) = &args.say {
        act(|project| actions::say(project, text))
    } else if args.reset_circuit {
        reset(Reset::CircuitAndSession)
    } else if args.reset_session {
        reset(Reset::Session)
    } else {
        return None;
    };
    Some(done.map(|()| ExitCode::SUCCESS))
}

fn act(action: impl FnOnce(&Project) -> Result<String>) -> Result<()> {
    say(plain(&action(&current_project()?)?));
    Ok(())
}

/// Returns once the runs have ended. No signal is sent, so no pid can be mistaken.
fn stop(folder: Option<&Path>) -> Result<()> {
    let mut projects = folder.map_or_else(
        || Ok(lock::listed_projects()),
        |folder| Project::find(folder).map(|one| vec![one]),
    )?;
    projects.extend(
        current_project()
            .ok()
            .filter(|here| folder.is_none() && !projects.contains(here)),
    );
    let runs: Vec<_> = projects
        .iter()
        .filter_map(|project| Some((project, lock::holder(project)?)))
        .collect();
    if runs.is_empty() {
        say("hank is not running.");
    }
    runs.iter()
        .try_for_each(|(project, pid)| Control::of(project).request_stop(*pid))?;
    let asked = Instant::now();
    for (project, pid) in runs {
        let root = one_line(&project.root.to_string_lossy(), 500);
        while lock::holder(project) == Some(pid) {
            ensure!(
                asked.elapsed() < STOP_WAIT,
                "the run in {root} has not ended yet. `kill -9 {pid}` is safe."
            );
            std::thread::sleep(Duration::from_millis(20));
        }
        say(format_args!("Stopped the run in {root} (pid {pid})."));
    }
    Ok(())
}

#[derive(PartialEq)]
enum Reset {
    Session,
    CircuitAndSession,
}

fn reset(what: Reset) -> Result<()> {
    let project = current_project()?;
    let _lock = RunLock::acquire(&project)?;
    exclude::ignore_records(&project)?;
    let recorder = Recorder::open(&project, |_, _| {})?;
    let reason = match what {
        Reset::Session => "reset with --reset-session".to_owned(),
        Reset::CircuitAndSession => "reset with --reset-circuit".to_owned(),
    };
    if what == Reset::CircuitAndSession {
        let from_state = recorder.state(|state| state.carry.breaker.state);
        if from_state != Circuit::Closed {
            recorder.emit(CircuitChanged {
                from_state,
                to_state: Circuit::Closed,
                reason: reason.clone(),
                number: 0,
            })?;
        }
        recorder.emit(BreakerUpdated::default())?;
        say("The circuit breaker is closed.");
    }
    recorder.emit(SessionReset { reason })?;
    say("The next loop will start a new session.");
    Ok(())
}
