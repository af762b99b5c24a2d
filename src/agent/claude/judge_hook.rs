//! Installs hank's judge of commands for one call, through `--settings`.

use anyhow::Result;
use serde_json::{Value, json};

use crate::policy::commands::{HOOK_NAME, Judge};
use crate::system::process::own_program;

/// The value of the `hooks` setting. Claude Code adds it to the hooks of the user's own settings.
pub fn settings(judge: &Judge) -> Result<Value> {
    // Claude Code would fill in a `${…}` in an argument.
    let rules = serde_json::to_string(judge)?.replace('$', "\\u0024");
    let hook = json!({"type": "command", "command": own_program()?, "args": ["hook", HOOK_NAME, rules]});
    Ok(json!({"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]}))
}
