//! Keeps a goal among the specs.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::model::text::digest;
use crate::system::files::write_atomic;
use crate::system::project::Project;

/// The file is named for the goal, so the same goal twice is one file, and edits to it are kept.
pub fn save_goal(project: &Project, goal: &str) -> Result<PathBuf> {
    let goal = goal.trim();
    ensure!(
        !goal.is_empty(),
        "the goal is empty. Say what to build: hank --goal \"Add CSV export\"."
    );
    let words = goal
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| (1..20).contains(&word.len()));
    let slug: String = words.take(5).map(|word| word.to_ascii_lowercase() + "-").collect();
    let path = project
        .specs_dir()
        .join(format!("goal-{slug}{}.md", &digest(goal)[..8]));
    if !path.exists() {
        write_atomic(&path, format!("# Goal\n\n{goal}\n"))?;
    }
    Ok(path)
}
