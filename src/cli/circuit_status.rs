//! `--circuit-status`.

use std::process::ExitCode;

use anyhow::Result;
use jiff::Timestamp;

use super::args::Cli;
use super::show::show;
use crate::report::circuit::CircuitStatus;

pub fn run(cli: &Cli) -> Result<ExitCode> {
    let circuit = CircuitStatus::load(&super::current_project()?)?;
    show(cli, &circuit, circuit.damage, || circuit.text(Timestamp::now()))
}
