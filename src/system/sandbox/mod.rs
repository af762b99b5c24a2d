//! Turns on Claude Code's own sandbox, and checks beforehand that it can start.

pub mod placeholders;

use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::model::text::{digest, one_line};
use crate::system::project::Project;

/// The sandbox alone does not approve a command with a loop or a substitution in it.
pub const ANY_COMMAND: &str = "Bash";

/// What to merge into `--settings` for an agent that works in `place`: the user's checkout, or a worktree.
pub fn settings(project: &Project, place: &Project) -> Result<Value> {
    let git_dir = project.common_git_dir();
    // hank's own state decides which settings the next run trusts.
    let (writable, guarded) = (
        [&place.root, &git_dir],
        [git_dir.join("hank"), project.private_dir.clone()],
    );
    let ignore_list = format!("sandbox-ignore-{}", digest(place.root.as_os_str().as_encoded_bytes()));
    Ok(json!({
        "env": placeholders::hide(place, &project.private_dir.join(ignore_list))?,
        "sandbox": {
            "enabled": true,
            "failIfUnavailable": true,
            "allowUnsandboxedCommands": false,
            "autoAllowBashIfSandboxed": true,
            "filesystem": {
                "disabled": false,
                "allowWrite": writable.map(|path| path.to_string_lossy()),
                "denyWrite": guarded.each_ref().map(|path| path.to_string_lossy()),
            },
            // Test suites start servers. On Linux each command has a loopback of its own anyway.
            "network": { "allowLocalBinding": true },
        },
    }))
}

/// Fails, with the fix, where the sandbox cannot start. The CLI only looks for the programs, so where the kernel
/// refuses them it would spend all night on commands that each fail.
pub fn check() -> Result<()> {
    if cfg!(target_os = "macos") {
        let trial = ["-p", "(version 1) (allow default)", "true"];
        return try_out("/usr/bin/sandbox-exec", &trial, "Run hank outside any other sandbox");
    }
    let missing = [("bwrap", "bubblewrap"), ("socat", "socat")].into_iter();
    let missing: Vec<_> = missing
        .filter(|(program, _)| which::which(program).is_err())
        .map(|pair| pair.1)
        .collect();
    ensure!(
        missing.is_empty(),
        "--sandbox needs {}. Install what is missing, for example with `sudo apt install {}`.",
        missing.join(" and "),
        missing.join(" ")
    );
    let trial = "--ro-bind / / --dev /dev --unshare-user --unshare-net --unshare-pid --proc /proc true";
    let fix = "It needs unprivileged user namespaces, which most containers and Ubuntu's AppArmor rules withhold. \
               Allow them for bwrap";
    try_out("bwrap", &trial.split(' ').collect::<Vec<_>>(), fix)
}

fn try_out(program: &str, args: &[&str], fix: &str) -> Result<()> {
    let output = Command::new(program).args(args).stdin(Stdio::null()).output();
    let output = output.with_context(|| format!("--sandbox needs {program}, which cannot be run"))?;
    if !output.status.success() {
        let said = one_line(&String::from_utf8_lossy(&output.stderr), 200);
        bail!("the sandbox cannot start here ({said}). {fix}, or run without --sandbox.");
    }
    Ok(())
}
