//! Notices when `.hankrc` changes under a run, so that an agent cannot choose the next run's commands or limits.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::model::text::one_line;
use crate::system::files::{read_state, write_state};
use crate::system::project::Project;
use crate::system::project::settings::guarded;

/// Written when a run starts, and removed when it ends with the settings as they were.
#[derive(Serialize, Deserialize)]
pub struct Accepted {
    values: BTreeMap<String, String>,
    /// With which a killed run's cost can be recovered while the new settings are not trusted.
    pub claude_command: Vec<String>,
}

pub fn arm(project: &Project, claude_command: &[String]) -> Result<()> {
    write_state(
        &path(project),
        &Accepted {
            values: guarded(&project.root)?,
            claude_command: claude_command.to_vec(),
        },
    )
}

pub fn disarm(project: &Project) {
    let _ = std::fs::remove_file(path(project));
}

pub fn accepted(project: &Project) -> Option<Accepted> {
    read_state(&path(project))
}

/// One line for each setting that differs from what the last run started with.
pub fn changes(project: &Project) -> Result<Vec<String>> {
    let Some(before) = accepted(project).map(|accepted| accepted.values) else {
        return Ok(Vec::new());
    };
    let now = guarded(&project.root)?;
    let show =
        |value: Option<&String>| value.map_or("not set".to_owned(), |value| format!("`{}`", one_line(value, 2000)));
    let keys: BTreeSet<_> = before
        .keys()
        .chain(now.keys())
        .filter(|&key| before.get(key) != now.get(key))
        .collect();
    Ok(keys
        .into_iter()
        .map(|key| format!("{key} was {}, and is now {}", show(before.get(key)), show(now.get(key))))
        .collect())
}

fn path(project: &Project) -> PathBuf {
    project.private_dir.join("accepted-settings.json")
}
