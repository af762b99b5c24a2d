//! Names what a run did that could make verification pass for the wrong reason.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use crate::engine::context::Context;
use crate::engine::workspace::Workspace;
use crate::model::event::Topic;
use crate::model::text::listing;
use crate::policy::tampering::{disables_test, is_test_file, named_files};
use crate::system::git::history::FileChange;

pub fn report(context: &Context, workspace: &Workspace, start_head: Option<String>) -> Result<()> {
    let Some(start) = start_head else { return Ok(()) };
    let mut changes = workspace.git.changes_since(&start)?;
    changes.retain(|change| !workspace.ownership.users.contains(&change.path));
    let is_gone = |change: &FileChange| !workspace.git.dir.join(&change.path).exists();
    let tests = changes
        .iter()
        .filter(|change| workspace.is_content(&change.path) && is_test_file(&change.path));
    let (deleted, shrunk): (Vec<_>, Vec<_>) = tests
        .filter(|test| test.removed > test.added || is_gone(test))
        .partition(|test| is_gone(test));
    let disabled = changes.iter().filter_map(|change| {
        let old = change
            .moved_from
            .as_ref()
            .filter(|old| workspace.is_content(old) && disables_test(old, &change.path))?;
        Some(format!("{old} (now {})", change.path))
    });
    let scripts = verify_scripts(context, workspace, &start, &changes);
    let findings = [
        (
            "Test files were deleted",
            listing(deleted.iter().map(|test| &test.path), 20),
        ),
        (
            "Test files shrank",
            listing(
                shrunk
                    .iter()
                    .map(|test| format!("{} (by {} lines)", test.path, test.removed - test.added)),
                20,
            ),
        ),
        (
            "Test files were renamed so that they may no longer run",
            listing(disabled, 20),
        ),
        ("Files that the verify command runs were edited", listing(scripts, 20)),
    ];
    for (what, names) in findings.into_iter().filter(|(_, names)| !names.is_empty()) {
        context.recorder.notice(Topic::Tests, format!("{what}: {names}"))?;
    }
    Ok(())
}

/// The changed files that the command names, or that the files it names did when the run began.
fn verify_scripts(context: &Context, workspace: &Workspace, start: &str, changes: &[FileChange]) -> BTreeSet<String> {
    let Some(command) = context.verify_command().filter(|_| !changes.is_empty()) else {
        return BTreeSet::new();
    };
    let in_repository = |name: &str| workspace.name_of(&workspace.root.join(name));
    let as_it_was = |path: &str| workspace.git.run(["cat-file", "blob", &format!("{start}:{path}")]).ok();
    let is_there =
        |path: &String| workspace.git.dir.join(path).is_file() || changes.iter().any(|change| change.path == *path);
    let mut edited = BTreeSet::new();
    for path in named_files(&command)
        .into_iter()
        .filter_map(in_repository)
        .filter(is_there)
    {
        let Some(before) = as_it_was(&path).map(|text| commands_in(&path, text)) else {
            continue;
        };
        let now = std::fs::read_to_string(workspace.git.dir.join(&path)).map(|text| commands_in(&path, text));
        let is_script = |name: &&str| {
            Path::new(name).extension().is_some_and(|end| {
                ["sh", "bash", "py", "js", "mjs", "mk"]
                    .iter()
                    .any(|known| end == *known)
            })
        };
        edited.extend(
            named_files(&before)
                .into_iter()
                .filter(is_script)
                .filter_map(in_repository),
        );
        edited.extend((now.ok() != Some(before.clone())).then_some(path));
    }
    edited.retain(|path| changes.iter().any(|change| change.path == *path));
    edited
}

/// Adding a dependency to `package.json` is no edit to its scripts.
fn commands_in(path: &str, text: String) -> String {
    let manifest = serde_json::from_str::<serde_json::Value>(&text)
        .ok()
        .filter(|_| path.ends_with("package.json"));
    manifest.map_or(text.trim_end().to_owned(), |manifest| manifest["scripts"].to_string())
}
