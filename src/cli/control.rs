use std::process::ExitCode;

pub fn run(_args: &super::args::ControlArgs) -> Option<anyhow::Result<ExitCode>> {
    None
}
