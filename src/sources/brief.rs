//! Cuts a plan's text down to what the agent is sent.

use std::path::Path;

use crate::model::plan;
use crate::model::task::{Board, Task};

/// The most bytes of a plan that go into a prompt. The agent can read the rest.
const LIMIT: usize = 40_000;
/// What spec-kit, Kiro and OpenSpec keep beside a `tasks.md`.
const COMPANIONS: [&str; 9] = [
    "spec.md",
    "plan.md",
    "data-model.md",
    "contracts",
    "requirements.md",
    "bugfix.md",
    "proposal.md",
    "design.md",
    "specs",
];

/// The start of a text from this file, saying so if that is not all.
pub fn excerpt(text: &str, file: &Path) -> String {
    let text = plan::body(text).trim_end();
    if text.len() <= LIMIT {
        return text.to_owned();
    }
    let start = &text[..text.floor_char_boundary(LIMIT)];
    format!("{start}\n\n(Cut here. Read {} for the rest.)", file.display())
}

/// Where the task is, then its own text with its children.
pub fn describe(task: &Task, text: &str, file: &Path) -> String {
    let under = if task.heading.is_empty() {
        String::new()
    } else {
        format!(", under \"{}\"", task.heading)
    };
    let own = text
        .get(task.span.clone())
        .filter(|own| !own.is_empty())
        .unwrap_or(&task.title);
    format!(
        "From {}, line {}{under}:\n\n{}",
        file.display(),
        task.line,
        excerpt(own, file)
    )
}

/// What a plan says outside its tasks, such as its goal and its constraints. Ticks do not change it.
pub fn around_tasks(board: &Board, text: &str, file: &Path) -> Option<String> {
    let mut spans: Vec<_> = board.tasks.iter().map(|task| task.span.clone()).collect();
    spans.sort_by_key(|span| span.start);
    let mut rest = String::new();
    let mut from = 0;
    for span in spans.into_iter().chain(std::iter::once(text.len()..text.len())) {
        let between = text.get(from..span.start).unwrap_or_default();
        if between.contains(char::is_alphanumeric) {
            rest.push_str(between);
        }
        from = from.max(span.end);
    }
    (!plan::is_stub(&rest)).then(|| {
        format!(
            "The plan, {}, without its tasks:\n\n{}",
            file.display(),
            excerpt(&rest, file)
        )
    })
}

/// Points to the documents that this list of tasks was made from. `shown` is its path for the agent.
pub fn companions(path: &Path, shown: &Path) -> Option<String> {
    if !path.ends_with("tasks.md") {
        return None;
    }
    let present = COMPANIONS.iter().filter(|name| path.with_file_name(name).exists());
    let names: Vec<_> = present
        .map(|name| shown.with_file_name(name).display().to_string())
        .collect();
    (!names.is_empty()).then(|| format!("The tasks carry out {}. Read what bears on yours.", names.join(", ")))
}
