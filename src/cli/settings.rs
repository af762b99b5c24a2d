//! Loads a project's settings under the command line's flags.

use anyhow::Result;

use super::args::{Cli, Mode, SettingArgs};
use super::usage::usage_error;
use crate::config::{BadFlag, Config};
use crate::system::console;
use crate::system::project::Project;
use crate::system::project::{settings, settings_guard};

/// Prints the warnings. A bad flag is wrong usage.
pub fn load(project: &Project, flags: &SettingArgs) -> Result<Config> {
    let config = load_quietly(project, flags)?;
    config.warnings.iter().for_each(console::warn);
    Ok(config)
}

pub fn load_quietly(project: &Project, flags: &SettingArgs) -> Result<Config> {
    settings::load(&project.root, &given(flags)).map_err(as_usage)
}

/// Returns whether a person has just accepted a change that was made to `.hankrc` during the last run.
pub fn ask_about_changes(cli: &Cli, project: &Project) -> Result<bool> {
    if cli.run.accept_settings || !console::can_ask() {
        return Ok(false);
    }
    let changes = settings_guard::changes(project)?;
    if changes.is_empty() {
        return Ok(false);
    }
    console::warn(format_args!(
        ".hankrc changed during the last run, perhaps at the agent's hand:\n  {}",
        changes.join("\n  ")
    ));
    Ok(dialoguer::Confirm::new()
        .with_prompt("Run with these settings?")
        .default(false)
        .interact()?)
}

pub fn as_usage(error: anyhow::Error) -> anyhow::Error {
    error.downcast::<BadFlag>().map_or_else(|other| other, usage_error)
}

pub fn given(flags: &SettingArgs) -> Vec<(&'static str, String)> {
    let switch = |given: bool, value: bool| given.then(|| value.to_string());
    let all = [
        (
            "--mode",
            flags
                .mode
                .map(|mode| if mode == Mode::Plan { "plan" } else { "build" }.to_owned()),
        ),
        ("--source", flags.source.clone()),
        ("--prompt", flags.prompt.clone()),
        ("--verify", flags.verify.clone()),
        ("--budget", flags.budget.clone()),
        ("--max-loops", flags.max_loops.clone()),
        ("--max-time", flags.max_time.clone()),
        ("--calls", flags.calls.clone()),
        ("--timeout", flags.timeout.clone()),
        ("--workers", flags.workers.clone()),
        ("--agent", flags.agent.clone()),
        ("--fallback-agent", flags.fallback_agent.clone()),
        ("--model", flags.model.clone()),
        ("--effort", flags.effort.clone()),
        ("--allowed-tools", flags.allowed_tools.clone()),
        ("--session-expiry", flags.session_expiry.clone()),
        ("--output-format", flags.output_format.clone()),
        ("--sandbox", switch(flags.sandbox, true)),
        ("--known-failures", switch(flags.known_failures, true)),
        ("--teams", switch(flags.teams, true)),
        ("--no-continue", switch(flags.no_continue, false)),
        ("--verbose", switch(flags.verbose, true)),
    ];
    all.into_iter()
        .filter_map(|(flag, value)| Some((flag, value?)))
        .collect()
}
