//! `--branch`: switches the checkout before a run.

use anyhow::{Context, Result};

use super::args::Cli;
use super::settings;
use super::usage::usage_error;
use crate::model::text::one_line;
use crate::system::console;
use crate::system::git::Git;
use crate::system::project::Project;

/// The project must be locked. Its settings are read afterwards, since the branch has its own.
pub fn switch(cli: &Cli, project: &Project, name: &str) -> Result<()> {
    // A wrong flag must not leave the checkout on another branch.
    if settings::load_quietly(project, &cli.settings)?.settings.orchestrate {
        return Err(usage_error(
            "--branch switches one repository, but this project orchestrates several",
        ));
    }
    let git = Git::new(&project.work_tree);
    let shown = one_line(name, 200);
    // git would take a name such as `@{-1}` for another branch's.
    if git.run(["check-ref-format", "--branch", name]).ok().as_deref() != Some(name) {
        return Err(usage_error(format!(
            "--branch `{shown}` is no name that git allows for a branch"
        )));
    }
    if git.branch().as_deref() == Some(name) {
        return Ok(());
    }
    let is_new = git.branch_tip(name).is_none();
    let switch = git.with_hooks(["switch", "--quiet", "--no-guess", "--no-overwrite-ignore"]);
    let switched = switch.args(is_new.then_some("--create")).args([name]).text();
    switched.with_context(|| format!("cannot switch to the branch {shown}"))?;
    console::say(format_args!(
        "Switched to {} branch {shown}.",
        if is_new { "the new" } else { "the" }
    ));
    Ok(())
}
