use std::process::ExitCode;

#[derive(Debug, clap::Args)]
pub struct DashArgs {}

pub fn run(_args: DashArgs) -> anyhow::Result<ExitCode> {
    anyhow::bail!("not built yet")
}
