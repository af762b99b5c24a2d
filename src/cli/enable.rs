use std::process::ExitCode;

#[derive(Debug, clap::Args)]
pub struct EnableArgs {}

pub fn run(_args: EnableArgs) -> anyhow::Result<ExitCode> {
    anyhow::bail!("not built yet")
}
