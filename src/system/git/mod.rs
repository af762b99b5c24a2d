//! Runs the user's own `git`, so that their hooks, signing and credentials apply.

mod edits;
pub mod exclude;
pub mod history;
pub mod ignored;
pub mod saved;
#[cfg(test)]
pub mod scratch;
pub mod snapshot;
pub mod worktree;

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::system::process::network_command;
use crate::system::process::stop::{POLL, Stop};

/// Set when hank is started from a git hook or alias. They would point every command at the wrong work tree.
pub const LOCATION_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];
/// An editor or a prompt that runs `git status` locks the index for a moment.
const LOCK_TRIES: usize = 20;

#[derive(Clone, Debug)]
pub struct Git {
    pub dir: PathBuf,
}

/// One git command, ready to run.
pub struct Invocation {
    command: Command,
    input: Option<Vec<u8>>,
}

impl Git {
    pub fn new(dir: impl AsRef<Path>) -> Self {
        Self {
            dir: dir.as_ref().to_owned(),
        }
    }

    pub fn command<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Invocation {
        let mut command = self.process(args);
        // In a group of its own, so that Ctrl-C does not cut it off halfway through a change.
        command.process_group(0);
        Invocation { command, input: None }
    }

    /// For a command that runs the user's hooks: they get the environment that hank was started in.
    pub fn with_hooks<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Invocation {
        let mut command = self.unaltered(args);
        command.process_group(0);
        Invocation { command, input: None }
    }

    /// For a command that talks to a remote: it cannot prompt, and is ended at `limit` or when the run stops.
    pub fn over_network(&self, args: &[&str], limit: Duration, stop: &Stop) -> Result<String> {
        let mut command = self.process(args);
        command.envs([("SSH_ASKPASS_REQUIRE", "never"), ("GCM_INTERACTIVE", "never")]);
        network_command::run(command, limit, stop)
    }

    fn process<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Command {
        let mut command = self.unaltered(args);
        command.envs([
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_EDITOR", "true"),
        ]);
        command
    }

    fn unaltered<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Command {
        let mut command = Command::new("git");
        command.args(args).current_dir(&self.dir);
        for variable in LOCATION_VARIABLES {
            command.env_remove(variable);
        }
        command
    }

    /// The command's output without its final newline. A failure is an error with git's own message.
    pub fn run<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Result<String> {
        self.command(args).text()
    }

    /// The object that a name stands for, if any.
    pub fn resolve(&self, name: &str) -> Option<String> {
        self.run(["rev-parse", "--verify", "--quiet", "--end-of-options", name])
            .ok()
    }

    pub fn is_ancestor(&self, ancestor: &str, descendant: &str) -> bool {
        self.run(["merge-base", "--is-ancestor", ancestor, descendant]).is_ok()
    }

    /// `None` on a detached `HEAD`.
    pub fn branch(&self) -> Option<String> {
        self.run(["branch", "--show-current"])
            .ok()
            .filter(|name| !name.is_empty())
    }

    /// Both sides' changes to `base`. Where they clash, both sides' lines are kept.
    pub fn merge_texts(&self, ours: &str, base: &str, theirs: &str) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let files = ["ours", "base", "theirs"].map(|name| folder.path().join(name));
        files
            .iter()
            .zip([ours, base, theirs])
            .try_for_each(|(file, text)| fs_err::write(file, text))?;
        self.command(["merge-file", "--union", "--stdout"]).args(files).bytes()
    }

    /// Fails, saying how to fix it, if git could not make a commit here for want of a name or an address.
    pub fn require_identity(&self) -> Result<()> {
        if !self.command(["var", "GIT_COMMITTER_IDENT"]).output()?.status.success() {
            bail!(
                "git does not know who you are, so nothing could be committed. Run \
                 `git config --global user.name \"Your Name\"` and `git config --global user.email you@example.com`."
            );
        }
        Ok(())
    }
}

impl Invocation {
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.command.args(args);
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = Some(input.into());
        self
    }

    /// Whatever its exit status.
    pub fn output(&mut self) -> Result<Output> {
        tracing::debug!("git {:?}", self.command.get_args().collect::<Vec<_>>());
        let stdin = if self.input.is_some() {
            Stdio::piped()
        } else {
            Stdio::null()
        };
        let spawned = self
            .command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut child = spawned.context("cannot run `git`. Install it and put it on your PATH")?;
        std::thread::scope(|scope| {
            if let (Some(mut stdin), Some(input)) = (child.stdin.take(), &self.input) {
                scope.spawn(move || stdin.write_all(input));
            }
            Ok(child.wait_with_output()?)
        })
    }

    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let mut output = self.output()?;
        for _ in 0..LOCK_TRIES {
            if output.status.success() || memchr::memmem::find(&output.stderr, b"index.lock").is_none() {
                break;
            }
            std::thread::sleep(POLL);
            output = self.output()?;
        }
        if !output.status.success() {
            let words = self.command.get_args().map(OsStr::to_string_lossy);
            let name = words
                .into_iter()
                .find(|word| !word.starts_with('-') && !word.contains('='))
                .unwrap_or_default();
            let said = if output.stderr.is_empty() {
                &output.stdout
            } else {
                &output.stderr
            };
            bail!("`git {name}` failed: {}", String::from_utf8_lossy(said).trim());
        }
        Ok(output.stdout)
    }

    /// The paths that the command prints, which must have been given `-z`.
    pub fn paths(self) -> Result<Vec<PathBuf>> {
        let listed = self.bytes()?;
        let names = listed.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| OsStr::from_bytes(name).into()).collect())
    }

    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).trim_end().to_owned())
    }
}
