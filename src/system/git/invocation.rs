//! One git command: its environment, its limits, and what its failure says.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use anyhow::{Result, bail};

use super::child::{self, Isolation, Limits, TimedOut};
use super::locks;
use super::supervision::Supervision;
use crate::system::process::stop::{POLL, Stop};
use crate::system::secrets;

/// Set when hank is started from a git hook or alias. They would point every command at the wrong work tree.
pub const LOCATION_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];
const TIME_LIMIT: Duration = Duration::from_secs(30 * 60);
const AFTER_STOP: Duration = Duration::from_secs(20);
const HOOK_AFTER_STOP: Duration = Duration::from_secs(3);
/// How often a command may lose the race for a lock.
const LOCK_TRIES: usize = 20;
/// How much of a failure's output an error holds.
const SAID_KEPT: usize = 4000;

pub struct Invocation {
    dir: PathBuf,
    args: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
    input: Vec<u8>,
    isolation: Isolation,
    limits: Limits,
}

impl Invocation {
    pub(super) fn new(dir: &Path) -> Self {
        let limits = Limits {
            time: TIME_LIMIT,
            stop: Supervision::stop_for(dir),
            after_stop: AFTER_STOP,
        };
        Self {
            dir: dir.to_owned(),
            args: Vec::new(),
            variables: Vec::new(),
            input: Vec::new(),
            isolation: Isolation::Session,
            limits,
        }
    }

    pub(super) fn with_hooks(dir: &Path) -> Self {
        let mut invocation = Self::new(dir);
        if let Some(run) = Supervision::of(dir) {
            invocation.limits.time = run.hook_limit;
            if let Some(folder) = &run.hook_stand_ins {
                let mut setting = OsString::from("core.hooksPath=");
                setting.push(folder);
                invocation.args = vec!["-c".into(), setting];
            }
        }
        invocation.limits.after_stop = HOOK_AFTER_STOP;
        invocation
    }

    /// For a command that talks to a remote: it cannot prompt, and is ended at `limit` or when the run stops.
    pub fn over_network(self, limit: Duration, stop: &Stop) -> Self {
        self.until(limit, stop)
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("SSH_ASKPASS_REQUIRE", "never")
            .env("GCM_INTERACTIVE", "never")
    }

    pub(super) fn until(mut self, limit: Duration, stop: &Stop) -> Self {
        self.limits = Limits {
            time: limit,
            stop: stop.clone(),
            after_stop: Duration::ZERO,
        };
        self
    }

    /// For a command that only reads, and runs between every two calls.
    pub fn never_prompts(mut self) -> Self {
        self.isolation = Isolation::Group;
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name.into(), value.as_ref().to_owned()));
        self
    }

    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.args.extend(args.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// Whatever its exit status. It waits for a lock that is in its way.
    pub fn output(&self) -> Result<Output> {
        let mut output = self.run_once()?;
        for _ in 0..LOCK_TRIES {
            if output.status.success() {
                break;
            }
            let Some(lock) = locks::in_the_way(&output.stderr, &self.dir) else {
                break;
            };
            std::thread::sleep(POLL);
            locks::wait_for(&lock, &self.dir)?;
            output = self.run_once()?;
        }
        Ok(output)
    }

    fn run_once(&self) -> Result<Output> {
        tracing::debug!("git {:?}", self.args);
        let mut command = Command::new("git");
        command.args(&self.args).current_dir(&self.dir);
        for variable in LOCATION_VARIABLES {
            command.env_remove(variable);
        }
        command.envs(self.variables.iter().cloned());
        child::run(command, &self.input, self.isolation, &self.limits).map_err(|error| {
            if error.is::<TimedOut>() {
                return error.context(format!("`git {}` was ended", self.name()));
            }
            error
        })
    }

    fn name(&self) -> String {
        let mut words = self.args.iter().map(|word| word.to_string_lossy());
        let name = words.find(|word| !word.starts_with('-') && !word.contains('='));
        name.unwrap_or_default().into_owned()
    }

    /// Its output. A failure is an error with git's own message.
    pub fn bytes(self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if !output.status.success() {
            bail!("`git {}` failed: {}", self.name(), last_said(&output));
        }
        Ok(output.stdout)
    }

    /// The paths that the command prints, which must have been given `-z`.
    pub fn paths(self) -> Result<Vec<PathBuf>> {
        let listed = self.bytes()?;
        let names = listed.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| OsStr::from_bytes(name).into()).collect())
    }

    /// Its output without the final newline.
    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).trim_end().to_owned())
    }
}

/// The end of what a failed command said.
pub fn last_said(output: &Output) -> String {
    let said = if output.stderr.is_empty() {
        &output.stdout
    } else {
        &output.stderr
    };
    let said = String::from_utf8_lossy(said);
    let said = secrets::hide(said.trim());
    said[said.floor_char_boundary(said.len().saturating_sub(SAID_KEPT))..].to_owned()
}
