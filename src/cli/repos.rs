//! `--repos`.

use std::process::ExitCode;

use anyhow::Result;

use super::args::Cli;
use super::here::current_project;
use super::show::show;
use crate::report::repos::Repos;

pub fn run(cli: &Cli) -> Result<ExitCode> {
    let repos = Repos::load(&current_project()?)?;
    show(cli, &repos, repos.damage, || repos.text())
}
