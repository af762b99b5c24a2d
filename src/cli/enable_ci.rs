use std::process::ExitCode;

#[derive(Debug, clap::Args)]
pub struct EnableCiArgs {}

pub fn run(_args: EnableCiArgs) -> anyhow::Result<ExitCode> {
    anyhow::bail!("not built yet")
}
