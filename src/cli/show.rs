//! What every report's command shares: its `--json`, its word on damaged lines, and `--since`.

use std::process::ExitCode;

use anyhow::Result;
use jiff::{Span, SpanRelativeTo, Timestamp};

use super::args::Cli;
use super::usage::usage_error;
use crate::model::text::one_line;
use crate::report::logs::Damage;
use crate::system::console;

pub fn show(
    cli: &Cli,
    report: &impl serde::Serialize,
    damage: Damage,
    text: impl FnOnce() -> String,
) -> Result<ExitCode> {
    if cli.report.json {
        console::print_json(report)?;
    } else {
        console::print(text());
    }
    damage.warn();
    Ok(ExitCode::SUCCESS)
}

/// The moment from which `--since` counts.
pub fn since(cli: &Cli) -> Result<Option<Timestamp>> {
    let Some(age) = &cli.report.since else { return Ok(None) };
    let span = age
        .trim()
        .to_lowercase()
        .parse::<Span>()
        .ok()
        .filter(|span| !span.is_negative());
    let Some(duration) = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()) else {
        let age = one_line(age, 60);
        return Err(usage_error(format!(
            "--since `{age}` is no age. Write a number and a unit: 30m, 2h, 7d or 4w"
        )));
    };
    // Whole seconds, as in the logs.
    let start = Timestamp::now().as_second().saturating_sub(duration.as_secs());
    Ok(Some(Timestamp::from_second(start.max(0))?))
}
