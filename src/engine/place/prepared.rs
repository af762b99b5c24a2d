//! A worktree that is ready for commands to run in.

use anyhow::{Context as _, Result, bail};

use super::{dependencies, preparation};
use crate::engine::context::{Context, Marks};
use crate::engine::workspace::Workspace;
use crate::model::event::Topic;
use crate::policy::ownership::Actor;
use crate::system::git::plan_paths::PlanPaths;
use crate::system::git::worktree::Worktree;

pub struct PreparedWorktree<'a> {
    context: &'a Context,
    pub worktree: Worktree,
    /// `None` until the worktree is first used.
    workspace: Option<Workspace>,
    /// The commit whose dependencies it has.
    installed: Option<String>,
    /// The commit that it was last prepared at, unless it has been switched since.
    prepared_at: Option<String>,
}

pub fn open_workspace(worktree: &Worktree, plan_paths: &PlanPaths, last_actor: Actor) -> Result<Workspace> {
    let store = worktree.beside("ownership.json");
    Workspace::open(&worktree.git.dir, &worktree.root, store, plan_paths, last_actor)
}

/// Leaves all that was done in the worktree on its branch, and names what had to be kept elsewhere.
pub fn park(context: &Context, worktree: &Worktree, workspace: &Workspace) -> Result<()> {
    let current = workspace.is_fresh().then_some(&workspace.now);
    for kept in worktree.park(&workspace.uncommitted(), current)? {
        let message = format!("{}. See it with `git show {}`.", kept.what, kept.reference);
        context.recorder.notice(Topic::Warning, message)?;
    }
    Ok(())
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
            installed: None,
            prepared_at: None,
        }
    }

    pub fn workspace(&mut self) -> Result<&mut Workspace> {
        self.workspace.as_mut().context("the worktree was never prepared")
    }

    /// [`Self::prepare`] must follow before a command runs.
    pub fn switch(&mut self, target: &str) -> Result<()> {
        self.prepared_at = None;
        if let Some(workspace) = &mut self.workspace {
            workspace.mark_outdated();
        }
        if self.installed.is_some() {
            return self.worktree.switch(&self.context.project, target);
        }
        let held = dependencies::hold(self.context);
        self.worktree.switch(&self.context.project, target)?;
        self.installed = held.commit;
        Ok(())
    }

    /// Switches and prepares, unless that has just been done.
    pub fn prepare_at(&mut self, commit: &str, marks: Marks) -> Result<&mut Workspace> {
        if self.prepared_at.as_deref() == Some(commit) {
            return self.workspace();
        }
        self.switch(commit)?;
        self.prepare(marks)
    }

    /// Completes a worktree that has just changed commit. Nothing that is then in it is an agent's doing.
    pub fn prepare(&mut self, marks: Marks) -> Result<&mut Workspace> {
        let context = self.context;
        let is_new = self.workspace.is_none();
        self.worktree.complete(&context.project)?;
        if is_new || self.worktree.lacks_setup_files() {
            self.run_setup_command(marks)?;
        }
        if let Some(installed) = &self.installed {
            dependencies::install(context, marks, &self.worktree.root, installed)?;
        }
        // A pull request has no checkout to fall back on.
        if is_new
            && self.worktree.publishes
            && let Some(why) = self.obstacle(marks)?
        {
            bail!("--pr works in a worktree, where hank cannot verify this project: {why}");
        }
        match &mut self.workspace {
            Some(workspace) => workspace.start_afresh()?,
            None => self.workspace = Some(open_workspace(&self.worktree, &context.plan_paths, Actor::User)?),
        }
        self.prepared_at = self.workspace()?.now.head.clone();
        self.installed.clone_from(&self.prepared_at);
        self.workspace()
    }

    /// Why tests here might not be testing the code here, if hank can see a reason.
    pub fn obstacle(&self, marks: Marks) -> Result<Option<String>> {
        let command = self.context.verify_command().unwrap_or_default();
        let env = self.context.child_env_in(marks, &self.worktree.root);
        self.worktree.obstacle(&command, &env)
    }

    pub fn run_setup_command(&mut self, marks: Marks) -> Result<()> {
        let context = self.context;
        let Some(line) = &context.settings.worktree_setup_command else {
            return Ok(());
        };
        let root = self.worktree.root.clone();
        let command = || preparation::run(context, marks, &root, line);
        self.worktree
            .set_up(command)
            .with_context(|| format!("WORKTREE_SETUP_COMMAND (`{line}`) failed"))
    }

    pub fn park(&mut self) -> Result<()> {
        match &self.workspace {
            Some(workspace) => park(self.context, &self.worktree, workspace),
            None => self.worktree.park(&[], None).map(drop),
        }
    }
}
