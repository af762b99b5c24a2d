//! Turns on Claude Code's own sandbox.

use anyhow::Result;
use serde_json::{Value, json};

use super::{placeholders, toolchains};
use crate::model::text::digest;
use crate::system::process::child_env::ChildEnv;
use crate::system::project::Project;

/// The sandbox alone does not approve a command with a loop or a substitution in it.
pub const ANY_COMMAND: &str = "Bash";

/// What to merge into `--settings` for an agent that works in `place`: the user's checkout, or a worktree.
/// `tools` are the rules that were detected.
pub fn settings(project: &Project, place: &Project, tools: &[String], env: &ChildEnv) -> Result<Value> {
    let git_dir = project.common_git_dir();
    let mut writable = vec![place.root.clone(), git_dir.clone()];
    writable.extend(toolchains::caches(tools, env));
    // hank's own state decides which settings the next run trusts.
    let guarded = [git_dir.join("hank"), project.private_dir.clone()];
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
                "allowWrite": writable.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
                "denyWrite": guarded.each_ref().map(|path| path.to_string_lossy()),
            },
            // Test suites start servers. On Linux each command has a loopback of its own anyway.
            "network": { "allowLocalBinding": true, "allowedDomains": toolchains::registries(tools, env) },
        },
    }))
}
