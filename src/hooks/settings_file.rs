//! Claude Code's `settings.json`, written back in the order and layout that it had.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::{Map, Value};

use crate::model::plan::{body, line_ending};
use crate::system::files::{self, DOCUMENT_LIMIT};

pub struct SettingsFile {
    pub path: PathBuf,
    pub values: Map<String, Value>,
    /// `None` if there is no such file yet.
    text: Option<String>,
}

impl SettingsFile {
    /// Refuses a file that is not JSON, or whose `hooks` are not an object of arrays.
    pub fn read(claude_dir: &Path) -> Result<Self> {
        let path = claude_dir.join("settings.json");
        let text = files::read_text(&path, DOCUMENT_LIMIT)?;
        let name = path.display();
        let values = match text.as_deref().map(body).filter(|json| !json.trim().is_empty()) {
            None => Map::new(),
            Some(json) => serde_json::from_str(json).map_err(|error| {
                anyhow!("{name} is not a JSON object: {error}. Claude Code ignores it too; mend it and try again.")
            })?,
        };
        let well_formed = |hooks: &Value| {
            hooks
                .as_object()
                .is_some_and(|events| events.values().all(Value::is_array))
        };
        ensure!(
            values.get("hooks").is_none_or(well_formed),
            "{name}: \"hooks\" should be an object with an array for each event. Mend it and try again."
        );
        Ok(Self { path, values, text })
    }

    pub fn exists(&self) -> bool {
        self.text.is_some()
    }

    pub fn write(&self) -> Result<()> {
        let old = self.text.as_deref().unwrap_or("\n");
        let indents = old
            .lines()
            .skip(1)
            .map(|line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
        let indent = { indents }.find(|indent| !indent.is_empty()).unwrap_or("  ");
        let mut json = Vec::new();
        let formatter = PrettyFormatter::with_indent(indent.as_bytes());
        self.values
            .serialize(&mut serde_json::Serializer::with_formatter(&mut json, formatter))?;
        let mark = &old[..old.len() - body(old).len()];
        let last = if old.ends_with('\n') { "\n" } else { "" };
        files::write_atomic(
            &self.path,
            format!("{mark}{}{last}", String::from_utf8(json)?).replace('\n', line_ending(old)),
        )
    }
}
