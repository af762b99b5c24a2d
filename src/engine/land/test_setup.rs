//! Takes back what a task that is set aside did to verification outside the project content. Otherwise the next task
//! would be verified by it.

use std::fs::Metadata;
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use anyhow::Result;

use crate::engine::check::scripts;
use crate::engine::context::Context;
use crate::engine::record::TaskRecord;
use crate::engine::workspace::Workspace;
use crate::model::event::Topic;
use crate::model::text::digest;
use crate::proof::hidden_configuration;
use crate::system::files::write_atomic;

/// `workspace` must not have been looked at since the task's files were moved out.
pub fn put_back(context: &Context, workspace: &Workspace, record: &TaskRecord) -> Result<()> {
    put_back_scripts(context, record)?;
    let project = &context.project;
    let tests = record.baseline.result.tests.as_deref();
    let since = UNIX_EPOCH + record.since.as_duration().unsigned_abs();
    let is_new = |file: &Metadata| file.created().or(file.modified()).is_ok_and(|made| made > since);
    for path in hidden_configuration(project, tests, &workspace.now, is_new) {
        let file = project.work_tree.join(&path);
        let kept = keep(context, &fs_err::read(&file).unwrap_or_default())?;
        fs_err::remove_file(file)?;
        let message = format!(
            "{} appeared during the task, hidden from git, and configures the tests. It was moved to {}.",
            path.display(),
            kept.display()
        );
        context.recorder.notice(Topic::Warning, message)?;
    }
    Ok(())
}

fn put_back_scripts(context: &Context, record: &TaskRecord) -> Result<()> {
    let root = &context.project.root;
    for (name, text) in &record.scripts {
        let edited = scripts::read(root, name);
        if edited.as_ref() == Some(text) {
            continue;
        }
        let mut message = format!("{name} is back as it was before the task, since verification runs it.");
        if let Some(edited) = edited {
            message += &format!(" The edited one is {}.", keep(context, edited.as_bytes())?.display());
        }
        let path = root.join(name);
        // The agent may have made it a link to any file.
        if path.is_symlink() {
            fs_err::remove_file(&path)?;
        }
        write_atomic(&path, text)?;
        context.recorder.notice(Topic::Restored, message)?;
    }
    Ok(())
}

/// What is replaced may be the user's. Gives the place of the copy.
fn keep(context: &Context, content: &[u8]) -> Result<PathBuf> {
    let project = &context.project;
    let path = project.private_dir.join("replaced").join(digest(content));
    write_atomic(&path, content)?;
    Ok(project.relative(&path).to_owned())
}
