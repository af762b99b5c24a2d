//! The open issues of a beads tracker, through its `bd` command.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::Imported;
use crate::system::process::network_command;
use crate::system::process::stop::Stop;

const TIME_LIMIT: Duration = Duration::from_secs(60);
/// `BEADS_FILTER` may come from a repository, so it can narrow the list and do nothing else.
const FILTERS: [&str; 5] = ["status", "label", "type", "priority", "assignee"];

pub fn available(root: &Path) -> bool {
    root.join(".beads").is_dir() && which::which("bd").is_ok()
}

/// `filter` is pairs such as `status:open label:api`.
pub fn tasks(root: &Path, filter: &str) -> Result<Vec<Imported>> {
    ensure!(
        available(root),
        "beads needs a .beads folder here and `bd` on your PATH. Set them up, or use another source."
    );
    let mut command = Command::new("bd");
    command.args(["list", "--json", "--limit", "0"]).current_dir(root);
    for pair in filter.split([',', ' ']).filter(|pair| !pair.is_empty()) {
        let (field, value) = pair
            .split_once(':')
            .filter(|(field, _)| FILTERS.contains(field))
            .with_context(|| {
                format!(
                    "BEADS_FILTER has `{pair}`. Write FIELD:VALUE, with a field from {}.",
                    FILTERS.join(", ")
                )
            })?;
        command.args([&format!("--{field}"), value]);
    }
    let listed = network_command::run(command, TIME_LIMIT, &Stop::default()).context("`bd list` failed")?;
    let issues: Option<Vec<Value>> =
        serde_json::from_str(&listed).context("`bd list --json` did not print a JSON list. Update beads")?;
    let open = issues.iter().flatten().filter(|issue| issue["status"] != "closed");
    let titles = open.filter_map(|issue| Some(format!("[{}] {}", issue["id"].as_str()?, issue["title"].as_str()?)));
    Ok(titles.map(|title| Imported::titled(&title)).collect())
}
