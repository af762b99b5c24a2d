//! `hank dash`: serves the web dashboard.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::here::current_project;
use crate::dashboard::{self, DEFAULT_PORT};
use crate::system::project::Project;

#[derive(Debug, clap::Args)]
pub struct DashArgs {
    /// The projects to show [default: the one that you are in]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The port on 127.0.0.1; 0 takes any free one
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PORT)]
    port: u16,
    /// Print the address without opening a browser
    #[arg(long)]
    no_open: bool,
}

pub fn run(args: DashArgs) -> Result<ExitCode> {
    let find = |path: &PathBuf| {
        ensure!(
            path.is_dir(),
            "{} does not exist or is no folder. Give the folder of a hank project.",
            path.display()
        );
        Project::find(path)
    };
    let projects = match args.paths.as_slice() {
        [] => vec![current_project()?],
        paths => paths.iter().map(find).collect::<Result<_>>()?,
    };
    dashboard::serve(projects, args.port, !args.no_open)?;
    Ok(ExitCode::SUCCESS)
}
