//! One tool call, pieced together from its updates.

use std::collections::BTreeSet;
use std::path::PathBuf;

use agent_client_protocol::v1::schema::{ToolCallContent, ToolCallUpdateFields, ToolKind};
use serde_json::Value;

use crate::model::text::{clip, one_line};

#[derive(Clone, Debug, Default)]
pub struct Tool {
    pub kind: ToolKind,
    /// The agent's own name for it, or else its first title.
    pub name: String,
    pub title: String,
    pub command: Option<String>,
    /// Where the command starts.
    pub folder: Option<PathBuf>,
    pub url: Option<String>,
    pub paths: BTreeSet<PathBuf>,
}

impl Tool {
    pub fn update(&mut self, fields: &ToolCallUpdateFields) {
        // A question about one aspect of a call may come without the call's kind.
        if let Some(kind) = fields.kind.filter(|kind| *kind != ToolKind::Other) {
            self.kind = kind;
        }
        if let Some(title) = fields.title.as_ref().filter(|title| !title.is_empty()) {
            self.title.clone_from(title);
        }
        if self.name.is_empty() {
            self.name = one_line(fields.name.as_ref().unwrap_or(&self.title), 60);
        }
        for location in fields.locations.iter().flatten() {
            self.paths.insert(location.path.clone());
        }
        for content in fields.content.iter().flatten() {
            if let ToolCallContent::Diff(diff) = content {
                self.paths.insert(diff.path.clone());
            }
        }
        if let Some(input) = &fields.raw_input {
            self.read_input(input);
        }
    }

    /// The protocol leaves a tool's input to the agent, so these are the names that agents use.
    fn read_input(&mut self, input: &Value) {
        let text = |names: &[&str]| names.iter().find_map(|name| Some(input[name].as_str()?.to_owned()));
        let words: Option<Vec<String>> = serde_json::from_value(input["command"].clone()).ok();
        let joined = words.and_then(|words| shlex::try_join(words.iter().map(String::as_str)).ok());
        self.command = text(&["command", "cmd"]).or(joined).or(self.command.take());
        self.url = text(&["url"]).or(self.url.take());
        if let Some(folder) = text(&["workdir", "cwd", "dir_path"]) {
            self.folder = Some(folder.into());
        }
        self.paths
            .extend(text(&["filePath", "file_path", "path"]).map(PathBuf::from));
    }

    /// Gemini CLI gives a command only as the title.
    pub fn command_line(&self) -> &str {
        self.command.as_ref().unwrap_or(&self.title)
    }

    pub fn changes_files(&self) -> bool {
        matches!(self.kind, ToolKind::Edit | ToolKind::Delete | ToolKind::Move)
    }

    /// Its name in permission rules, and in what hank shows.
    pub fn rule_name(&self) -> &str {
        match self.kind {
            ToolKind::Execute => "Bash",
            ToolKind::Read => "Read",
            ToolKind::Search => "Grep",
            ToolKind::Fetch => "WebFetch",
            _ if self.changes_files() => "Edit",
            _ => &self.name,
        }
    }

    /// The argument that best says what it does.
    pub fn main_argument(&self) -> String {
        let argument = match (self.kind, self.paths.first()) {
            (ToolKind::Execute, _) => self.command_line().into(),
            (ToolKind::Read | ToolKind::Edit, Some(path)) => path.to_string_lossy(),
            _ => self.url.as_ref().unwrap_or(&self.title).into(),
        };
        clip(&argument, 10_000)
    }
}
