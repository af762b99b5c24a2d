//! `--undo`.

use std::process::ExitCode;

use anyhow::Result;
use signal_hook::consts::SIGTERM;

use super::args::Cli;
use super::here::current_project;
use crate::actions::Undo;
use crate::model::text::plain;
use crate::system::console;
use crate::system::process::signals::{interruption, stop_on_signals};
use crate::system::process::stop::{POLL, Stop};
use crate::system::project::control::Control;

pub fn run(cli: &Cli, task: &str) -> Result<ExitCode> {
    let project = current_project()?;
    let settings = super::settings::load(&project, &cli.settings)?.settings;
    let stop = stop_on_signals()?;
    heed_stop_requests(Control::of(&project), stop.clone());
    let undo = Undo {
        project: &project,
        settings: &settings,
        plan: cli.run.plan.as_deref(),
        stop: &stop,
    };
    console::say(plain(&undo.run(task)?));
    Ok(ExitCode::SUCCESS)
}

/// An undo holds the project's lock, so `hank --stop` takes it for a run.
fn heed_stop_requests(control: Control, stop: Stop) {
    std::thread::spawn(move || {
        while !control.take_stop_request() {
            std::thread::sleep(POLL);
        }
        stop.request(interruption(SIGTERM, "Stopped by `hank --stop`."));
    });
}
