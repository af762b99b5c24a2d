//! The user's checkout. Work is on their branch as it is done, so landing moves nothing, and setting aside moves it back.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use super::interface::{CallChanges, News, Place};
use super::restore::Restorer;
use super::user_files::{self, SavedUserFiles};
use super::{base, plan_watch};
use crate::agent::Reply;
use crate::engine::check::{Rerun, doubts, scripts};
use crate::engine::context::{Context, Marks};
use crate::engine::land::{self, ticks};
use crate::engine::record::{Opinion, TaskRecord};
use crate::engine::services::Services;
use crate::engine::user_work::UserWork;
use crate::engine::workspace::Workspace;
use crate::model::cost::Purpose;
use crate::model::event::Topic;
use crate::model::status_block::StatusBlock;
use crate::model::task::{Board, TaskState};
use crate::model::text::listing;
use crate::policy::ownership::Actor;
use crate::policy::scheduler::{Attempt, Job, Kept, LandingResult, Leaving};
use crate::sources::{Claim, Closing};
use crate::system::project::backup::Backup;

pub struct Checkout<'a> {
    services: Services<'a>,
    pub workspace: Workspace,
    pub user_work: UserWork<'a>,
    restorer: Restorer<'a>,
    user_files: SavedUserFiles,
    /// The tasks before the call that is under way.
    board: Arc<Board>,
    news: News,
}

/// `last_actor` is whoever was at work there last.
pub fn open_checkout(context: &Context, last_actor: Actor) -> Result<Workspace> {
    let project = &context.project;
    let store = project.private_dir.join("ownership.json");
    Workspace::open(
        &project.work_tree,
        &project.root,
        store,
        &context.plan_paths,
        last_actor,
    )
}

impl<'a> Checkout<'a> {
    pub fn new(
        services: Services<'a>,
        workspace: Workspace,
        user_work: UserWork<'a>,
        backup: &'a Mutex<Backup>,
    ) -> Self {
        Self {
            services,
            workspace,
            user_work,
            restorer: Restorer::new(services, backup),
            user_files: SavedUserFiles::default(),
            board: Arc::default(),
            news: News::default(),
        }
    }

    /// Takes in what the user has done since the last look.
    fn catch_up(&mut self, record: &mut TaskRecord) -> Result<()> {
        let before = self.workspace.fingerprint;
        if self.workspace.catch_up()? && self.workspace.fingerprint != before {
            user_files::add(&mut record.users, &self.workspace)?;
        }
        Ok(())
    }

    /// An earlier run left the task's work here.
    fn resume(&mut self, record: &mut TaskRecord) -> Result<()> {
        self.services.verifier.resume_from(&record.baseline);
        if record.calling {
            user_files::note_kill(&mut record.users, &self.workspace);
            record.changed |= scripts::any_edited(record, &self.workspace.root);
        }
        if self.workspace.fingerprint != record.tree {
            record.changed |= record.calling;
            user_files::add(&mut record.users, &self.workspace)?;
        }
        if record.calling {
            let before = self.services.tasks.source().board_of(&record.plan);
            self.follow_plan(&before, record)?;
        }
        record.unjudged |= record.claimed || !record.ticks.is_empty() || record.key.is_empty();
        record.calling = false;
        Ok(())
    }

    fn begin(&mut self, job: &Job, earlier: Option<TaskRecord>, record: &mut TaskRecord) -> Result<Vec<String>> {
        let services = self.services;
        services.context.detect_again();
        self.restorer.before_loop(&self.workspace)?;
        let mut notes = Vec::from_iter(base::verify(services, job, &mut self.workspace, record)?);
        self.after_checks()?;
        record.in_checkout = true;
        record.users_branch.clone_from(&self.workspace.now.branch);
        record.users = self.user_files.current(&self.workspace)?;
        record.tree = self.workspace.fingerprint;
        if job.attempt == Attempt::Second {
            notes.extend(land::make_way_for_second_try(services, earlier, record)?);
        } else {
            notes.extend(land::bring_back(services, &mut self.workspace, earlier, record)?);
        }
        Ok(notes)
    }

    fn follow_plan(&mut self, before: &Board, record: &mut TaskRecord) -> Result<()> {
        if self.services.tasks.closing != Closing::Checkbox {
            return Ok(());
        }
        plan_watch::follow(self.services.tasks, before, record, &mut self.news)
    }

    /// What the agent's own edit tools wrote is its work, whatever it says.
    fn disown(&mut self, status: &StatusBlock, record: &TaskRecord) -> Result<()> {
        let mut names = status.not_mine.clone();
        names.retain(|name| {
            !record
                .written
                .iter()
                .any(|path| path.starts_with(self.workspace.root.join(name)))
        });
        let disowned = self.workspace.disown(&names)?;
        if disowned.is_empty() {
            return Ok(());
        }
        let message = format!(
            "Left uncommitted, as the agent says they are not its work: {}",
            listing(&disowned, 10)
        );
        self.services.context.recorder.notice(Topic::UserChanges, message)
    }

    /// The user may have deleted the task since its last call ended.
    fn is_withdrawn(&self, record: &TaskRecord) -> Result<bool> {
        let tasks = self.services.tasks;
        if tasks.closing != Closing::Checkbox || record.key.is_empty() || record.own_tick().is_some() {
            return Ok(false);
        }
        Ok(tasks.sync()?.board.find(&record.key).is_none())
    }

    /// Whether the work is merely unfinished: it has not failed, been refused or raised a doubt.
    fn may_stay(&mut self, job: &Job, record: &TaskRecord) -> Result<bool> {
        let awaits_opinion = !record.doubts.is_empty() && record.opinion != Opinion::Cleared;
        if record.failure.is_some() && !record.unjudged || awaits_opinion {
            return Ok(false);
        }
        let verifier = self.services.verifier;
        let marks = Marks::of(job);
        let Some(assessment) = verifier.assess_last(&mut self.workspace, &record.baseline, marks)? else {
            return Ok(false);
        };
        if assessment.broke_nothing().is_none() {
            return Ok(false);
        }
        let found = doubts::about_work(verifier, record, &assessment, &self.workspace, marks);
        Ok(found.is_ok_and(|found| found.iter().all(|doubt| record.doubts.contains(doubt))))
    }

    /// The next run takes the task up from here.
    fn leave(&mut self, record: &mut TaskRecord) -> Result<Kept> {
        record.tree = self.workspace.fingerprint;
        if record.changed || record.calling || !record.ticks.is_empty() {
            self.services.records.save(record)?;
        } else {
            self.services.records.forget(&record.key);
        }
        Ok(Kept::Nowhere)
    }
}

impl Place for Checkout<'_> {
    fn workspace(&mut self) -> Result<&mut Workspace> {
        Ok(&mut self.workspace)
    }

    fn take_up(&mut self, job: &Job, _claim: Claim, record: &mut TaskRecord) -> Result<Vec<String>> {
        self.workspace.catch_up()?;
        self.news = News::default();
        let mut notes = match self.services.records.find(&record.key) {
            Some(earlier) if earlier.in_checkout => {
                *record = earlier;
                self.resume(record)?;
                Vec::from_iter(record.failure.clone().filter(|_| !record.unjudged))
            }
            earlier => self.begin(job, earlier, record)?,
        };
        let left = self.workspace.uncommitted();
        if !left.is_empty() {
            record.changed = true;
            notes.push(format!(
                "An earlier loop left these uncommitted. Finish and commit them: {}.",
                listing(&left, 10)
            ));
        }
        Ok(notes)
    }

    fn before_call(&mut self, record: &mut TaskRecord) -> Result<()> {
        let tasks = self.services.tasks;
        if self.services.context.mission.builds() {
            self.services.context.wait_for_locks()?;
        }
        let waited = !self.workspace.is_fresh();
        self.catch_up(record)?;
        self.user_work.before_call(&self.workspace)?;
        let plan = if waited && tasks.closing == Closing::Checkbox {
            tasks.sync()?
        } else {
            tasks.latest()
        };
        self.board = plan.board;
        record.plan = plan.texts;
        self.restorer.before_loop(&self.workspace)
    }

    fn after_call(&mut self, job: &Job, reply: &Reply, record: &mut TaskRecord) -> Result<CallChanges> {
        self.restorer.put_back_missing(&self.workspace, reply.fault.is_some())?;
        if job.purpose.is_review() || job.purpose == Purpose::DryRun {
            // An agent that can only read has changed nothing.
            self.workspace.mark_outdated();
            self.catch_up(record)?;
            return Ok(CallChanges::default());
        }
        let (mut change, history) = self.workspace.look_at_call(record)?;
        self.user_work.after_call(&self.workspace);
        user_files::note_agents(&mut record.users, &self.workspace);
        let worked_on = self.board.find(job.key()).filter(|_| change.novel);
        if self.restorer.put_back_reverted(&self.workspace, &history, worked_on)? {
            let wiped = self.workspace.fingerprint;
            self.workspace.look(Actor::User)?;
            change.novel &= wiped == self.workspace.fingerprint;
        }
        if job.purpose == Purpose::Build {
            self.follow_plan(&self.board.clone(), record)?;
        }
        Ok(CallChanges { change, history })
    }

    fn news(&mut self, status: &StatusBlock, record: &mut TaskRecord) -> Result<News> {
        self.catch_up(record)?;
        self.disown(status, record)?;
        let mut news = std::mem::take(&mut self.news);
        for (old, task) in &news.reworded {
            self.services.records.rename(old, &task.key)?;
            if *old == record.key {
                record.key.clone_from(&task.key);
            }
        }
        let board = self.services.tasks.latest().board;
        news.ticked = match board.find(&record.key) {
            Some(task) if task.state == TaskState::Open => task.is_finished_parent && !record.ticks.is_empty(),
            _ => record.own_tick().is_some(),
        };
        news.notes.extend(self.restorer.take_note());
        Ok(news)
    }

    fn after_checks(&mut self) -> Result<()> {
        if self.restorer.put_back_missing(&self.workspace, false)? {
            self.workspace.look(Actor::User)?;
        }
        Ok(())
    }

    fn hand_in(&mut self, job: &Job, mut record: TaskRecord) -> Result<LandingResult> {
        let services = self.services;
        self.catch_up(&mut record)?;
        let assessment =
            services
                .verifier
                .assess(&mut self.workspace, &record.baseline, Rerun::Once, Marks::of(job))?;
        self.after_checks()?;
        let Some(passed) = assessment.broke_nothing() else {
            return land::refuse_changed(services, job, &assessment, record);
        };
        if self.is_withdrawn(&record)? {
            return Ok(LandingResult::Withdrawn);
        }
        let mut closed = ticks::close_others(services, job, &mut self.workspace, &mut record)?;
        let commits = land::own_commits(&mut self.workspace, &record);
        let closing = land::close(services, job, &record, &passed, commits)?;
        if closing.edited_plan {
            self.workspace.mark_outdated();
        }
        closed.extend(closing.key);
        services.context.detect_again();
        Ok(LandingResult::Landed(closed))
    }

    fn put_away(&mut self, job: &Job, leaving: &Leaving, mut record: TaskRecord) -> Result<Kept> {
        let services = self.services;
        if !record.in_checkout {
            return Ok(land::kept_on_branch(services, &record));
        }
        if record.calling {
            // An error, such as a full disk, came between the call and the look at what it did.
            self.workspace.look(Actor::Agent)?;
            user_files::note_agents(&mut record.users, &self.workspace);
            record.changed |= self.workspace.fingerprint != record.tree;
        }
        self.catch_up(&mut record)?;
        match leaving {
            Leaving::RunStopped => return self.leave(&mut record),
            Leaving::DoneByUser => {
                services.records.forget(&record.key);
                return Ok(Kept::Nowhere);
            }
            Leaving::RunEnds if !record.changed || self.may_stay(job, &record)? => {
                record.claimed |= record.unjudged && record.own_tick().is_some();
                ticks::undo_claims(services, &mut self.workspace, &mut record)?;
                return self.leave(&mut record);
            }
            Leaving::RunEnds | Leaving::Waits | Leaving::AwaitsSecondTry | Leaving::GivenUp(_) => {}
        }
        let kept = land::set_aside(services, &mut self.workspace, &mut record)?;
        ticks::undo_all(services, &mut self.workspace, &mut record)?;
        if let Kept::Stuck(_) = kept {
            self.leave(&mut record)?;
            return Ok(kept);
        }
        land::leave_on_branch(services, record)
    }
}
