//! `--doctor`: checks everything that a run needs, with no paid call.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::args::Cli;
use super::usage::WrongUsage;
use crate::model::text::{count, plain};
use crate::setup::doctor::{self, Check, Health};
use crate::system::console::{self, BAD, GOOD, WARN, paint};
use crate::system::project::settings;

pub fn run(cli: &Cli) -> Result<ExitCode> {
    let (here, flags) = (std::env::current_dir()?, super::settings::given(&cli.settings));
    // A bad flag is wrong usage, whereas a bad file is a finding.
    if let Err(error) = settings::load_with(&here, "", &flags).map_err(super::settings::as_usage)
        && error.is::<WrongUsage>()
    {
        return Err(error);
    }
    let checks = doctor::examine(&here, &flags, cli.run.plan.as_deref());
    let problems = checks.iter().filter(|check| check.status == Health::Problem).count();
    if cli.report.json {
        console::print_json(&json!({"ok": problems == 0, "problems": problems, "checks": checks}))?;
    } else {
        checks.iter().for_each(|check| console::print(line(check)));
        console::print(match problems {
            0 => "\nReady to run.".to_owned(),
            _ => format!("\n{} to fix before a run.", count(problems, "problem")),
        });
    }
    Ok(if problems == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn line(check: &Check) -> String {
    let status = match check.status {
        Health::Ok => paint(GOOD, "ok     "),
        Health::Warning => paint(WARN, "warning"),
        Health::Problem => paint(BAD.bold(), "problem"),
    };
    let text = [Some(&check.detail), check.fix.as_ref()]
        .into_iter()
        .flatten()
        .map(|text| plain(text));
    format!(
        "{status}  {:<9} {}",
        check.name,
        text.collect::<Vec<_>>()
            .join("\n")
            .replace('\n', &format!("\n{:19}", ""))
    )
}
