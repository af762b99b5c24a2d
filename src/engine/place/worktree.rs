//! A worker's worktree. Work is done on the task's own branch, and reaches the user's through the merge queue.

use anyhow::{Context as _, Result};

use super::interface::{CallChanges, News, Place};
use super::prepared::PreparedWorktree;
use super::{base, other_branches};
use crate::agent::Reply;
use crate::engine::check::Rerun;
use crate::engine::context::Marks;
use crate::engine::land::{self, Target};
use crate::engine::record::TaskRecord;
use crate::engine::services::Services;
use crate::engine::workspace::Workspace;
use crate::model::event::TaskQueued;
use crate::model::status_block::StatusBlock;
use crate::model::task::{Board, TaskState};
use crate::policy::ownership::Actor;
use crate::policy::scheduler::{Attempt, Job, Kept, LandingResult, Leaving};
use crate::sources::{Claim, Closing};
use crate::system::git::locks;

const EARLIER_WORK: &str = "This branch holds earlier work on the task. Read its log, and go on from there.";

pub struct WorktreePlace<'a> {
    services: Services<'a>,
    target: &'a Target,
    prepared: PreparedWorktree<'a>,
    /// The fewest parts of the task in hand that have been open.
    open_parts: usize,
}

impl<'a> WorktreePlace<'a> {
    pub fn new(services: Services<'a>, target: &'a Target, number: u32) -> Self {
        Self {
            services,
            target,
            prepared: PreparedWorktree::new(services.context, number),
            open_parts: 0,
        }
    }

    fn publishes(&self) -> bool {
        self.services.tasks.closing == Closing::PullRequest
    }

    /// Makes the task's branch unless it has one. Returns the commit at which its own work begins, and its tip.
    fn find_branch(
        &self,
        claim: Claim,
        earlier: Option<&TaskRecord>,
        record: &mut TaskRecord,
    ) -> Result<(String, String)> {
        let branches = self.services.branches;
        let (base, tip) = match (claim, branches.tip(&record.branch)) {
            (
                Claim::OnBranch {
                    name,
                    base,
                    tip_before_merge,
                },
                _,
            ) => {
                record.branch = name;
                record.tip_before_merge = tip_before_merge;
                let tip = self.target.git.branch_tip(&record.branch);
                (Some(base), tip)
            }
            (_, Some(tip)) => {
                let base = earlier.and_then(|earlier| earlier.base.as_deref());
                (
                    branches.fork_point(&self.target.name(), &record.branch, base),
                    Some(tip),
                )
            }
            (_, None) => {
                let head = self.target.head()?;
                branches.set(&record.branch, &head)?;
                (Some(head.clone()), Some(head))
            }
        };
        base.zip(tip)
            .with_context(|| format!("the branch {} has nothing in common with yours", record.branch))
    }

    fn check_out(&mut self, job: &Job, branch: &str) -> Result<()> {
        self.prepared.switch(branch)?;
        self.prepared.worktree.note_branch(branch)?;
        self.prepared.prepare(Marks::of(job)).map(drop)
    }

    /// Unfinished work comes back uncommitted, so that it meets the user's hooks before it lands.
    fn resume_work(&mut self, job: &Job, branch: &str) -> Result<()> {
        self.check_out(job, branch)?;
        let workspace = self.prepared.workspace()?;
        workspace.git.uncommit_unfinished()?;
        workspace.look(Actor::Agent).map(drop)
    }

    fn begin(
        &mut self,
        job: &Job,
        claim: Claim,
        mut earlier: Option<TaskRecord>,
        record: &mut TaskRecord,
    ) -> Result<Vec<String>> {
        let services = self.services;
        let mut notes = Vec::new();
        if job.attempt == Attempt::Second && !self.publishes() {
            notes.extend(land::make_way_for_second_try(services, earlier.take(), record)?);
        }
        let (base, tip) = self.find_branch(claim, earlier.as_ref(), record)?;
        let branch = record.branch.clone();
        if base == tip {
            self.check_out(job, &branch)?;
            notes.extend(base::verify(services, job, self.prepared.workspace()?, record)?);
            return Ok(notes);
        }
        self.prepared.switch(&base)?;
        notes.extend(base::verify(
            services,
            job,
            self.prepared.prepare(Marks::of(job))?,
            record,
        )?);
        self.resume_work(job, &branch)?;
        notes.push(EARLIER_WORK.to_owned());
        if self.publishes() {
            // Another runner may have worked on the branch since.
            let tree = self.prepared.workspace()?.fingerprint;
            earlier.take_if(|earlier| earlier.tree != tree);
        }
        let was_killed = earlier
            .as_ref()
            .is_some_and(|earlier| earlier.unjudged && !earlier.has_old_tick);
        let is_ticked = self.is_ticked(record);
        record.changed = true;
        let was_claimed = earlier.as_ref().is_some_and(|earlier| earlier.claimed);
        record.claimed = was_claimed || was_killed && is_ticked || services.branches.is_offered(&branch, &tip);
        record.unjudged = record.claimed;
        record.has_old_tick = is_ticked;
        notes.extend(earlier.and_then(|earlier| record.inherit(earlier)));
        Ok(notes)
    }

    /// This worktree's copy of the plan, which never lands.
    fn own_board(&self) -> Option<Board> {
        if self.services.tasks.closing != Closing::Checkbox {
            return None;
        }
        self.services.tasks.source().board_in(&self.prepared.worktree.root)
    }

    /// Whether fewer of the task's parts are open than ever before.
    fn has_advanced(&mut self, key: &str) -> bool {
        if self.open_parts == 0 {
            return false;
        }
        let before = self.open_parts;
        if let Some(board) = self.own_board() {
            self.open_parts = before.min(board.open_parts(key));
        }
        self.open_parts < before
    }

    fn is_ticked(&self, record: &TaskRecord) -> bool {
        self.own_board().is_some_and(|board| match board.find(&record.key) {
            Some(task) => task.state == TaskState::Done || task.is_finished_parent,
            None => board.counted,
        })
    }

    /// What the agent has brought in by rebasing is not the task's own work.
    fn follow_base(&mut self, record: &mut TaskRecord) -> Result<()> {
        let Some(head) = self.prepared.workspace()?.now.head.clone() else {
            return Ok(());
        };
        let base = self
            .services
            .branches
            .fork_point(&self.target.name(), &head, record.base.as_deref());
        if let Some(old) = &record.base
            && base != record.base
            && !self.target.has(old)
        {
            record.dropped_bases.push(old.clone());
        }
        self.services.verifier.move_base(record, base);
        Ok(())
    }

    /// A pull request takes in its base, and what others have pushed to it.
    fn upstream(&self) -> Result<String> {
        if self.publishes() {
            return Ok("--remotes".to_owned());
        }
        self.target.short_name()
    }

    /// The source keeps the branch, and the next try goes on from it.
    fn leave_to_source(&self, mut record: TaskRecord) -> Result<Kept> {
        let tip = self.target.git.branch_tip(&record.branch);
        let Some(base) = record.base.clone().filter(|base| tip.is_some_and(|tip| tip != *base)) else {
            self.services.records.forget(&record.key);
            return Ok(Kept::Nowhere);
        };
        record.calling = false;
        self.services.records.save(&record)?;
        let branch = record.branch;
        Ok(Kept::OnBranch { branch, base })
    }

    fn publish(&mut self, job: &Job, record: TaskRecord) -> Result<LandingResult> {
        let services = self.services;
        let workspace = self.prepared.workspace()?;
        workspace.catch_up()?;
        let assessment = services
            .verifier
            .assess(workspace, &record.baseline, Rerun::Once, Marks::of(job))?;
        let Some(passed) = assessment.broke_nothing() else {
            return land::refuse_changed(services, job, &assessment, record);
        };
        let commits = workspace.history_since(record.base.as_deref()).commits;
        self.prepared.park()?;
        let closing = land::close(services, job, &record, &passed, commits)?;
        Ok(LandingResult::Landed(Vec::from_iter(closing.key)))
    }
}

impl Place for WorktreePlace<'_> {
    fn workspace(&mut self) -> Result<&mut Workspace> {
        self.prepared.workspace()
    }

    fn take_up(&mut self, job: &Job, claim: Claim, record: &mut TaskRecord) -> Result<Vec<String>> {
        let root = self.prepared.worktree.root.clone();
        let earlier = self.services.records.find(&record.key);
        let came_back = |earlier: &&TaskRecord| earlier.run_id == record.run_id && job.attempt == Attempt::First;
        let mut notes = Vec::new();
        match earlier.as_ref().filter(came_back).filter(|earlier| earlier.came_back) {
            Some(earlier) => {
                record.clone_from(earlier);
                self.resume_work(job, &earlier.branch)?;
                // A session remembers its files by their full paths.
                if record.folder != root {
                    notes.push(format!(
                        "Your branch is now checked out in {}. Stay out of the folder that you were in: it is another task's.",
                        root.display()
                    ));
                }
            }
            None => notes = self.begin(job, claim, earlier, record)?,
        }
        self.open_parts = self.services.tasks.latest().board.open_parts(&record.key);
        record.came_back = false;
        record.folder = root;
        Ok(notes)
    }

    fn before_call(&mut self, _record: &mut TaskRecord) -> Result<()> {
        self.prepared.worktree.remove_locks();
        Ok(locks::require_none_stale(&self.services.context.project)?)
    }

    fn after_call(&mut self, job: &Job, _reply: &Reply, record: &mut TaskRecord) -> Result<CallChanges> {
        if job.purpose.is_review() {
            return Ok(CallChanges::default());
        }
        let workspace = self.prepared.workspace()?;
        let (mut change, mut history) = workspace.look_at_call(record)?;
        if is_at_an_old_commit(workspace, &record.branch) {
            workspace.git.run(["switch", "--quiet", &record.branch])?;
            (change, history) = workspace.look_at_call(record)?;
        }
        Ok(CallChanges { change, history })
    }

    /// Nobody else works here, so nothing is the user's, whatever the agent says.
    fn news(&mut self, status: &StatusBlock, record: &mut TaskRecord) -> Result<News> {
        if !self.publishes() {
            self.follow_base(record)?;
        }
        let upstream = self.upstream()?;
        Ok(News {
            other_branches: other_branches::taken_from(self.prepared.workspace()?, record, upstream)?,
            ticked: !status.claims_done() && !record.has_old_tick && self.is_ticked(record),
            advanced: self.has_advanced(&record.key),
            ..News::default()
        })
    }

    fn hand_in(&mut self, job: &Job, record: TaskRecord) -> Result<LandingResult> {
        if self.publishes() {
            return self.publish(job, record);
        }
        self.prepared.park()?;
        self.services.branches.mark_offered(&record.branch)?;
        let queued = TaskQueued {
            task: job.title(),
            key: record.key,
        };
        self.services.context.recorder.emit_in(job.work.loop_number, queued)?;
        Ok(LandingResult::Queued)
    }

    fn put_away(&mut self, _job: &Job, _leaving: &Leaving, record: TaskRecord) -> Result<Kept> {
        self.prepared.park()?;
        if self.publishes() {
            return self.leave_to_source(record);
        }
        land::leave_on_branch(self.services, record)
    }
}

/// An agent may look at an earlier commit of its branch, and forget to go back.
fn is_at_an_old_commit(workspace: &Workspace, branch: &str) -> bool {
    workspace.now.branch.is_none()
        && workspace.now.dirty.is_empty()
        && workspace.unfinished().is_none()
        && workspace.git.is_ancestor("HEAD", branch)
}
