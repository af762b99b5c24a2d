//! Writes the GitHub Actions workflow that runs hank on several machines.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::changes::Changes;
use crate::model::text::pattern;
use crate::policy::rounds::OWN_JOB;
use crate::system::project::Project;

const TEMPLATE: &str = include_str!("../../templates/github-workflow.yml");
const WORKFLOW: &str = ".github/workflows/hank.yml";
const MOST_RUNNERS: u32 = 64;

/// `budget` is in dollars, for each runner in each run of the workflow.
pub fn write(project: &Project, runners: u32, budget: f64, force: bool) -> Result<PathBuf> {
    ensure!(
        (1..=MOST_RUNNERS).contains(&runners),
        "the number of runners must be from 1 to {MOST_RUNNERS}."
    );
    ensure!(
        budget.is_finite() && budget > 0.0,
        "the workflow runs unattended, so its budget must be more than 0."
    );
    let folder = project.root.strip_prefix(&project.work_tree)?.to_string_lossy();
    ensure!(
        !folder.contains("${{"),
        "GitHub Actions would read the folder name {folder} as an expression. Rename it."
    );
    let folder = serde_json::to_string(if folder.is_empty() { "." } else { &folder })?;
    let numbers = (1..=runners)
        .map(|runner| runner.to_string())
        .collect::<Vec<_>>()
        .join(", ");
    // Actions has a use of its own for the braces of a template language.
    let workflow = TEMPLATE
        .replace("__RUNNERS__", &numbers)
        .replace("__BUDGET__", &budget.to_string())
        .replace("__OWN_JOB__", OWN_JOB)
        .replace(
            "__WORKFLOWS__",
            &serde_json::to_string(&other_workflows(&project.work_tree))?,
        )
        .replace("__FOLDER__", &folder);

    let path = project.work_tree.join(WORKFLOW);
    let is_the_users = std::fs::read(&path).is_ok_and(|old| old != workflow.as_bytes());
    ensure!(
        force || !is_the_users,
        "{WORKFLOW} already exists. Add --force to replace it."
    );
    let mut changes = Changes::new(&project.work_tree);
    changes.offer(WORKFLOW, workflow, force);
    changes.apply()?;
    Ok(path)
}

/// Their names as patterns, since GitHub documents none that stands for every workflow. There must be at least one.
fn other_workflows(top: &Path) -> Vec<String> {
    let files = std::fs::read_dir(top.join(WORKFLOW).with_file_name(""))
        .into_iter()
        .flatten()
        .flatten();
    let mut names = Vec::new();
    for path in files.map(|file| file.path()) {
        let is_yaml = path
            .extension()
            .is_some_and(|ending| ending == "yml" || ending == "yaml");
        if is_yaml && !path.ends_with(WORKFLOW) {
            let text = std::fs::read_to_string(&path).unwrap_or_default();
            let unnamed = path.strip_prefix(top).unwrap_or(&path).to_string_lossy();
            let name = workflow_name(&text).unwrap_or(&unnamed);
            names.push(pattern(r"[*?+!\[\]]").replace_all(name, r"\$0").into_owned());
        }
    }
    names.sort();
    names.dedup();
    // GitHub rejects a workflow that listens to its own name.
    names.retain(|name| Some(name.as_str()) != workflow_name(TEMPLATE));
    if names.is_empty() {
        names.push("CI".to_owned());
    }
    names
}

fn workflow_name(yaml: &str) -> Option<&str> {
    let line = pattern(r#"(?m)^\x{feff}?name:[ \t]*(?:"([^"]+)"|'([^']+)'|(\S.*?)(?:[ \t]+#.*)?\s*$)"#);
    let name = line.captures(yaml)?.iter().skip(1).flatten().next()?;
    Some(name.as_str())
}
