//! Tries a verify command during set-up.

use anyhow::Result;

use super::enable::{Request, Site};
use super::interrupts::Interrupts;
use crate::config::Settings;
use crate::model::text::{one_line, plain};
use crate::proof::runner::Runner;
use crate::system::console::{self, BAD, DIM, GOOD, paint};

/// Whether a run would confine the verify command, by the answers so far.
pub fn is_confined(site: &Site, request: &Request) -> bool {
    let is_let_out = !site.settings.verify_sandbox || request.choices.get("VERIFY_SANDBOX") == Some("false");
    request.sandbox.unwrap_or(site.settings.sandbox) && !is_let_out
}

/// Runs it as a loop would, and shows how it went.
pub fn passes(site: &Site, request: &Request, line: &str, interrupts: &Interrupts) -> Result<bool> {
    let settings = Settings {
        sandbox: is_confined(site, request),
        ..site.settings.clone()
    };
    let place = if settings.sandbox { " in the sandbox" } else { "" };
    console::say(paint(DIM, format_args!("Running {}{place}", one_line(line, 200))));
    let runner = Runner::new(&site.project, &settings, &interrupts.stop)?;
    let running = interrupts.defer();
    let run = runner.run(line, &site.project.root, &[]);
    drop(running);
    if interrupts.stop.ending().is_some() {
        interrupts.await_exit();
    }
    let failure = run?.failure;
    console::say(match &failure {
        None => paint(GOOD, "It passes."),
        Some(failure) => format!(
            "{}\n{}",
            plain(failure.excerpt.trim_end()),
            paint(BAD, plain(&failure.headline))
        ),
    });
    Ok(failure.is_none())
}
