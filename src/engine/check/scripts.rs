//! Scripts that verification runs from `.hank/`. They are no project content, and git may not track them, yet editing
//! one can turn a failure into a pass.

use std::collections::BTreeSet;
use std::path::Path;

use crate::engine::record::TaskRecord;
use crate::engine::workspace::Workspace;
use crate::policy::doubts::scripts::{scripts_of, words};
use crate::policy::ownership::is_bookkeeping;
use crate::system::files::{DOCUMENT_LIMIT, read_text};

/// A command that names such a file writes it, or reads notes in it.
const NOT_SCRIPTS: [&str; 7] = [".json", ".jsonl", ".log", ".md", ".out", ".txt", ".xml"];

/// Those that the command names or runs, from the project's root. Some will not exist.
pub fn names(command: &str, root: &Path) -> BTreeSet<String> {
    let mut names = scripts_of(command, |name| read(root, name));
    names.extend(words(command).map(str::to_owned));
    names.retain(|name| is_bookkeeping(name) && !NOT_SCRIPTS.iter().any(|end| name.ends_with(end)));
    names
}

pub fn read(root: &Path, name: &str) -> Option<String> {
    read_text(&root.join(name), DOCUMENT_LIMIT).ok().flatten()
}

/// Notes them as they are at the task's base.
pub fn remember(record: &mut TaskRecord, workspace: &Workspace) {
    let root = &workspace.root;
    let commands = record.baseline.command.iter().chain(&record.checks);
    let names = commands.flat_map(|command| names(command, root));
    let texts = names.filter_map(|name| Some((name.clone(), read(root, &name)?)));
    record.scripts = texts.collect();
}

pub fn any_edited(record: &TaskRecord, root: &Path) -> bool {
    let mut scripts = record.scripts.iter();
    scripts.any(|(name, text)| read(root, name).as_ref() != Some(text))
}
