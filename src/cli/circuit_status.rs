//! `--circuit-status`.

use std::process::ExitCode;

use anyhow::Result;
use jiff::Timestamp;

use super::args::Cli;
use super::here::current_project;
use super::show::show;
use crate::report::circuit::CircuitStatus;

pub fn run(cli: &Cli) -> Result<ExitCode> {
    let circuit = CircuitStatus::load(&current_project()?)?;
    show(cli, &circuit, circuit.damage, || circuit.text(Timestamp::now()))
}
