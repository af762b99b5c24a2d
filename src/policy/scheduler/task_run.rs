//! One task in hand: its phase, its open loop, and what its next prompt must say.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::command::{Attempt, Command, Commands, Job, JobId, Site, Step};
use super::input::{CallReport, LoopError};
use super::set_aside::Reason;
use crate::model::breaker::Breaker;
use crate::model::cost::{Purpose, tidy};
use crate::model::event::{Commit, LoopCompleted, LoopStarted, PermissionDenied, WaitEnded};
use crate::model::session::Session;
use crate::model::status_block::StatusBlock;
use crate::model::task::Task;
use crate::model::work::Work;
use crate::policy::circuit_breaker::Observation;
use crate::policy::retry::Fault;

#[derive(Clone, Debug, PartialEq)]
pub enum Phase {
    TakingUp,
    /// It has its site, and waits for its next call.
    Ready,
    Backoff(Timestamp),
    /// A call, its judging or its handing in is under way.
    Working,
    /// It waits on its branch for the merge queue.
    Queued,
    Landing,
    /// It failed together with the others' work, and waits for a worker.
    Returned,
    /// It lost a race to land, and waits for its turn to be redone.
    Conflicted,
    /// It is being put away; with a reason, it is then set aside.
    Leaving(Option<Reason>),
}

pub struct TaskRun {
    pub job: Job,
    pub phase: Phase,
    /// The site that it had last, where its session expects its files.
    pub last_site: Option<Site>,
    /// Who makes its latest call, as the records name it.
    pub agent: String,
    pub session: Option<Session>,
    pub notes: Vec<String>,
    pub open_loop: Option<OpenLoop>,
    /// The agent's last word as a builder.
    pub status: StatusBlock,
    pub closing_prose: String,
    /// See [`Judgement::ticked`](super::input::Judgement::ticked).
    pub ticked: bool,
    /// It has changed nothing, so there is nothing to review.
    pub is_unchanged: bool,
    pub stalls: Breaker,
    /// The loop whose work was handed in, which counts against the task only if the work comes back.
    pub handed_in: Observation,
    /// It is being redone after a conflict, and nothing may land ahead of it.
    pub redoing: bool,
    /// Its branch is a pull request's, so its commits count as they are made.
    pub published: bool,
    pub refusals: u32,
    pub reviews: u32,
    pub unreadable_reviews: u32,
}

/// A loop that has begun. It outlasts a call that is retried, or that is followed by a second opinion.
#[derive(Default)]
pub struct OpenLoop {
    /// Who did its own work, as opposed to a second opinion on it.
    agent: String,
    started: Timestamp,
    purpose: Purpose,
    cost_usd: f64,
    commits: Vec<Commit>,
    files: BTreeSet<String>,
    pub output_tokens: u64,
    pub novel: bool,
    /// The last call's fault, and how many calls in a row before it had one like it.
    pub fault: Option<Fault>,
    pub repeats: u32,
    /// Its last call failed for a reason that says nothing about the task.
    pub outage: bool,
    pub has_status: bool,
    pub error: Option<LoopError>,
    pub denials: Vec<PermissionDenied>,
    pub verified: Option<bool>,
}

impl Phase {
    /// Whether an answer is awaited.
    pub fn is_busy(&self) -> bool {
        matches!(self, Self::TakingUp | Self::Working | Self::Landing | Self::Leaving(_))
    }
}

impl TaskRun {
    pub fn new(id: JobId, task: Option<Task>, purpose: Purpose) -> Self {
        Self {
            job: Job {
                id,
                task,
                site: None,
                attempt: Attempt::First,
                purpose,
                work: Work::default(),
            },
            phase: Phase::Ready,
            last_site: None,
            agent: String::new(),
            session: None,
            notes: Vec::new(),
            open_loop: None,
            status: StatusBlock::default(),
            closing_prose: String::new(),
            ticked: false,
            is_unchanged: false,
            stalls: Breaker::default(),
            handed_in: Observation::default(),
            redoing: false,
            published: false,
            refusals: 0,
            reviews: 0,
            unreadable_reviews: 0,
        }
    }

    pub fn in_checkout(&self) -> bool {
        self.job.site == Some(Site::Checkout)
    }

    pub fn loop_number(&self) -> u32 {
        self.job.work.loop_number
    }

    pub fn start(&mut self, phase: Phase, step: Step, commands: &mut Commands) {
        self.end_backoff(commands);
        self.phase = phase;
        commands.push(Command::Work(Box::new(self.job.clone()), step));
    }

    pub fn end_backoff(&mut self, commands: &mut Commands) {
        if let Phase::Backoff(_) = self.phase {
            self.phase = Phase::Ready;
            let worker = self.job.worker();
            commands.emit(WaitEnded { worker });
        }
    }

    pub fn begin_loop(&mut self, number: u32, now: Timestamp, commands: &mut Commands) {
        let job = &mut self.job;
        job.work.loop_number = number;
        job.work.loops += 1;
        self.open_loop = Some(OpenLoop {
            started: now,
            agent: self.agent.clone(),
            purpose: job.purpose,
            ..OpenLoop::default()
        });
        let started = LoopStarted {
            agent: self.agent.clone(),
            number,
            worker: job.worker(),
            task: job.title(),
            key: job.key().to_owned(),
            issue_number: job.issue_number(),
            purpose: job.purpose,
            second_try: job.attempt == Attempt::Second,
        };
        commands.emit_in(number, started);
    }

    /// Adds a call to the open loop.
    pub fn add_call(&mut self, call: &CallReport) {
        let open = self.open_loop.get_or_insert_default();
        let repeated = open.fault.zip(call.fault).is_some_and(|(last, new)| last.is_like(new));
        open.repeats = if repeated { open.repeats + 1 } else { 0 };
        open.fault = call.fault;
        open.outage = call.fault.is_some_and(|fault| !call.replied || fault.is_outage());
        open.cost_usd = tidy(open.cost_usd + call.cost_usd.unwrap_or_default());
        open.error.clone_from(&call.error);
        if self.job.purpose == open.purpose {
            open.agent.clone_from(&self.agent);
        }
        let work = &mut self.job.work;
        work.cost_usd = tidy(work.cost_usd + call.cost_usd.unwrap_or_default());
        if self.job.purpose.is_review() {
            return;
        }
        open.output_tokens += call.output_tokens;
        open.novel |= call.novel;
        open.commits.extend_from_slice(&call.commits);
        open.files.extend(call.files.iter().cloned());
        open.denials.clone_from(&call.denials);
        open.has_status = call.status.is_some();
        self.session.clone_from(&call.session);
        self.status = call.status.clone().unwrap_or_default();
        self.closing_prose.clone_from(&call.closing_prose);
        self.job.work.commits.extend_from_slice(&call.commits);
        self.job.work.summary.clone_from(&self.status.recommendation);
        if call.replied {
            self.notes.clear();
        }
    }

    /// Records the open loop, if there is one, and returns it.
    pub fn end_loop(&mut self, closes: Closes, now: Timestamp, commands: &mut Commands) -> Option<OpenLoop> {
        let open = self.open_loop.take()?;
        let builds = open.purpose == Purpose::Build;
        let job = &self.job;
        let mut completed = LoopCompleted {
            agent: open.agent.clone(),
            worker: job.worker(),
            task: job.title(),
            key: job.key().to_owned(),
            issue_number: job.issue_number(),
            purpose: open.purpose,
            files_changed: open.files.len(),
            cost_usd: open.cost_usd,
            duration_ms: now.duration_since(open.started).as_millis().max(0) as u64,
            has_errors: open.error.is_some(),
            progress: builds.then_some(open.novel || closes == Closes::Task),
            verified: open.verified,
            ..LoopCompleted::default()
        };
        if !open.purpose.is_review() {
            completed.exit_signal = self.status.exit_signal;
            completed.recommendation.clone_from(&self.status.recommendation);
        }
        if job.site == Some(Site::Checkout) || self.published {
            completed.commits.clone_from(&open.commits);
        }
        commands.emit_in(job.work.loop_number, completed);
        Some(open)
    }
}

/// Whether a loop's work is on its way to closing a task.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Closes {
    Task,
    Nothing,
}
