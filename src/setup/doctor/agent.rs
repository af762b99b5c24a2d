//! Whether the agent and its fallback are there, new enough and logged in.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

use super::check::Check;
use crate::agent::acp::Acp;
use crate::agent::{Options, claude};
use crate::config::Settings;
use crate::config::value::version;
use crate::model::text::one_line;
use crate::system::process::child_env::ChildEnv;
use crate::system::process::network_command;
use crate::system::process::stop::Stop;

const TIME_LIMIT: Duration = Duration::from_secs(20);
const INSTALL: &str = "`npm install -g @anthropic-ai/claude-code`";

pub fn checks(settings: &Settings, root: &Path, options: Options) -> Vec<Check> {
    let other = |name: &str, model: Option<&str>| {
        let agent = Acp::open(name, settings, root, options)?;
        let env = ChildEnv::with(&settings.exports);
        agent.try_out(&env, model)
    };
    let mut checks = match &settings.other_agent {
        Some(name) => vec![Check::of("agent", other(name, settings.model.as_deref()))],
        None => claude_checks(settings, root),
    };
    if let Some(name) = &settings.fallback_agent {
        checks.push(Check::of("fallback", other(name, settings.fallback_model.as_deref())));
    }
    checks
}

fn claude_checks(settings: &Settings, root: &Path) -> Vec<Check> {
    let words = match claude::locate(&settings.claude_command, root) {
        Ok(words) => words,
        Err(error) => return vec![Check::problem("claude", error)],
    };
    let command = |args: &[&str]| {
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .args(args)
            .envs(settings.exports.iter().cloned())
            .current_dir(root);
        command
    };
    match installed_version(command(&["--version"]), &settings.claude_min_version) {
        Err(error) => vec![Check::problem("claude", error)],
        // A CLI that has no `auth` would take the words for a prompt, were it not for the flag that it does not know.
        Ok(version) => {
            vec![
                Check::ok("claude", &format!("{version}, at {}", words[0])),
                login(command(&["auth", "status", "--json"])),
            ]
        }
    }
}

fn installed_version(command: Command, least: &str) -> Result<String> {
    let said = network_command::run(command, TIME_LIMIT, &Stop::default()).map_err(|error| {
        anyhow::anyhow!("`claude --version` failed ({error:#}). Check CLAUDE_CODE_CMD, or reinstall with {INSTALL}.")
    })?;
    let mut numbers = said.split(|c: char| !c.is_ascii_digit() && c != '.');
    let found = numbers
        .find(|text| text.contains('.') && version(text).is_some())
        .with_context(|| {
            format!(
                "`claude --version` printed no version, but \"{}\". Check CLAUDE_CODE_CMD.",
                one_line(&said, 80)
            )
        })?;
    claude::check_version(found, least)?;
    Ok(found.to_owned())
}

/// Only what is stored or set is looked at: to know that a key works would take a call.
fn login(command: Command) -> Check {
    let answer = network_command::answer(command, TIME_LIMIT, &Stop::default()).unwrap_or_default();
    let status: Value = serde_json::from_str(&answer).unwrap_or_default();
    match (
        status["loggedIn"].as_bool(),
        status["authMethod"].as_str().unwrap_or("unknown"),
    ) {
        (None, _) => Check::warning(
            "login",
            "this CLI does not say whether it is logged in. Run `claude update`.",
        ),
        (Some(false), _) => Check::problem(
            "login",
            "not logged in. Run `claude auth login`, or set ANTHROPIC_API_KEY.",
        ),
        (Some(true), "api_key") => Check::ok("login", "an API key is set, and pays for each call"),
        (Some(true), method) => Check::ok("login", &format!("logged in ({})", one_line(method, 40))),
    }
}
