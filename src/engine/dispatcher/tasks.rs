//! The source's board as this run sees it: with the tasks that it has set aside, and why.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::engine::context::Run;
use crate::engine::lane::title_of;
use crate::engine::prompt::Assignment;
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::{TaskBlocked, TaskSync, Topic};
use crate::model::task::{Board, Counts, Task, TaskState};
use crate::model::text::{count, listing};
use crate::policy::schedule::{self, Order};
use crate::report::line::joined;
use crate::sources::{Closing, Source, Work};
use crate::system::git::Git;

/// How many titles of each kind the run's last event holds.
const TITLES_KEPT: usize = 50;

/// After this long the source is read again, so that an idle worker finds a task that was added meanwhile.
pub const FRESH_FOR: Duration = Duration::from_secs(20);

pub struct Tasks<'a> {
    run: &'a Run,
    pub source: Box<dyn Source>,
    pub board: Board,
    /// The source may have changed since the last sync.
    pub stale: bool,
    synced: Instant,
    set_aside: HashSet<String>,
    /// The key of each task that was set aside, with its title and reason.
    reasons: Vec<(String, String)>,
    /// So that unticking a task and ticking it again is progress only once.
    pub closed: HashSet<String>,
    reported: Option<TaskSync>,
}

impl<'a> Tasks<'a> {
    pub fn new(run: &'a Run, source: Box<dyn Source>) -> Self {
        let (board, set_aside, reasons, closed) = Default::default();
        Self {
            run,
            source,
            board,
            stale: true,
            synced: Instant::now(),
            set_aside,
            reasons,
            closed,
            reported: None,
        }
    }

    /// Returns the board as it was.
    pub fn sync(&mut self) -> Result<Board> {
        let before = std::mem::replace(&mut self.board, self.source.sync()?);
        (self.stale, self.synced) = (false, Instant::now());
        self.report()?;
        Ok(before)
    }

    pub fn sync_if_stale(&mut self) -> Result<()> {
        if self.stale || self.synced.elapsed() >= FRESH_FOR {
            self.sync().map(drop)
        } else {
            Ok(())
        }
    }

    fn report(&mut self) -> Result<()> {
        let tasks = self.counts();
        let sync = TaskSync {
            source: self.run.settings.source.to_string(),
            issue_count: tasks.unwrap_or_default().open,
            tasks,
        };
        if self.reported.as_ref() != Some(&sync) {
            self.run.recorder.emit(sync.clone())?;
        }
        self.reported = Some(sync);
        Ok(())
    }

    fn state_of(&self, task: &Task) -> TaskState {
        let aside = task.state != TaskState::Done && !self.set_aside.is_empty() && self.set_aside.contains(&task.key);
        if aside { TaskState::Blocked } else { task.state }
    }

    fn in_state(&self, state: TaskState) -> impl Iterator<Item = &Task> {
        self.board.tasks.iter().filter(move |task| self.state_of(task) == state)
    }

    pub fn counts(&self) -> Option<Counts> {
        let number = |state| self.in_state(state).count();
        self.board.counted.then(|| Counts {
            open: number(TaskState::Open),
            done: number(TaskState::Done),
            optional: number(TaskState::Optional),
            blocked: number(TaskState::Blocked),
        })
    }

    pub fn ready(&self, order: Order) -> Vec<&Task> {
        schedule::ready(&self.board, order, &self.set_aside)
    }

    pub fn is_open(&self, key: &str) -> bool {
        self.board
            .find(key)
            .is_some_and(|task| self.state_of(task) == TaskState::Open)
    }

    /// Whether anything that is required is not done.
    pub fn any_unfinished(&self) -> bool {
        self.counts().is_some_and(|counts| counts.open + counts.blocked > 0)
    }

    pub fn set_aside(&mut self, task: &Task, reason: &str, loop_number: u32) -> Result<()> {
        if self.set_aside.insert(task.key.clone()) {
            self.reasons.push((task.key.clone(), joined(title_of(task), reason)));
            self.run.recorder.emit_in(
                loop_number,
                TaskBlocked {
                    task: title_of(task),
                    reason: reason.to_owned(),
                    ..Default::default()
                },
            )?;
        }
        self.report()
    }

    /// A note added to its title does not bring back a task that was set aside. `reworded` is by the old keys.
    pub fn follow(&mut self, reworded: &HashMap<String, Task>) {
        let now = |key: String| reworded.get(&key).map_or(key, |task| task.key.clone());
        self.set_aside = self.set_aside.drain().map(now).collect();
        self.reasons = self.reasons.drain(..).map(|(key, reason)| (now(key), reason)).collect();
    }

    /// Sets the task aside and tells the source.
    pub fn block(&mut self, task: &Task, work: &Work, reason: &str, loop_number: u32) -> Result<()> {
        self.set_aside(task, reason, loop_number)?;
        self.source.block(task, work, reason)?;
        if self.source.closing() != Closing::Checkbox {
            // From here on the source says that it is blocked, so that a person can queue it again during the run.
            self.set_aside.remove(&task.key);
            let blocked = self.board.tasks.iter_mut().filter(|listed| listed.key == task.key);
            blocked.for_each(|listed| listed.state = TaskState::Blocked);
            self.stale = true;
        }
        Ok(())
    }

    /// For when no task can start, and none is in hand.
    pub fn blocked_ending(&self) -> Ending {
        let reason = |task: &Task| {
            self.reasons
                .iter()
                .rfind(|(key, _)| *key == task.key)
                .map(|(_, reason)| reason.clone())
        };
        let blocked = self.in_state(TaskState::Blocked).take(10);
        let mut lines: Vec<_> = blocked
            .map(|task| reason(task).unwrap_or_else(|| title_of(task)))
            .collect();
        match self.in_state(TaskState::Open).count() {
            0 => {}
            waiting if lines.is_empty() => {
                let why = schedule::check(&self.board)
                    .err()
                    .map(|error| error.to_string())
                    .unwrap_or_default();
                lines.push(joined(format!("{} cannot start", count(waiting, "task")), &why));
            }
            waiting => lines.push(format!("and {} that must wait for them", count(waiting, "task"))),
        }
        let message = format!("Only blocked tasks are left:\n  {}", lines.join("\n  "));
        let next = match self.source.closing() {
            Closing::Checkbox => "Unblock them, or answer with `hank --say \"…\"`; then run `hank`.",
            _ => "Put each right, and take `hank:blocked` off those that have it; then run `hank`.",
        };
        Ending::new(ExitReason::Blocked, message, next)
    }

    /// The first titles of the open, optional and blocked tasks.
    pub fn left(&self) -> (Vec<String>, Vec<String>, Vec<String>) {
        let titles = |state| self.in_state(state).take(TITLES_KEPT).map(title_of).collect();
        (
            titles(TaskState::Open),
            titles(TaskState::Optional),
            titles(TaskState::Blocked),
        )
    }

    pub fn assignment(&mut self, task: Option<&Task>) -> Result<Assignment> {
        let plan = self
            .source
            .files()
            .first()
            .map(|file| self.run.project.relative(file).display().to_string());
        Ok(Assignment {
            brief: self.source.brief(task)?,
            plan: plan.unwrap_or_default(),
            open_tasks: self.counts().map(|counts| counts.open),
            closed_by_hank: self.source.closing() != Closing::Checkbox,
        })
    }

    /// Commits files that the source has edited, and nothing else. Returns whether there were any.
    pub fn commit(&mut self, files: &[PathBuf], message: &str) -> Result<bool> {
        let git = Git::new(&self.run.project.root);
        let inside: Vec<_> = files
            .iter()
            .filter(|file| file.starts_with(&self.run.project.work_tree))
            .collect();
        if inside.is_empty() {
            self.stale |= !files.is_empty();
            return Ok(false);
        }
        self.stale = true;
        // A plan that the user keeps out of git stays out.
        let list = |kind| {
            let options = ["ls-files", "-z", "--exclude-standard", kind, "--"].map(PathBuf::from);
            git.names(options.iter().chain(inside.iter().copied()))
        };
        let mut tracked = list("--cached")?;
        // A plan that is a folder can gain files, which belong with the tracked ones that refer to them.
        if !tracked.is_empty() && tracked.len() < inside.len() && self.source.files().iter().all(|plan| plan.is_dir()) {
            let new = list("--others")?;
            git.names(
                ["add", "--intent-to-add", "--"]
                    .into_iter()
                    .chain(new.iter().map(String::as_str)),
            )?;
            tracked.extend(new);
        }
        let commit = ["commit", "--quiet", "--only", "-m", message, "--"]
            .into_iter()
            .chain(tracked.iter().map(String::as_str));
        if !tracked.is_empty()
            && let Err(error) = git.names(commit)
        {
            let message = format!("{} was updated but not committed: {error:#}", listing(&tracked, 3));
            self.run.recorder.notice(Topic::Warning, message)?;
        }
        Ok(true)
    }
}
