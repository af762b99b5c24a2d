//! `--stop`, `--pause`, `--unpause`, `--say`, `--reset-session` and `--reset-circuit`.

use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::args::ControlArgs;
use super::{current_project, usage_error};
use crate::model::event::{BreakerUpdated, CircuitChanged, SessionReset};
use crate::model::state::Circuit;
use crate::model::text::one_line;
use crate::system::console::say;
use crate::system::git::exclude;
use crate::system::project::Project;
use crate::system::project::control::Control;
use crate::system::project::lock::{self, RunLock};
use crate::system::records::recorder::Recorder;

const STOP_WAIT: Duration = Duration::from_secs(60);

/// `None` if no control flag was given.
pub fn run(args: &ControlArgs) -> Option<Result<ExitCode>> {
    let done = match args {
        ControlArgs { stop: Some(folder), .. } => stop(folder.as_deref()),
        ControlArgs { pause: true, .. } => pause(),
        ControlArgs { unpause: true, .. } => unpause(),
        ControlArgs { say: Some(text), .. } => tell(text),
        ControlArgs {
            reset_session: true, ..
        }
        | ControlArgs {
            reset_circuit: true, ..
        } => reset(args.reset_circuit),
        _ => return None,
    };
    Some(done.map(|()| ExitCode::SUCCESS))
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

fn running_project() -> Result<Project> {
    let project = current_project()?;
    ensure!(
        lock::holder(&project).is_some(),
        "hank is not running in {}. Start it with `hank`.",
        project.root.display()
    );
    Ok(project)
}

fn pause() -> Result<()> {
    Control::of(&running_project()?).pause()?;
    say("hank will pause after the current loop. Carry on with `hank --unpause`.");
    Ok(())
}

fn unpause() -> Result<()> {
    say(if Control::of(&running_project()?).unpause() {
        "hank is carrying on."
    } else {
        "hank was not paused."
    });
    Ok(())
}

fn tell(text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(usage_error("--say needs something to say"));
    }
    let project = current_project()?;
    Control::of(&project).say(text)?;
    say(match lock::holder(&project) {
        Some(_) => "The agent will be told in its next prompt.",
        None => "hank is not running. The agent will be told in the next run's first prompt.",
    });
    Ok(())
}

fn reset(circuit_too: bool) -> Result<()> {
    let project = current_project()?;
    let _lock = RunLock::acquire(&project)?;
    exclude::ignore_records(&project)?;
    let recorder = Recorder::open(&project, |_, _| {})?;
    let reason = format!(
        "reset with {}",
        if circuit_too {
            "--reset-circuit"
        } else {
            "--reset-session"
        }
    );
    if circuit_too {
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
