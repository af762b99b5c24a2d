//! The files of a new project, drafted from the templates.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::changes::Changes;
use super::tasks::{Document, Imported, checklist};
use crate::config::hankrc::{self, assignment};
use crate::model::plan;
use crate::model::task::TaskState;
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
    /// Goes among the specs.
    pub document: Option<Document>,
}

impl Choices {
    pub fn set(&mut self, key: &'static str, value: impl Into<String>) {
        self.unset(key);
        self.settings.push((key, value.into()));
    }

    pub fn unset(&mut self, key: &str) {
        self.settings.retain(|(name, _)| *name != key);
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.settings
            .iter()
            .find(|(name, _)| *name == key)
            .map(|(_, value)| value.as_str())
    }
}

/// Without `force`, a file that exists is kept, though chosen settings and imported tasks are added to it.
pub fn draft(root: &Path, detected: &Detected, choices: &Choices, force: bool) -> Result<Changes> {
    let mut changes = Changes::new(root);
    changes.folder(".hank/specs");
    if let Some(document) = &choices.document {
        changes.offer(&document.place(), document.bytes.clone(), force);
    }
    changes.offer(".hank/PROMPT.md", include_str!("../../templates/PROMPT.md"), force);
    changes.offer(
        ".hank/PROMPT_plan.md",
        include_str!("../../templates/PROMPT_plan.md"),
        force,
    );
    draft_plan(root, &choices.tasks, force, &mut changes)?;
    if root.join(".hank/AGENT.md").exists() && !root.join(".hank/AGENTS.md").exists() {
        changes.keep(".hank/AGENT.md");
    } else {
        changes.offer(".hank/AGENTS.md", notes(detected, choices)?, force);
    }
    let chosen = |text: String| {
        choices
            .settings
            .iter()
            .try_fold(text, |text, (key, value)| hankrc::with_setting(&text, key, value))
    };
    match if force {
        None
    } else {
        read_text(&root.join(".hankrc"), hankrc::SIZE_LIMIT)?
    } {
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
            let known: HashSet<_> = plan::parse(text).tasks.into_iter().map(|task| task.title).collect();
            let new = tasks
                .iter()
                .filter(|task| task.state == TaskState::Open && !known.contains(&task.title));
            changes.edit(
                file,
                plan::append(
                    text,
                    "Imported",
                    &new.map(|task| task.title.clone()).collect::<Vec<_>>(),
                ),
            );
        }
    }
    Ok(())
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
        (
            "verify_command",
            line("VERIFY_COMMAND", verify_command.unwrap_or("make test")),
        ),
        (
            "allowed_tools",
            line(
                "ALLOWED_TOOLS",
                &default_rules(&detected.tools, verify_command).join(","),
            ),
        ),
        ("budget", line("MAX_COST_USD", "100")),
        ("max_time", line("MAX_TIME", "8h")),
        ("sandbox", line("HANK_SANDBOX", "true")),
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
        (
            "name",
            one_line(choices.get("PROJECT_NAME").unwrap_or(&detected.name), 200),
        ),
        ("build", code(detected.build_command.as_deref())),
        (
            "test",
            code(choices.get("VERIFY_COMMAND").or(detected.verify_command.as_deref())),
        ),
    ];
    render(include_str!("../../templates/AGENTS.md"), values)
}

fn render<const N: usize>(template: &str, values: [(&'static str, String); N]) -> Result<String> {
    let values = minijinja::Value::from(std::collections::BTreeMap::from(values));
    Ok(minijinja::Environment::new().render_str(template, values)? + "\n")
}
