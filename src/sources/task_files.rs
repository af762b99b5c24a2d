//! Finds other tools' task files in a project that has no plan of hank's.

use std::path::{Path, PathBuf};

use super::hplan;
use super::plan_file::PlanFile;
use crate::model::plan::is_stub;
use crate::model::task::{Board, TaskState};
use crate::model::text::{count, one_line};
use crate::system::files::plan_text;
use crate::system::project::plan_tree::PlanTree;
use crate::system::project::{PLAN_FILES, Project};

/// Where each tool keeps them. A `*` stands for the start of a name.
const PLACES: [&str; 15] = [
    "specs/*/tasks.md",
    ".specify/specs/*/tasks.md",
    ".kiro/specs/*/tasks.md",
    "openspec/changes/*/tasks.md",
    "docs/plans/*.md",
    "docs/superpowers/plans/*.md",
    ".claude/plans/*.md",
    "prd.json",
    "scripts/ralph/prd.json",
    "feature_list.json",
    ".taskmaster/tasks/tasks.json",
    "tasks/tasks.json",
    "tasks.md",
    "PLAN.md",
    "TODO.md",
];
const MOST_NAMED: usize = 8;

/// Whether one of hank's usual files says anything.
pub fn has_own_plan(project: &Project) -> bool {
    PLAN_FILES
        .iter()
        .any(|name| match plan_text::read(&project.root.join(name)) {
            Ok(text) => text.is_some_and(|text| !is_stub(&text)),
            Err(_) => true,
        })
}

/// Names the task files that have open tasks, each with the command that runs it. `None` if hank has its own plan.
pub fn advice(project: &Project) -> Option<String> {
    if has_own_plan(project) {
        return None;
    }
    let open_in = |board: Board| Some(board.in_state(TaskState::Open).count()).filter(|&open| open > 0);
    let mut commands = Vec::new();
    if let Some(open) = hplan::read_board(&PlanTree::at(&project.root)).ok().and_then(open_in) {
        commands.push(format!(
            "`hank --source hplan` for .plan/ ({})",
            count(open, "open task")
        ));
    }
    let here = std::env::current_dir().unwrap_or_default();
    for path in PLACES.iter().flat_map(|place| matching(&project.root, place)) {
        let plan = PlanFile::open(project, Some(&path), false)
            .ok()
            .filter(PlanFile::shows_progress);
        let shown = one_line(&path.strip_prefix(&here).unwrap_or(&path).to_string_lossy(), 400);
        if let Some(open) = plan.map(PlanFile::into_board).and_then(open_in)
            && let Ok(quoted) = shlex::try_quote(&shown)
        {
            commands.push(format!("`hank --plan {quoted}` ({})", count(open, "open task")));
        }
    }
    if commands.len() > MOST_NAMED {
        let more = commands.split_off(MOST_NAMED).len();
        commands.push(format!("one of {more} more"));
    }
    (!commands.is_empty()).then(|| {
        format!(
            "To work on the tasks that are here already, run {}.",
            commands.join(", or ")
        )
    })
}

fn matching(root: &Path, place: &str) -> Vec<PathBuf> {
    let mut paths = vec![root.to_owned()];
    for part in place.split('/') {
        let Some(ending) = part.strip_prefix('*') else {
            paths = paths.into_iter().map(|path| path.join(part)).collect();
            continue;
        };
        let entries = paths
            .iter()
            .filter_map(|folder| folder.read_dir().ok())
            .flatten()
            .flatten();
        let named = entries.filter(|entry| entry.file_name().to_string_lossy().ends_with(ending));
        paths = named.map(|entry| entry.path()).collect();
        paths.sort();
    }
    paths.retain(|path| path.is_file());
    paths
}
