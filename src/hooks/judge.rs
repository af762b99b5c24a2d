//! The hook through which a run has each of the agent's commands judged.

use std::ffi::OsStr;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::input::Input;
use crate::policy::commands::{Judge, Ruling};
use crate::system::commands::ThisMachine;
use crate::system::process::child_env::ChildEnv;

/// The rules come as an argument, where the agent cannot change them.
pub fn answer(rules: &OsStr) -> Result<Option<Value>> {
    let judge: Judge = serde_json::from_slice(rules.as_encoded_bytes()).context("the judge cannot read its rules")?;
    let Some(input) = Input::read() else { return Ok(None) };
    let Some(line) = input.command() else { return Ok(None) };
    let folder = input.cwd.as_deref().unwrap_or(&judge.root);
    let mut output = match judge.rule_on(&line, folder, &ThisMachine(&ChildEnv::default())) {
        // The sandbox approves what it confines.
        Ruling::Allow if judge.in_sandbox => return Ok(None),
        Ruling::Allow => json!({"permissionDecision": "allow"}),
        Ruling::Deny(refusal) => json!({
            "permissionDecision": "deny",
            "permissionDecisionReason": format!("hank denied this command: {}.", refusal.reason),
        }),
        Ruling::Unknown(refusal) => json!({
            "additionalContext": format!("hank left this command to the permission rules: {}.", refusal.reason),
        }),
    };
    output["hookEventName"] = "PreToolUse".into();
    Ok(Some(json!({"hookSpecificOutput": output})))
}
