//! What Claude Code tells a hook.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::system::project::plan_tree;

pub const EDIT_TOOLS: [&str; 4] = ["Write", "Edit", "MultiEdit", "NotebookEdit"];

#[derive(Debug, Default, Deserialize)]
pub struct Input {
    pub cwd: Option<PathBuf>,
    pub stop_hook_active: Option<bool>,
    session_id: Option<String>,
    agent_id: Option<String>,
    tool_name: Option<String>,
    /// Any tool's arguments, so of any shape.
    tool_input: Option<Box<serde_json::value::RawValue>>,
    background_tasks: Option<Vec<Value>>,
}

#[derive(Deserialize)]
struct Edit {
    #[serde(alias = "notebook_path")]
    file_path: PathBuf,
}

#[derive(Deserialize)]
struct Bash {
    command: String,
}

impl Input {
    /// `None` unless stdin holds a JSON object.
    pub fn read() -> Option<Self> {
        let mut bytes = Vec::with_capacity(4096);
        std::io::stdin().read_to_end(&mut bytes).ok()?;
        bytes
            .trim_ascii_start()
            .starts_with(b"{")
            .then(|| serde_json::from_slice(&bytes).ok())?
    }

    /// A subagent shares its parent's session id, but not what the parent has been told.
    pub fn conversation(&self) -> Option<String> {
        let session = self.session_id.as_deref().filter(|id| !id.is_empty())?;
        Some(format!("{session}\n{}", self.agent_id.as_deref().unwrap_or_default()))
    }

    /// The command line of a call to the shell.
    pub fn command(&self) -> Option<String> {
        let input = self
            .tool_input
            .as_ref()
            .filter(|_| self.tool_name.as_deref() == Some("Bash"))?;
        Some(serde_json::from_str::<Bash>(input.get()).ok()?.command)
    }

    pub fn has_background_work(&self) -> bool {
        let ended = ["completed", "failed", "killed", "stopped", "cancelled"];
        self.background_tasks
            .iter()
            .flatten()
            .any(|task| !ended.iter().any(|status| task["status"] == *status))
    }

    pub fn edits_outside_plan(&self, cwd: &Path) -> bool {
        if self
            .tool_name
            .as_deref()
            .is_some_and(|tool| !EDIT_TOOLS.contains(&tool))
        {
            return false;
        }
        let edit = self
            .tool_input
            .as_ref()
            .and_then(|input| serde_json::from_str::<Edit>(input.get()).ok());
        let Some(edit) = edit else { return true };
        let mut path = PathBuf::new();
        for part in cwd.join(edit.file_path).components() {
            match part {
                Component::ParentDir => drop(path.pop()),
                _ => path.push(part),
            }
        }
        !path.iter().any(|part| part == plan_tree::FOLDER)
    }
}
