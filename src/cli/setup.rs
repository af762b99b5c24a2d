//! `hank-setup`: a new project in a new folder.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use super::enable::{tell_files, tell_next};
use crate::model::text::plain;
use crate::setup::interrupts::Interrupts;
use crate::setup::new_project::{self, Created};
use crate::setup::scaffold::Choices;
use crate::system::console::{self, BOLD, GOOD, paint};

#[derive(Debug, clap::Args)]
pub struct SetupArgs {
    /// The folder to create
    #[arg(default_value = "my-project")]
    name: PathBuf,
    /// Use a folder that is not empty, keeping a copy in .hank/backups/ of what is replaced
    #[arg(long)]
    force: bool,
}

pub fn run(args: SetupArgs) -> Result<ExitCode> {
    Interrupts::watch()?.commit();
    let created = new_project::create(&args.name, &Choices::default(), args.force)?;
    created.commit("Set up hank");
    tell(&created, &args.name, "The project is ready.");
    Ok(ExitCode::SUCCESS)
}

pub fn tell(created: &Created, folder: &Path, headline: &str) {
    tell_files(&created.applied);
    console::say(format_args!(
        "\n{} Next:\n  {}",
        paint(GOOD.bold(), headline),
        paint(BOLD, enter(folder))
    ));
    tell_next(&created.project);
}

/// The command that goes to the folder.
fn enter(folder: &Path) -> String {
    format!(
        "cd {}",
        shlex::try_quote(&plain(&folder.to_string_lossy())).unwrap_or_default()
    )
}
