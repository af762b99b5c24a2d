//! Confines a command that hank runs itself, since it runs code that the agent may have written.

use std::path::Path;
use std::process::Command;

use super::layout::{Access, Layout};
use super::{bubblewrap, seatbelt, toolchains};
use crate::config::Settings;
use crate::system::detect::detect;
use crate::system::process::child_env::ChildEnv;
use crate::system::project::Project;

/// In the project, what hank or Claude Code would obey outside the sandbox.
const SETTINGS: [&str; 3] = [".hankrc", ".claude", ".mcp.json"];
/// The same in a git directory.
const GIT_SETTINGS: [&str; 5] = ["config", "config.worktree", "commondir", "hooks", "hank"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Job {
    /// The verify command, or a task's check. It has no network, and can only read the git directory.
    Verify,
    /// The set-up command, an install or a git hook.
    Prepare,
}

impl Job {
    pub fn is_confined(self, settings: &Settings) -> bool {
        settings.sandbox && (self == Self::Prepare || settings.verify_sandbox)
    }
}

/// The same command, able to write only in `place`, the temporary folder and the toolchain's caches.
///
/// `place` is `project`, or a copy of it such as a worktree. The caller sets the streams afterwards.
pub fn confine(command: &Command, job: Job, project: &Project, place: &Path) -> Command {
    let layout = layout(job, project, place, &ChildEnv::of(command));
    let mut confined = if cfg!(target_os = "macos") {
        seatbelt::command(&layout)
    } else {
        bubblewrap::command(&layout)
    };
    confined.arg(command.get_program()).args(command.get_args());
    if let Some(folder) = command.get_current_dir() {
        confined.current_dir(folder);
    }
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => confined.env(name, value),
            None => confined.env_remove(name),
        };
    }
    confined
}

fn layout(job: Job, project: &Project, root: &Path, env: &ChildEnv) -> Layout {
    let mut layout = Layout::default();
    layout.has_network = job == Job::Prepare;
    let place = Project::at(root).ok();
    let top = place.as_ref().map_or(root, |place| &place.work_tree);
    layout.set(top, Access::Write);
    layout.set("/tmp", Access::Write);
    layout.set(std::env::temp_dir(), Access::Write);
    layout.set(env.get("TMPDIR").unwrap_or_default(), Access::Write);
    for cache in toolchains::caches(&detect(root).tools, env) {
        layout.set(cache, Access::Write);
    }
    // Either may be inside the temporary folder.
    for kept in [&std::env::home_dir().unwrap_or_default(), &project.work_tree] {
        if kept != top && *kept != std::env::temp_dir() {
            layout.set(kept, Access::Read);
        }
    }

    // Only what exists can be guarded, and git pays no heed to an empty folder.
    let _ = std::fs::create_dir(root.join(".claude"));
    for name in SETTINGS {
        layout.set(root.join(name), Access::Read);
    }
    if top.join(".git").is_file() {
        layout.set(top.join(".git"), Access::Read);
    }
    let git_dir = project.common_git_dir();
    layout.set(
        &git_dir,
        if job == Job::Prepare {
            Access::Write
        } else {
            Access::Read
        },
    );
    for git_dir in place.iter().map(Project::git_dir).chain([git_dir.as_path()]) {
        for name in GIT_SETTINGS {
            layout.set(git_dir.join(name), Access::Read);
        }
    }
    layout
}
