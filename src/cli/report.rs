//! `--report`.

use std::process::ExitCode;

use anyhow::Result;

use super::args::Cli;
use super::here::project_for;
use super::show::show;
use crate::report::morning::Morning;

pub fn run(cli: &Cli) -> Result<ExitCode> {
    let morning = Morning::load(
        &project_for(cli)?,
        cli.report.report.as_ref().and_then(Option::as_deref),
        cli.run.plan.as_deref(),
    )?;
    show(cli, &morning, morning.damage, || morning.markdown())
}
