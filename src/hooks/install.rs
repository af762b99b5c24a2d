//! Adds the hooks and the skill to a `.claude` folder, and takes them out again.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::HookEvent;
use super::input::EDIT_TOOLS;
use super::settings_file::SettingsFile;
use super::skill::{self, Skill};
use crate::model::text::digest;
use crate::system::files;

const TIMEOUT_SECONDS: u32 = 10;
/// Stands for the settings file itself among the names of its keys.
const WHOLE_FILE: &str = "";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Installation {
    Installed,
    Absent,
    /// What is missing: events by Claude Code's names, or "the /hplan skill".
    Partial(Vec<String>),
    /// What is wrong with the settings file, and what to do.
    Unreadable(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    /// The files written or removed: none if there was nothing to do.
    pub files: Vec<PathBuf>,
    /// An `/hplan` skill that hank did not write, or that was edited, and so was left alone.
    pub foreign_skill: Option<PathBuf>,
}

/// The `.claude` folder that holds for all of this user's projects.
pub fn user_claude_dir() -> Result<PathBuf> {
    let chosen = std::env::var_os("CLAUDE_CONFIG_DIR")
        .filter(|dir| !dir.is_empty())
        .map(PathBuf::from);
    chosen
        .or_else(|| Some(std::env::home_dir()?.join(".claude")))
        .context("there is no home folder. Set HOME.")
}

pub fn inspect(claude_dir: &Path) -> Installation {
    let settings = match SettingsFile::read(claude_dir) {
        Ok(settings) => settings,
        Err(error) => return Installation::Unreadable(format!("{error:#}")),
    };
    let mut missing: Vec<_> = missing_events(&settings)
        .iter()
        .map(|event| format!("{event:?}"))
        .collect();
    if missing.len() == HookEvent::iter().len() {
        return Installation::Absent;
    }
    missing.extend((skill::inspect(claude_dir) == Skill::Absent).then(|| "the /hplan skill".to_owned()));
    if missing.is_empty() {
        Installation::Installed
    } else {
        Installation::Partial(missing)
    }
}

pub fn install(claude_dir: &Path) -> Result<Changes> {
    let mut settings = SettingsFile::read(claude_dir)?;
    let missing = missing_events(&settings);
    let empty = empty_parts(&settings);
    for &event in &missing {
        let hooks = settings.values.entry("hooks").or_insert_with(|| json!({}));
        let groups = &mut hooks[format!("{event:?}")];
        *groups = groups
            .as_array()
            .into_iter()
            .flatten()
            .cloned()
            .chain([group(event)])
            .collect();
    }
    if !missing.is_empty() {
        settings.write()?;
    }
    if !empty.is_empty() {
        // Without the note, uninstall tidies away an empty key of the user's, which changes no setting.
        let _ = files::write_state(&note_file(claude_dir), &empty);
    }
    let skill_changed = skill::write(claude_dir)?;
    Ok(changes(
        claude_dir,
        (!missing.is_empty()).then_some(settings.path),
        skill_changed,
    ))
}

pub fn uninstall(claude_dir: &Path) -> Result<Changes> {
    let mut settings = SettingsFile::read(claude_dir)?;
    let were_empty: Vec<String> = files::read_state(&note_file(claude_dir)).unwrap_or_default();
    let was_there = |name: &str| were_empty.iter().any(|part| part == name);
    let mut changed = false;
    if let Some(hooks) = settings.values.get_mut("hooks").and_then(Value::as_object_mut) {
        hooks.retain(|name, groups| {
            let Some(groups) = groups.as_array_mut() else {
                return true;
            };
            let removed = HookEvent::iter().any(|event| format!("{event:?}") == *name && remove(groups, event));
            changed |= removed;
            !removed || !groups.is_empty() || was_there(name)
        });
        if changed && hooks.is_empty() && !was_there("hooks") {
            settings.values.shift_remove("hooks");
        }
    }
    if changed && settings.values.is_empty() && !was_there(WHOLE_FILE) && !settings.path.is_symlink() {
        fs_err::remove_file(&settings.path)?;
    } else if changed {
        settings.write()?;
    }
    let _ = std::fs::remove_file(note_file(claude_dir));
    let skill_changed = skill::remove(claude_dir)?;
    if changed || skill_changed {
        // Fails, as it should, if the folder holds anything else.
        let _ = std::fs::remove_dir(claude_dir);
    }
    Ok(changes(claude_dir, changed.then_some(settings.path), skill_changed))
}

/// Silent and successful where `hank` is missing, or is bash Hank, which would print its help into the conversation.
fn command(event: HookEvent) -> String {
    format!("out=$(hank hook {event} 2>/dev/null) && printf %s \"$out\" || true")
}

fn group(event: HookEvent) -> Value {
    let hooks = json!([{"type": "command", "command": command(event), "timeout": TIMEOUT_SECONDS}]);
    match event {
        HookEvent::PostToolUse => json!({"matcher": EDIT_TOOLS.join("|"), "hooks": hooks}),
        _ => json!({"hooks": hooks}),
    }
}

/// A hook that the user wired up by hand counts as there: a second one would run as well.
fn missing_events(settings: &SettingsFile) -> Vec<HookEvent> {
    let is_wired = |event: HookEvent| {
        let groups = settings
            .values
            .get("hooks")
            .and_then(|hooks| hooks[format!("{event:?}")].as_array());
        groups
            .into_iter()
            .flatten()
            .filter_map(|group| group["hooks"].as_array())
            .flatten()
            .any(|hook| {
                let arguments = hook["args"].as_array().into_iter().flatten();
                let words: Vec<_> = [&hook["command"]]
                    .into_iter()
                    .chain(arguments)
                    .filter_map(Value::as_str)
                    .collect();
                words.join(" ").contains(&format!("hank hook {event}"))
            })
    };
    HookEvent::iter().filter(|&event| !is_wired(event)).collect()
}

/// Takes our command out of an event's groups, with any group that held nothing else. True if it was there.
fn remove(groups: &mut Vec<Value>, event: HookEvent) -> bool {
    let mut removed = false;
    groups.retain_mut(|group| {
        let Some(hooks) = group.get_mut("hooks").and_then(Value::as_array_mut) else {
            return true;
        };
        let ours = hooks.extract_if(.., |hook| hook["command"] == command(event)).count() > 0;
        removed |= ours;
        !(ours && hooks.is_empty())
    });
    removed
}

/// What is empty before installing, and so should stay, empty, after uninstalling.
fn empty_parts(settings: &SettingsFile) -> Vec<String> {
    match settings.values.get("hooks").and_then(Value::as_object) {
        None if settings.exists() && settings.values.is_empty() => vec![WHOLE_FILE.to_owned()],
        None => Vec::new(),
        Some(hooks) if hooks.is_empty() => vec!["hooks".to_owned()],
        Some(hooks) => hooks
            .iter()
            .filter(|(_, groups)| **groups == json!([]))
            .map(|(name, _)| name.clone())
            .collect(),
    }
}

fn note_file(claude_dir: &Path) -> PathBuf {
    let path = claude_dir.canonicalize().unwrap_or_else(|_| claude_dir.to_owned());
    files::user_state_dir()
        .join("installed-hooks")
        .join(digest(path.as_os_str().as_encoded_bytes()))
}

fn changes(claude_dir: &Path, settings: Option<PathBuf>, skill_changed: bool) -> Changes {
    Changes {
        files: settings
            .into_iter()
            .chain(skill_changed.then(|| skill::file(claude_dir)))
            .collect(),
        foreign_skill: (skill::inspect(claude_dir) == Skill::Theirs).then(|| skill::file(claude_dir)),
    }
}
