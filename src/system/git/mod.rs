//! Runs the user's own `git`, so that their hooks, signing and credentials apply.

mod child;
pub mod departure;
mod draft;
mod edits;
pub mod exclude;
pub mod head;
pub mod history;
pub mod ignored;
mod index;
mod invocation;
mod kept;
pub mod kept_folders;
pub mod locks;
pub mod patch;
pub mod plan_paths;
mod readiness;
pub mod revert;
pub mod running;
pub mod saved;
pub mod saved_history;
#[cfg(test)]
pub mod scratch;
pub mod snapshot;
pub mod sparse;
mod state_folder;
mod supervision;
#[cfg(test)]
mod tests;
pub mod trees;
pub mod worktree;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};

pub use self::draft::Draft;
pub use self::invocation::{Invocation, LOCATION_VARIABLES};
pub use self::locks::Locked;
pub use self::supervision::Supervision;
use crate::model::text::one_line;
use crate::system::process::stop::Stop;

const NO_HOOKS: &str = "core.hooksPath=/dev/null";
/// Settings that suit a person at the keyboard, and would stop or mislead hank's own commands. Bookkeeping is not the
/// user's committing, so it starts neither their hooks nor git's upkeep.
const OVERRIDES: [&str; 8] = [
    NO_HOOKS,
    "core.safecrlf=false",
    "core.useReplaceRefs=false",
    "log.showRoot=true",
    "maintenance.auto=false",
    "rerere.enabled=false",
    // No flag of `git status` reaches into a submodule.
    "status.showUntrackedFiles=normal",
    "submodule.recurse=false",
];

#[derive(Clone, Debug)]
pub struct Git {
    pub dir: PathBuf,
}

impl Git {
    pub fn new(dir: impl AsRef<Path>) -> Self {
        Self {
            dir: dir.as_ref().to_owned(),
        }
    }

    /// For hank's own bookkeeping. A command that runs the user's hooks needs [`Self::with_hooks`].
    pub fn command<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Invocation {
        let overrides = OVERRIDES.into_iter().flat_map(|setting| ["-c", setting]);
        let invocation = Invocation::new(&self.dir).args(overrides).args(args);
        invocation
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_EDITOR", "true")
    }

    /// For a command that runs the user's hooks: they get the environment that hank was started in.
    pub fn with_hooks<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Invocation {
        Invocation::with_hooks(&self.dir).args(args)
    }

    /// Where git looks for hooks: absolute, or from this folder.
    pub fn hooks_folder(&self) -> Result<PathBuf> {
        let question = Invocation::new(&self.dir).args(["rev-parse", "--git-path", "hooks"]);
        Ok(question.text()?.into())
    }

    /// For a command that talks to a remote: it cannot prompt, and is ended at `limit` or when the run stops.
    pub fn over_network(&self, args: &[&str], limit: Duration, stop: &Stop) -> Result<String> {
        let output = self.with_hooks(args).over_network(limit, stop).output()?;
        if !output.status.success() {
            let said = invocation::last_said(&output);
            bail!(
                "{}",
                one_line(&said[said.floor_char_boundary(said.len().saturating_sub(600))..], 600)
            );
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    /// The command's output without its final newline. A failure is an error with git's own message.
    pub fn run<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Result<String> {
        self.command(args).text()
    }

    /// The object that a name stands for, if any.
    pub fn resolve(&self, name: &str) -> Option<String> {
        if name.starts_with('-') {
            return None;
        }
        self.command(["rev-parse", "--verify", "--quiet", name])
            .never_prompts()
            .text()
            .ok()
    }

    /// A tag of the same name is not taken for the branch.
    pub fn branch_tip(&self, branch: &str) -> Option<String> {
        self.resolve(&format!("refs/heads/{branch}"))
    }

    /// The latest commit that both have.
    pub fn merge_base(&self, one: &str, other: &str) -> Result<String> {
        self.run(["merge-base", one, other])
    }

    pub fn is_ancestor(&self, ancestor: &str, descendant: &str) -> bool {
        let question = self.command(["merge-base", "--is-ancestor", ancestor, descendant]);
        question.never_prompts().text().is_ok()
    }

    /// `None` on a detached `HEAD`.
    pub fn branch(&self) -> Option<String> {
        let name = self.command(["branch", "--show-current"]).never_prompts().text();
        name.ok().filter(|name| !name.is_empty())
    }

    /// Moves the branch that is checked out. git refuses if this would overwrite anything that is not committed.
    pub fn fast_forward(&self, commit: &str) -> Result<()> {
        // Each flag overrides what `branch.<name>.mergeOptions` or `merge.*` may say.
        let merge = self.with_hooks(["merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash"]);
        merge
            .args(["--no-verify-signatures", "--no-overwrite-ignore", commit])
            .text()?;
        Ok(())
    }

    /// Both sides' changes to `base`. Where they clash, both sides' lines are kept.
    pub fn merge_texts(
        &self,
        ours: impl AsRef<[u8]>,
        base: impl AsRef<[u8]>,
        theirs: impl AsRef<[u8]>,
    ) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let files = ["ours", "base", "theirs"].map(|name| folder.path().join(name));
        for (file, text) in files.iter().zip([ours.as_ref(), base.as_ref(), theirs.as_ref()]) {
            fs_err::write(file, text)?;
        }
        self.command(["merge-file", "--union", "--stdout"]).args(files).bytes()
    }
}
