//! `--show-config`: every setting, with where it came from.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value as Json, json};

use super::args::Cli;
use super::here::current_project;
use crate::config::sources::Source;
use crate::config::value::Value;
use crate::config::{Config, keys};
use crate::model::text::plain;
use crate::policy::permissions::default_rules;
use crate::system::console::{self, BOLD, DIM, paint};
use crate::system::detect::detect;

pub fn run(cli: &Cli) -> Result<ExitCode> {
    let project = current_project()?;
    let mut config = super::settings::load(&project, &cli.settings)?;
    let detected = detect(&project.root);
    let verify_command = config.settings.verify_command.clone().or(detected.verify_command);
    config.note_detected(
        "ALLOWED_TOOLS",
        Value::List(default_rules(&detected.tools, verify_command.as_deref())),
    );
    config.note_detected("VERIFY_COMMAND", verify_command.map_or(Value::Unset, Value::Text));
    config.note_detected("PROJECT_NAME", Value::Text(detected.name));
    config.note_detected("PROJECT_TYPE", Value::Text(detected.kind.to_owned()));
    if cli.report.json {
        let entry = |key: &keys::Key| {
            let source = &config.get(key.name).source;
            (
                key.name.to_owned(),
                json!({"value": config.shown(key), "source": source.layer(), "origin": source.to_string()}),
            )
        };
        console::print_json(&keys::all().map(entry).collect::<serde_json::Map<_, _>>())?;
    } else {
        console::print(page(&config));
    }
    Ok(ExitCode::SUCCESS)
}

fn page(config: &Config) -> String {
    let row = |name: &str, value: &str, source: &Source| {
        let value = format!("{:<14}", plain(value).replace('\n', "\\n"));
        let value = if *source == Source::Default {
            value
        } else {
            paint(BOLD, value)
        };
        format!(
            "  {name:<31} {value} {}\n",
            paint(DIM, format_args!("({})", plain(&source.to_string())))
        )
    };
    let mut page = String::new();
    for (heading, keys) in keys::GROUPS {
        page += &format!("{}\n", paint(BOLD, heading));
        page.extend(
            keys.iter()
                .map(|key| row(key.name, &text(&config.shown(key)), &config.get(key.name).source)),
        );
    }
    if !config.settings.exports.is_empty() {
        page += &format!(
            "{}\n",
            paint(BOLD, "Exported by .hankrc to the agent and the verify command")
        );
    }
    for (name, value) in &config.settings.exports {
        page += &format!("  {name:<31} {}\n", plain(&config.without_secrets(name, value)));
    }
    page.trim_end().to_owned()
}

fn text(value: &Json) -> String {
    let text = match value {
        Json::Null => String::new(),
        Json::String(text) => text.clone(),
        Json::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    };
    if text.is_empty() { "none".into() } else { text }
}
