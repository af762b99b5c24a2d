//! A worktree that is ready for commands to run in.

use std::time::Duration;

use anyhow::{Context as _, Result, bail};

use crate::engine::context::{Context, Marks};
use crate::engine::workspace::Workspace;
use crate::policy::ownership::Actor;
use crate::system::git::worktree::Worktree;
use crate::system::process::{self, TimeLimit};
use crate::system::sandbox::Job;

const SETUP_LIMIT: Duration = Duration::from_secs(60 * 60);

pub struct PreparedWorktree<'a> {
    context: &'a Context,
    pub worktree: Worktree,
    /// `None` until the worktree is first used.
    workspace: Option<Workspace>,
}

pub fn open_workspace(worktree: &Worktree, plan_paths: &[String], last_actor: Actor) -> Result<Workspace> {
    let store = worktree.beside("ownership.json");
    Workspace::open(&worktree.git.dir, &worktree.root, store, plan_paths, last_actor)
}

impl<'a> PreparedWorktree<'a> {
    /// `number` is the worker's, or 0 for the merge queue. Nothing is made until it is first used.
    pub fn new(context: &'a Context, number: u32) -> Self {
        let mut worktree = Worktree::named(&context.project, &number.to_string(), &context.plan_paths);
        worktree.publishes = context.switches.pull_requests;
        Self {
            context,
            worktree,
            workspace: None,
        }
    }

    pub fn workspace(&mut self) -> Result<&mut Workspace> {
        self.workspace.as_mut().context("the worktree was never prepared")
    }

    /// [`Self::prepare`] must follow before a command runs.
    pub fn switch(&mut self, target: &str) -> Result<()> {
        self.worktree.switch(&self.context.project, target)
    }

    /// Completes a worktree that has just changed commit. Nothing that is then in it is an agent's doing.
    pub fn prepare(&mut self, marks: Marks) -> Result<&mut Workspace> {
        self.worktree.complete(&self.context.project)?;
        if self.workspace.is_none() || self.worktree.lacks_setup_files() {
            self.run_setup_command(marks)?;
        }
        match &mut self.workspace {
            Some(workspace) => workspace.start_afresh()?,
            None => self.workspace = Some(open_workspace(&self.worktree, &self.context.plan_paths, Actor::User)?),
        }
        self.workspace()
    }

    pub fn run_setup_command(&mut self, marks: Marks) -> Result<()> {
        let context = self.context;
        let Some(line) = &context.settings.worktree_setup_command else {
            return Ok(());
        };
        let output = tempfile::tempfile()?;
        let command = context.shell(line, Job::Prepare, &self.worktree.root, marks, &output)?;
        let status = process::supervise(command, &[], &mut TimeLimit::new(SETUP_LIMIT, Some(&context.stop)))?;
        context.end_leftovers(marks);
        context.stop.check()?;
        if !status.success() {
            bail!(
                "WORKTREE_SETUP_COMMAND (`{line}`) ended with {status}: {}",
                process::last_words(&output)
            );
        }
        self.worktree.note_setup_files()
    }

    /// Leaves all that was done here, committed or not, on its branch.
    pub fn park(&mut self) -> Result<()> {
        let unfinished = self.workspace.as_ref().map(Workspace::uncommitted);
        self.worktree.park(&unfinished.unwrap_or_default())
    }
}
