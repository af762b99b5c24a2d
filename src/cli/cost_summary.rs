//! `--cost-summary`.

use std::process::ExitCode;

use anyhow::Result;

use super::args::Cli;
use super::here::current_project;
use super::show::{show, since};
use crate::report::cost::CostSummary;

pub fn run(cli: &Cli) -> Result<ExitCode> {
    let since = since(cli)?;
    let summary = CostSummary::load(&current_project()?, since)?;
    show(cli, &summary, summary.damage, || summary.text())
}
