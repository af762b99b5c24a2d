use std::process::ExitCode;

pub fn run(_cli: &super::args::Cli) -> anyhow::Result<ExitCode> {
    super::current_project()?;
    anyhow::bail!("not built yet")
}
