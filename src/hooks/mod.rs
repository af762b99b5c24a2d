//! The hooks that Claude Code calls: the judge of commands, and the planning hooks with the utilities for `.plan/`.
//!
//! A hook runs around every tool call, so nothing on its path compiles a regex, starts a process or syncs a file.

mod call;
mod context;
mod input;
pub mod install;
mod judge;
mod memory;
mod progress;
pub mod scaffold;
mod settings_file;
mod skill;
mod stop;
pub mod validate;

use std::ffi::OsString;
use std::io::Write;
use std::panic::UnwindSafe;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use strum::IntoEnumIterator;

use self::call::Call;
use crate::policy::commands::HOOK_NAME;
use crate::system::console;

/// Displayed as `hank hook` takes it; `Debug` gives Claude Code's name for it.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumIter, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
enum HookEvent {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    Stop,
}

/// Always succeeds: any other exit code would drop the user's prompt, deny a tool or show an error.
pub fn run(args: &[OsString]) -> ExitCode {
    let event = match args {
        [name, rules] if name == HOOK_NAME => return respond(|| judge::answer(rules)),
        [name] => name.to_str().and_then(|name| name.parse::<HookEvent>().ok()),
        _ => None,
    };
    let Some(event) = event else {
        let events: Vec<_> = HookEvent::iter().map(|event| event.to_string()).collect();
        console::say(format_args!(
            "Usage: hank hook {}, with Claude Code's JSON on stdin",
            events.join("|")
        ));
        return ExitCode::SUCCESS;
    };
    respond(|| answer(event))
}

fn respond(answer: impl FnOnce() -> Result<Option<serde_json::Value>> + UnwindSafe) -> ExitCode {
    match std::panic::catch_unwind(answer) {
        Ok(Ok(Some(answer))) => drop(std::io::stdout().write_all(format!("{answer}\n").as_bytes())),
        Ok(Err(error)) => console::warn(format_args!("{error:#}")),
        Ok(Ok(None)) | Err(_) => {}
    }
    ExitCode::SUCCESS
}

fn answer(event: HookEvent) -> Result<Option<serde_json::Value>> {
    let off = |value: String| ["off", "0", "false", "no"].contains(&value.trim().to_lowercase().as_str());
    if std::env::var("HANK_HOOKS").is_ok_and(off) {
        return Ok(None);
    }
    let Some(call) = Call::read()? else { return Ok(None) };
    let text = match event {
        HookEvent::Stop => return Ok(stop::reason(call)?.map(|reason| json!({"decision": "block", "reason": reason}))),
        _ if call.is_finished()? => None,
        HookEvent::SessionStart | HookEvent::UserPromptSubmit => Some(context::recovery(&call)?),
        HookEvent::PreToolUse => call.overview_is_due().then(|| context::overview(&call)),
        HookEvent::PostToolUse => call.reminder_is_due().then(|| context::reminder(&call)),
    };
    // Plain stdout from a tool hook never reaches the model; this form does, from every hook.
    Ok(text
        .map(|text| json!({"hookSpecificOutput": {"hookEventName": format!("{event:?}"), "additionalContext": text}})))
}
