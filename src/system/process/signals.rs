//! Turns Ctrl-C, SIGTERM and a closed terminal into an orderly stop.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::stop::{Stop, hurry};
use crate::model::ending::{Ending, ExitReason};

/// How long the run has to record its end after a second Ctrl-C.
const LAST_MOMENT: Duration = Duration::from_millis(1500);

pub fn stop_on_signals() -> Result<Stop> {
    // A file size limit then fails the write, as a full disk does, instead of killing the run.
    let caught = [SIGINT, SIGTERM, SIGQUIT, SIGXFSZ]
        .into_iter()
        .chain((!hangups_are_ignored()).then_some(SIGHUP));
    let mut signals = Signals::new(caught)?;
    let stop = Stop::default();
    let handle = stop.clone();
    std::thread::spawn(move || {
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            if signal == SIGINT && handle.ending().is_some() {
                hurry();
                std::thread::sleep(LAST_MOMENT);
                std::process::exit(128 + SIGINT);
            }
            let cause = match signal {
                SIGINT => "Stopped by Ctrl-C.",
                SIGHUP => "Stopped because the terminal was closed. `--detach` keeps a run going without one.",
                _ => "Stopped by a signal.",
            };
            handle.request(interruption(signal, cause));
        }
    });
    Ok(stop)
}

pub fn interruption(signal: i32, message: &str) -> Ending {
    Ending {
        exit_code: 128 + signal as u8,
        ..Ending::new(ExitReason::Interrupted, message, "Run `hank` to carry on.")
    }
}

/// True under `nohup`. A child inherits the disposition, and so can tell it without `unsafe`.
fn hangups_are_ignored() -> bool {
    Command::new("sh")
        .args(["-c", "kill -HUP $$"])
        .status()
        .is_ok_and(|status| status.success())
}
