//! Confines the hooks of hank's own git commands. git itself stays outside, where it can sign and push.
//!
//! git is pointed at a folder of stand-ins, and each has hank start the user's hook of that name in the sandbox.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};

use super::confinement::{Job, confine};
use crate::system::files::write_atomic;
use crate::system::git::Git;
use crate::system::process::own_program;
use crate::system::project::Project;

/// The first argument that makes `hank` run a hook. The project's root, the hook's name and its arguments follow.
pub const COMMAND: &str = "sandboxed-hook";

const HOOKS: &str = "pre-commit prepare-commit-msg commit-msg post-commit pre-merge-commit post-merge pre-rebase \
    post-rewrite post-checkout pre-push pre-auto-gc post-index-change reference-transaction";
/// How git hands `-c core.hooksPath` down.
const SETTINGS_VARIABLE: &str = "GIT_CONFIG_PARAMETERS";

/// Writes the stand-ins, and returns the folder to give git as `core.hooksPath`.
pub fn stand_ins(project: &Project) -> Result<PathBuf> {
    let restore = match std::env::var(SETTINGS_VARIABLE) {
        Ok(own) => format!("export {SETTINGS_VARIABLE}={}", shlex::try_quote(&own)?),
        Err(_) => format!("unset {SETTINGS_VARIABLE}"),
    };
    let hank = own_program()?.to_string_lossy();
    let start = shlex::try_join([&hank, COMMAND, &project.root.to_string_lossy()])?;
    let folder = project.private_dir.join("sandboxed-hooks");
    for name in HOOKS.split(' ') {
        let script = folder.join(name);
        write_atomic(&script, format!("#!/bin/sh\n{restore}\nexec {start} {name} \"$@\"\n"))?;
        fs_err::set_permissions(&script, PermissionsExt::from_mode(0o755))?;
    }
    Ok(folder)
}

/// git starts a hook at the top of the work tree.
pub fn run(args: &[OsString]) -> Result<ExitCode> {
    let [root, name, args @ ..] = args else {
        bail!("a sandboxed hook needs a project and a name");
    };
    let top = std::env::current_dir()?;
    let hook = top.join(Git::new(&top).hooks_folder()?).join(name);
    if rustix::fs::access(&hook, rustix::fs::Access::EXEC_OK).is_err() {
        return Ok(ExitCode::SUCCESS);
    }
    let project = Project::at(Path::new(root))?;
    let place = top.join(project.root.strip_prefix(&project.work_tree)?);
    let place = if place.is_dir() { &place } else { &top };
    let error = confine(Command::new(hook).args(args), Job::Prepare, &project, place).exec();
    Err(error).context("cannot start the sandbox")
}
