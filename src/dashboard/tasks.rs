//! The Tasks view's data: a page of the list, and one task's diff cut to what a page can show.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::report::line::is_web_address;
use crate::report::tasks::TaskList;
use crate::report::tasks::diff::{FileDiff, TaskDiff};
use crate::report::tasks::row::{Standing, TaskRow};
use crate::system::project::{Project, lock};

const TASKS_A_PAGE: usize = 100;
const MOST_FILES: usize = 500;
const MOST_BYTES_A_FILE: usize = 256 * 1024;
const MOST_BYTES: usize = 4 * 1024 * 1024;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Filter {
    #[default]
    All,
    NeedsYou,
    Landed,
    Open,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TasksQuery {
    from: usize,
    search: String,
    filter: Filter,
    /// One task to give in `chosen`, whether or not it is on the page.
    task: String,
}

#[derive(Deserialize)]
pub struct DiffQuery {
    task: String,
}

impl Filter {
    fn keeps(self, task: &TaskRow) -> bool {
        match self {
            Self::All => true,
            Self::NeedsYou => task.needs_attention(),
            Self::Landed => task.state == Standing::Landed,
            Self::Open => matches!(task.state, Standing::Open | Standing::Working),
        }
    }
}

/// What needs the user comes first, and otherwise the plan's order holds.
pub fn page(project: &Project, query: &TasksQuery) -> Result<Value> {
    let list = TaskList::load(project, None)?;
    let words: Vec<_> = query.search.split_whitespace().map(str::to_lowercase).collect();
    let is_found = |task: &&TaskRow| {
        let text = format!("{} {} {}", task.id, task.title, task.heading).to_lowercase();
        words.iter().all(|word| text.contains(word))
    };
    let mut found: Vec<_> = list.tasks.iter().filter(is_found).collect();
    let number = |filter: Filter| found.iter().filter(|task| filter.keeps(task)).count();
    let counts = json!({
        "all": found.len(),
        "needs_you": number(Filter::NeedsYou),
        "landed": number(Filter::Landed),
        "open": number(Filter::Open),
    });
    found.retain(|task| query.filter.keeps(task));
    found.sort_by_key(|task| !task.needs_attention());
    let from = query
        .from
        .min(found.len().saturating_sub(1) / TASKS_A_PAGE * TASKS_A_PAGE);
    let chosen = if query.task.is_empty() {
        found.get(from).copied()
    } else {
        list.find(&query.task).ok()
    };
    Ok(json!({
        "total": found.len(),
        "from": from,
        "size": TASKS_A_PAGE,
        "counts": counts,
        "tasks": found.iter().skip(from).take(TASKS_A_PAGE).copied().map(describe).collect::<Value>(),
        "chosen": chosen.map(describe),
        "why_empty": list.tasks.is_empty().then(|| list.why_empty()),
        "running": lock::holder(project).is_some(),
        "damage": list.damage.descriptions(),
    }))
}

fn describe(task: &TaskRow) -> Value {
    let mut row = json!(task);
    row["commit_details"] = json!(task.commits);
    row["pull_request"] = json!(task.pull_request.as_ref().filter(|url| is_web_address(url)));
    row["needs_you"] = json!(task.needs_attention());
    row["has_changes"] = json!(task.has_changes());
    row["can_undo"] = json!(task.can_undo());
    row["can_retry"] = json!(task.can_retry());
    row
}

pub fn diff(project: &Project, query: &DiffQuery) -> Result<Value> {
    let list = TaskList::load(project, None)?;
    let diff = TaskDiff::load(project, &list.plan, list.find(&query.task)?)?;
    let mut room = MOST_BYTES;
    let mut files = Vec::new();
    for file in diff.files.iter().take(MOST_FILES) {
        let patch = whole_lines(&file.patch, room.min(MOST_BYTES_A_FILE));
        room -= patch.len();
        files.push(describe_file(file, patch));
    }
    Ok(json!({ "id": diff.id, "total": diff.files.len(), "files": files }))
}

fn describe_file(file: &FileDiff, patch: &str) -> Value {
    json!({
        "path": file.path,
        "moved_from": file.moved_from,
        "added": file.added,
        "removed": file.removed,
        "patch": patch,
        "is_cut": patch.len() < file.patch.len(),
    })
}

fn whole_lines(text: &str, most_bytes: usize) -> &str {
    if text.len() <= most_bytes {
        return text;
    }
    let end = memchr::memrchr(b'\n', &text.as_bytes()[..most_bytes]);
    &text[..end.map_or(0, |newline| newline + 1)]
}
