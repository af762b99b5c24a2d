//! Installs the dependencies that a task has added, wherever its commits arrive without them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use parking_lot::{RwLock, RwLockReadGuard};

use super::preparation;
use crate::engine::context::{Context, Marks};
use crate::model::event::Topic;
use crate::system::dependencies::installs_since;
use crate::system::files::{read_state, write_state_unflushed};
use crate::system::git::Git;
use crate::system::process::stop::Stopped;

/// A worktree must not copy the checkout's dependencies halfway through an install.
static IN_CHECKOUT: RwLock<()> = RwLock::new(());

/// The checkout's dependencies, which stay as they are while this is held.
pub struct Held {
    /// The commit that they were installed for.
    pub commit: Option<String>,
    _guard: RwLockReadGuard<'static, ()>,
}

pub fn hold(context: &Context) -> Held {
    let guard = IN_CHECKOUT.read();
    let head = Git::new(&context.project.work_tree).resolve("HEAD");
    Held {
        commit: read_state(&note(context)).or(head),
        _guard: guard,
    }
}

/// Call this before the user's branch moves on from `commit`. If the run ends too soon, the next one installs.
pub fn before_landing(context: &Context, commit: &str) -> Result<()> {
    if note(context).exists() {
        return Ok(());
    }
    write_state_unflushed(&note(context), &commit)
}

pub fn install_in_checkout(context: &Context) -> Result<()> {
    let Some(installed) = read_state::<String>(&note(context)) else {
        return Ok(());
    };
    install(context, Marks::default(), &context.project.root, &installed)?;
    Ok(fs_err::remove_file(note(context))?)
}

/// In a work tree whose dependencies are those of the commit `installed`. If that fails, verification has the last word.
pub fn install(context: &Context, marks: Marks, root: &Path, installed: &str) -> Result<()> {
    let is_checkout = root == context.project.root;
    let git = Git::new(context.top_of(root));
    let place = if is_checkout { "your checkout" } else { "a worktree" };
    // The user may have rewritten their history since, and git have pruned that commit.
    for install in installs_since(&git, installed).unwrap_or_default() {
        let _alone = is_checkout.then(|| IN_CHECKOUT.write());
        let message = format!("Installing dependencies in {place} with `{}`.", install.command);
        context.recorder.notice(Topic::Info, message)?;
        let folder = install.folder.to_string_lossy();
        let line = format!("cd {} && {}", shlex::try_quote(&folder)?, install.command);
        match preparation::run(context, marks, root, &line) {
            Ok(()) => {}
            Err(error) if error.is::<Stopped>() => return Err(error),
            Err(error) => {
                let message = format!(
                    "`{}` could not install the new dependencies in {place}: {error:#}",
                    install.command
                );
                context.recorder.notice(Topic::Warning, message)?;
            }
        }
    }
    Ok(())
}

/// Names the commit whose dependencies the checkout has, while that may not be `HEAD`.
fn note(context: &Context) -> PathBuf {
    context.project.private_dir.join("dependencies-of")
}
