//! Checks beforehand that a sandbox can start.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::model::text::one_line;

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
        bail!("the sandbox cannot start here ({said}). {fix}, or run without --sandbox and HANK_SANDBOX.");
    }
    Ok(())
}
