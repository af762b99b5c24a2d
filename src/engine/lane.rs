//! A lane is a place to work: the user's checkout, or a worktree. Its seat is the memory of the work that is done there.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use super::context::{Marks, Run};
use super::keepsakes::Keepsakes;
use super::workspace::{Change, Workspace};
use crate::model::cost::Purpose;
use crate::model::state::{Breaker, Session};
use crate::model::task::Task;
use crate::model::text::one_line;
use crate::policy::circuit_breaker::Observation;
use crate::policy::ownership::Actor;
use crate::policy::retry::Fault;
use crate::sources::Work;
use crate::system::git::history::History;
use crate::system::git::worktree::Worktree;
use crate::system::process::{self, TimeLimit};
use crate::system::project::Project;
use crate::system::project::control::Message;

const SETUP_LIMIT: Duration = Duration::from_secs(60 * 60);
const TITLE_LIMIT: usize = 300;

pub struct Lane {
    /// From 1. The merge queue's is 0.
    pub number: u32,
    /// `None` in the user's checkout.
    pub worktree: Option<Worktree>,
    /// `None` until a worktree is first used.
    pub workspace: Option<Workspace>,
    /// The branch that the worktree has checked out.
    pub branch: Option<String>,
    /// Time has passed, or hank has committed, since the last look.
    pub outdated: bool,
    pub keepsakes: Keepsakes,
    pub seat: Seat,
}

/// In the checkout one seat lasts the run. In a worktree each task has its own, which follows it from lane to lane.
#[derive(Default)]
pub struct Seat {
    pub task: Option<Task>,
    pub branch: Option<String>,
    /// The worktree lane that held it last.
    pub last_lane: Option<u32>,
    /// What the next loop is for.
    pub purpose: Purpose,
    pub work: Work,
    /// The commit from which the work started.
    pub base: Option<String>,
    pub session: Option<Session>,
    /// What the next prompt must say about the last loop.
    pub notes: Vec<String>,
    pub messages: Vec<Message>,
    pub open_loop: Option<OpenLoop>,
    pub breaker: Breaker,
    /// The loop that offered the task, which the breaker is told of only if the task comes back.
    pub offering_loop: Observation,
    /// How many loops made progress, and their output tokens.
    pub productive: (u64, u64),
    pub signalled: bool,
    pub vanished: Vec<String>,
    pub reviews: u32,
    pub unreadable_reviews: u32,
}

/// A loop that has begun. It outlasts a call when that call is to be retried.
pub struct OpenLoop {
    pub number: u32,
    pub started: Instant,
    pub cost_usd: f64,
    pub output_tokens: u64,
    /// The last call's fault, and how many calls in a row have had one like it.
    pub faults: Option<(Fault, u32)>,
    pub retry_at: Option<Timestamp>,
    /// What its calls have changed and committed so far.
    pub done: (Change, History),
}

impl OpenLoop {
    pub fn new(number: u32) -> Self {
        Self {
            number,
            started: Instant::now(),
            cost_usd: 0.0,
            output_tokens: 0,
            faults: None,
            retry_at: None,
            done: Default::default(),
        }
    }
}

impl Seat {
    pub fn key(&self) -> Option<&str> {
        self.task.as_ref().map(|task| task.key.as_str())
    }

    /// As the records show it; empty without a task.
    pub fn title(&self) -> String {
        self.task.as_ref().map(title_of).unwrap_or_default()
    }

    pub fn issue_number(&self) -> String {
        self.task
            .as_ref()
            .and_then(|task| task.issue)
            .map(|number| number.to_string())
            .unwrap_or_default()
    }

    pub fn loop_number(&self) -> u32 {
        self.open_loop
            .as_ref()
            .map_or(self.work.loop_number, |open| open.number)
    }

    pub fn marks(&self, worker: u32) -> Marks<'_> {
        Marks {
            worker,
            loop_number: self.loop_number(),
            task: self.task.as_ref().map_or("", |task| &task.title),
        }
    }
}

pub fn title_of(task: &Task) -> String {
    one_line(&task.title, TITLE_LIMIT)
}

impl Lane {
    pub fn in_checkout(workspace: Workspace, seat: Seat) -> Self {
        let keepsakes = Keepsakes::default();
        Self {
            number: 1,
            worktree: None,
            workspace: Some(workspace),
            branch: None,
            outdated: false,
            keepsakes,
            seat,
        }
    }

    pub fn in_worktree(number: u32, worktree: Worktree) -> Self {
        let (keepsakes, seat) = Default::default();
        Self {
            number,
            worktree: Some(worktree),
            workspace: None,
            branch: None,
            outdated: false,
            keepsakes,
            seat,
        }
    }

    pub fn workspace(&self) -> Result<&Workspace> {
        self.workspace.as_ref().context("the worktree was never prepared")
    }

    /// Brings the place up to date before a call.
    pub fn prepare(&mut self, run: &Run) -> Result<()> {
        match self.seat.branch.clone() {
            Some(branch) if self.branch.as_ref() != Some(&branch) => {
                self.switch(run, &branch)?;
                self.worktree
                    .iter()
                    .try_for_each(|worktree| worktree.note_branch(&branch))?;
                self.branch = Some(branch);
                self.settle_in(run)?;
            }
            _ if self.outdated => {
                if let Some(workspace) = &mut self.workspace {
                    workspace.look(Actor::User)?;
                    run.detect_again(&workspace.root);
                }
            }
            _ => {}
        }
        self.outdated = false;
        match (&self.worktree, &self.workspace) {
            (None, Some(workspace)) => self.keepsakes.before_loop(run, workspace),
            _ => Ok(()),
        }
    }

    pub fn switch(&mut self, run: &Run, target: &str) -> Result<()> {
        self.worktree
            .as_mut()
            .map_or(Ok(()), |worktree| worktree.switch(&run.project, target))
    }

    /// Completes a worktree that has just changed commit: the user's untracked prompts and specs, and the first time,
    /// `WORKTREE_SETUP_COMMAND`.
    pub fn settle_in(&mut self, run: &Run) -> Result<()> {
        let Some(worktree) = &mut self.worktree else {
            return Ok(());
        };
        worktree.complete(&run.project)?;
        if self.workspace.is_none() || worktree.lacks_setup_files() {
            self.set_up(run)?;
        }
        match (&mut self.workspace, &self.worktree) {
            (Some(workspace), _) => workspace.start_afresh()?,
            (none, Some(worktree)) => *none = Some(open_workspace(worktree, &run.plan_paths, Actor::User)?),
            _ => {}
        }
        Ok(())
    }

    pub fn set_up(&mut self, run: &Run) -> Result<()> {
        let Some((worktree, line)) = self.worktree.as_mut().zip(run.settings.worktree_setup_command.as_ref()) else {
            return Ok(());
        };
        let (output, marks) = (tempfile::tempfile()?, self.seat.marks(self.number));
        let mut command = process::shell(line, &worktree.root, &output)?;
        run.child_env(marks).apply(&mut command);
        let status = process::supervise(command, &[], &mut TimeLimit::new(SETUP_LIMIT, Some(&run.stop)))?;
        run.sweep(marks);
        run.stop.check()?;
        if !status.success() {
            bail!(
                "WORKTREE_SETUP_COMMAND (`{line}`) ended with {status}: {}",
                process::last_words(&output)
            );
        }
        worktree.note_setup_files()
    }

    /// Frees the lane. In a worktree, whatever the task's agent did, committed or not, is then on its branch.
    pub fn vacate(&mut self) -> Result<Seat> {
        if let (Some(worktree), Some(_)) = (&self.worktree, self.branch.take()) {
            worktree.park(&self.workspace.as_ref().map(Workspace::uncommitted).unwrap_or_default())?;
        }
        Ok(std::mem::take(&mut self.seat))
    }
}

pub fn open_workspace(worktree: &Worktree, plan_paths: &[String], last_actor: Actor) -> Result<Workspace> {
    Workspace::open(
        &worktree.git.dir,
        &worktree.root,
        worktree.beside("ownership.json"),
        plan_paths,
        last_actor,
    )
}

pub fn open_checkout(run: &Run, last_actor: Actor) -> Result<Workspace> {
    let Project {
        work_tree,
        root,
        private_dir,
    } = &run.project;
    Workspace::open(
        work_tree,
        root,
        private_dir.join("ownership.json"),
        &run.plan_paths,
        last_actor,
    )
}
