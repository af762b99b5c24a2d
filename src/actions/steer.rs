//! Pauses, stops and speaks to a run.

use anyhow::{Context, Result, ensure};

use crate::system::project::control::Control;
use crate::system::project::{Project, lock};

pub fn pause(project: &Project) -> Result<String> {
    running(project)?;
    Control::of(project).pause()?;
    Ok("hank will pause after the current loop.".to_owned())
}

pub fn unpause(project: &Project) -> Result<String> {
    running(project)?;
    if Control::of(project).unpause() {
        Ok("hank is carrying on.".to_owned())
    } else {
        Ok("hank was not paused.".to_owned())
    }
}

/// Returns at once, before the run has ended.
pub fn stop(project: &Project) -> Result<String> {
    Control::of(project).request_stop(running(project)?)?;
    Ok("Asked the run to stop.".to_owned())
}

pub fn say(project: &Project, text: &str) -> Result<String> {
    ensure!(!text.trim().is_empty(), "there is nothing to say.");
    Control::of(project).say(text)?;
    let words = match lock::holder(project) {
        Some(_) => "The agent will be told in its next prompt.",
        None => "hank is not running. The agent will be told in the next run's first prompt.",
    };
    Ok(words.to_owned())
}

/// The run's pid.
fn running(project: &Project) -> Result<u32> {
    lock::holder(project).with_context(|| {
        format!(
            "hank is not running in {}. Start it with `hank`.",
            project.root.display()
        )
    })
}
