//! The hooks that Claude Code calls: the judge of commands, and the planning hooks with the utilities for `.plan/`.
//!
//! A hook runs around every tool call, so nothing on its path compiles a regex, starts a process or syncs a file.

mod context;
mod input;
pub mod install;
mod judge;
mod memory;
pub mod scaffold;
mod settings_file;
mod skill;
mod stop;
pub mod validate;

use std::ffi::OsString;
use std::io::Write;
use std::panic::UnwindSafe;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use strum::IntoEnumIterator;

use self::input::Input;
use self::memory::Memory;
use crate::model::phases::overview::Overview;
use crate::model::text::digest;
use crate::policy::commands::HOOK_NAME;
use crate::system::console;
use crate::system::project::plan_tree::PlanTree;

const DEFAULT_INJECT_EVERY: u32 = 10;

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

/// One call of a hook, in a folder that has a plan.
struct Call {
    input: Input,
    cwd: PathBuf,
    tree: PlanTree,
    overview: Overview,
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

impl Call {
    fn read() -> Result<Option<Self>> {
        let Some(input) = Input::read() else { return Ok(None) };
        let cwd = match input.cwd.clone().filter(|cwd| cwd.is_absolute()) {
            Some(cwd) => cwd,
            None => std::env::current_dir()?,
        };
        let project = std::env::var_os("CLAUDE_PROJECT_DIR")
            .map(PathBuf::from)
            .filter(|dir| dir.is_absolute());
        Ok(PlanTree::find(&cwd, project.as_deref())?.map(|(tree, overview)| Self {
            input,
            cwd,
            tree,
            overview,
        }))
    }

    /// Reads the checklists only when the overview alone does not tell.
    fn is_finished(&self) -> Result<bool> {
        let all_ticked = self.overview.phases.iter().all(|phase| phase.standing.ticked);
        Ok(all_ticked && self.tree.phases(self.overview.clone())?.is_finished())
    }

    /// Consults and updates what is remembered of this conversation. `None` if nothing can be.
    fn remember<T>(&self, decide: impl FnOnce(&mut Memory) -> T) -> Option<T> {
        memory::update(&self.input.conversation()?, decide)
    }

    fn overview_is_due(&self) -> bool {
        let version = digest(&self.overview.text);
        let due = |memory: &mut Memory| {
            if memory.overview != version {
                (memory.overview, memory.calls) = (version, 0);
            }
            take_turn(&mut memory.calls)
        };
        self.remember(due).unwrap_or(true)
    }

    fn reminder_is_due(&self) -> bool {
        self.input.edits_outside_plan(&self.cwd) && self.remember(|memory| take_turn(&mut memory.edits)).unwrap_or(true)
    }
}

/// Counts an occasion; true for the first, and then for every `HPLAN_INJECT_EVERY`th.
fn take_turn(counter: &mut u32) -> bool {
    let setting = std::env::var("HPLAN_INJECT_EVERY")
        .ok()
        .and_then(|value| value.trim().parse().ok());
    let due = *counter == 0 || *counter >= setting.filter(|&every| every > 0).unwrap_or(DEFAULT_INJECT_EVERY);
    *counter = if due { 1 } else { *counter + 1 };
    due
}
