//! The files of a new project, drafted from the templates.

use std::path::Path;

use anyhow::Result;

use super::changes::Changes;
use crate::config::hankrc::{self, assignment};
use crate::model::plan;
use crate::model::text::one_line;
use crate::policy::permissions::default_rules;
use crate::system::detect::Detected;
use crate::system::files::{DOCUMENT_LIMIT, read_text};
use crate::system::project::PLAN_FILES;

const PLAN_TITLE: &str = "# Implementation Plan\n";
const PLAN_HINT: &str =
    "\n<!-- One checkbox for each task, under headings in the order of work. `hank --mode plan` writes them. -->\n";

/// What a person has decided. Whatever is left out stays a comment in `.hankrc`.
#[derive(Debug, Default)]
pub struct Choices {
    /// Keys and their values.
    pub settings: Vec<(&'static str, String)>,
    pub tasks: Vec<Imported>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Imported {
    pub title: String,
    pub done: bool,
    /// Lines that go under the task.
    pub notes: Vec<String>,
}

impl Choices {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.settings.iter().rfind(|(name, _)| *name == key).map(|(_, value)| value.as_str())
    }
}

/// Without `force`, a file that exists is kept, though chosen settings and imported tasks are added to it.
pub fn draft(root: &Path, detected: &Detected, choices: &Choices, force: bool) -> Result<Changes> {
    let mut changes = Changes::new(root);
    changes.folder(".hank/specs");
    changes.offer(".hank/PROMPT.md", include_str!("../../templates/PROMPT.md"), force);
    changes.offer(".hank/PROMPT_plan.md", include_str!("../../templates/PROMPT_plan.md"), force);
    draft_plan(root, &choices.tasks, force, &mut changes)?;
    if root.join(".hank/AGENT.md").exists() && !root.join(".hank/AGENTS.md").exists() {
        changes.keep(".hank/AGENT.md");
    } else {
        changes.offer(".hank/AGENTS.md", notes(detected, choices)?, force);
    }
    let chosen = |text: String| {
        choices.settings.iter().try_fold(text, |text, (key, value)| hankrc::with_setting(&text, key, value))
    };
    match if force { None } else { read_text(&root.join(".hankrc"), hankrc::SIZE_LIMIT)? } {
        Some(text) if !choices.settings.is_empty() => changes.edit(".hankrc", chosen(text)?),
        _ => changes.offer(".hankrc", chosen(settings(detected, choices)?)?, force),
    }
    Ok(changes)
}

fn draft_plan(root: &Path, tasks: &[Imported], force: bool, changes: &mut Changes) -> Result<()> {
    let mut existing = Vec::new();
    for file in PLAN_FILES.into_iter().filter(|_| !force) {
        existing.extend(read_text(&root.join(file), DOCUMENT_LIMIT)?.map(|text| (file, text)));
    }
    let own = existing.iter().find(|(file, _)| *file == PLAN_FILES[0]);
    match existing.iter().find(|(_, text)| !plan::is_stub(text)).or(own) {
        None if tasks.is_empty() => changes.offer(PLAN_FILES[0], format!("{PLAN_TITLE}{PLAN_HINT}"), force),
        None => changes.offer(PLAN_FILES[0], format!("{PLAN_TITLE}\n{}", checklist(tasks)), force),
        Some((file, text)) => {
            let known: std::collections::HashSet<_> =
                text.lines().filter_map(|line| line.split_once("] ")).map(|(_, title)| title.trim()).collect();
            let new: Vec<_> = tasks.iter().filter(|task| !known.contains(task.title.as_str())).cloned().collect();
            if new.is_empty() {
                changes.keep(file)
            } else {
                changes.edit(file, format!("{text}\n\n## Imported\n\n{}", checklist(&new)))
            }
        }
    }
    Ok(())
}

fn checklist(tasks: &[Imported]) -> String {
    let item = |task: &Imported| {
        let notes: String = task.notes.iter().map(|note| format!("  - {note}\n")).collect();
        format!("- [{}] {}\n{notes}", if task.done { 'x' } else { ' ' }, task.title)
    };
    tasks.iter().map(item).collect()
}

fn settings(detected: &Detected, choices: &Choices) -> Result<String> {
    let line = |key: &str, suggestion: &str| match choices.get(key) {
        Some(value) => assignment(key, value),
        None => format!("# {}", assignment(key, &one_line(suggestion, 2000))),
    };
    let verify_command = choices.get("VERIFY_COMMAND").or(detected.verify_command.as_deref());
    let values = [
        ("name", assignment("PROJECT_NAME", &one_line(&detected.name, 200))),
        (
            "kind",
            if detected.has_toolchain {
                assignment("PROJECT_TYPE", detected.kind)
            } else {
                line("PROJECT_TYPE", "unknown")
            },
        ),
        ("verify_command", line("VERIFY_COMMAND", verify_command.unwrap_or("make test"))),
        ("allowed_tools", line("ALLOWED_TOOLS", &default_rules(&detected.tools, verify_command).join(","))),
        ("budget", line("MAX_COST_USD", "100")),
        ("calls", line("MAX_CALLS_PER_HOUR", "100")),
        ("source", line("HANK_TASK_SOURCE", "plan")),
    ];
    render(include_str!("../../templates/hankrc"), values)
}

fn notes(detected: &Detected, choices: &Choices) -> Result<String> {
    let code = |command: Option<&str>| match command {
        Some(command) if !command.is_empty() => format!("`{}`", one_line(command, 2000)),
        _ => "not known yet".to_owned(),
    };
    let values = [
        ("name", one_line(choices.get("PROJECT_NAME").unwrap_or(&detected.name), 200)),
        ("build", code(detected.build_command.as_deref())),
        ("test", code(choices.get("VERIFY_COMMAND").or(detected.verify_command.as_deref()))),
    ];
    render(include_str!("../../templates/AGENTS.md"), values)
}

fn render<const N: usize>(template: &str, values: [(&'static str, String); N]) -> Result<String> {
    let values = minijinja::Value::from(std::collections::BTreeMap::from(values));
    Ok(minijinja::Environment::new().render_str(template, values)? + "\n")
}
