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

/// The text of a task that stands for its whole plan.
pub fn whole_plan(task: &Task, text: &str, file: &Path) -> String {
    let job = if task.may_change_nothing {
        "Its numbered steps have been worked on one by one. Do whatever else it asks for, and check the result as it \
         says. If nothing is left to do, change nothing."
    } else {
        "Carry out all of it, and check the result as it says."
    };
    format!("The whole of {}. {job}\n\n{}", file.display(), excerpt(text, file))
}

/// What a plan says outside its tasks, such as its goal and its constraints. Ticks do not change it.
pub fn around_tasks(board: &Board, text: &str, file: &Path) -> Option<String> {
    let parts = board.tasks.iter().filter(|task| !task.is_whole_plan);
    let rest = plan::outside(text, parts.map(|task| task.span.clone()));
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
