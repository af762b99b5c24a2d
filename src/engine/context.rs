//! What holds for the whole of a run, and how its child processes are started and ended.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use parking_lot::Mutex;

use super::request::{Mission, Request, Switches};
use crate::agent::Rules;
use crate::config::Settings;
use crate::model::event::Topic;
use crate::model::text::clip;
use crate::policy::scheduler::{Job, Site};
use crate::sources::github::TOKEN_VARIABLES;
use crate::system::detect::{Detected, detect};
use crate::system::files::locate;
use crate::system::git::plan_paths::PlanPaths;
use crate::system::git::{LOCATION_VARIABLES, ignored, locks};
use crate::system::process::child_env::ChildEnv;
use crate::system::process::leftovers::{self, LOOP_VARIABLE, RUN_VARIABLE};
use crate::system::process::stop::Stop;
use crate::system::process::table::ProcessTable;
use crate::system::project::Project;
use crate::system::records::recorder::Recorder;
use crate::system::sandbox::{self, ProjectCommand};

/// The kernel refuses to start a program with a very long variable.
const TASK_VARIABLE_LIMIT: usize = 4000;
/// Processes are ended loop by loop, so each worker needs a number of its own for what it runs before a loop.
const BEFORE_FIRST_LOOP: u32 = 10_000_000;

pub struct Context {
    pub id: String,
    pub project: Project,
    pub mission: Mission,
    pub settings: Settings,
    pub switches: Switches,
    pub recorder: Recorder,
    pub stop: Stop,
    /// The files that may be the plan, from the top of the work tree. They are not project content.
    pub plan_paths: PlanPaths,
    detected: Mutex<Detected>,
    processes: ProcessTable,
}

/// Whose a process is.
#[derive(Clone, Copy, Default)]
pub struct Marks<'a> {
    /// 0 for the merge queue.
    pub worker: u32,
    /// 0 outside a loop.
    pub loop_number: u32,
    pub task: &'a str,
    /// It runs while the loop's agent does, and is ended without it.
    pub is_beside_agent: bool,
}

impl<'a> Marks<'a> {
    pub fn of(job: &'a Job) -> Self {
        Self {
            worker: job.worker(),
            loop_number: job.work.loop_number,
            task: job.task.as_ref().map_or("", |task| &task.title),
            is_beside_agent: false,
        }
    }

    pub fn in_checkout() -> Self {
        Self {
            worker: Site::Checkout.worker(),
            ..Self::default()
        }
    }

    pub fn beside_agent(self) -> Self {
        Self {
            is_beside_agent: true,
            ..self
        }
    }

    fn process_mark(self) -> u32 {
        match self.loop_number {
            _ if self.is_beside_agent => BEFORE_FIRST_LOOP + self.worker,
            0 if self.worker > 0 => BEFORE_FIRST_LOOP + self.worker,
            number => number,
        }
    }
}

impl Context {
    pub fn new(
        id: String,
        project: Project,
        request: Request,
        recorder: Recorder,
        stop: Stop,
        plan_paths: PlanPaths,
    ) -> Self {
        let context = Self {
            id,
            project,
            mission: request.mission,
            settings: request.settings,
            switches: request.switches,
            recorder,
            stop,
            plan_paths,
            detected: Mutex::default(),
            processes: ProcessTable::from_now_on(),
        };
        context.detect_again();
        context
    }

    pub fn verify_command(&self) -> Option<String> {
        let detected = || self.detected.lock().verify_command.clone();
        let command = self.settings.verify_command.clone().or_else(detected);
        command.filter(|command| !command.trim().is_empty())
    }

    /// Until the project has a verify command, work that brings one is tested by it. That settles nothing for the rest.
    pub fn verify_command_for(&self, root: &Path) -> Option<String> {
        match self.verify_command() {
            None if self.settings.verify_command.is_none() => detect(root).verify_command,
            command => command,
        }
    }

    /// Looks at the checkout until something is found, so that a project which starts empty gains its verify command.
    /// After that it stays as it is: an agent cannot change it. Call this only while all the work there is accepted.
    pub fn detect_again(&self) {
        let mut detected = self.detected.lock();
        let lacks_command = self.settings.verify_command.is_none() && detected.verify_command.is_none();
        if lacks_command || self.settings.allowed_tools.is_none() && !detected.has_toolchain {
            *detected = detect(&self.project.root);
        }
    }

    pub fn rules(&self, site: Option<Site>) -> Rules {
        let plan = self.switches.plan.as_deref().and_then(|plan| locate(plan).ok());
        let verify_command = self.verify_command();
        Rules {
            allowed_tools: self.settings.allowed_tools.clone(),
            extra_tools: self.settings.extra_tools.clone(),
            detected_tools: self.detected.lock().tools.clone(),
            verify_command,
            editable_files: Vec::from_iter(plan.filter(|plan| !plan.starts_with(&self.project.root))),
            in_worktree: matches!(site, Some(Site::Worktree(_))),
        }
    }

    /// Gives a process the project's exports and this run's marks, and keeps hank's secrets from it.
    pub fn child_env(&self, marks: Marks) -> ChildEnv {
        let mut set = self.settings.exports.clone();
        set.extend([
            (RUN_VARIABLE.to_owned(), self.id.clone()),
            (LOOP_VARIABLE.to_owned(), marks.process_mark().to_string()),
            ("HANK_WORKER".to_owned(), marks.worker.to_string()),
            ("HANK_TASK".to_owned(), clip(marks.task, TASK_VARIABLE_LIMIT)),
        ]);
        let names_gh = self.rules(None).permissions(&self.project.root).names_gh();
        let tokens = TOKEN_VARIABLES.iter().filter(|_| !names_gh);
        let remove = tokens.chain(&LOCATION_VARIABLES).chain(&["NOTIFY_WEBHOOK"]);
        ChildEnv {
            set,
            remove: remove.map(|&name| name.to_owned()).collect(),
        }
    }

    /// The same for a process at the project's `root`. In a worktree, what led into the checkout leads into that.
    pub fn child_env_in(&self, marks: Marks, root: &Path) -> ChildEnv {
        let mut env = self.child_env(marks);
        ignored::point_at(&mut env, &self.project.work_tree, self.top_of(root));
        env
    }

    /// The top of the work tree in which the project's root is at `root`.
    pub fn top_of<'a>(&self, root: &'a Path) -> &'a Path {
        let depth = self.project.root.iter().count() - self.project.work_tree.iter().count();
        root.ancestors().nth(depth).unwrap_or(root)
    }

    /// Waits for the locks that would fail a commit in the checkout. One that is stale is an error that names it.
    pub fn wait_for_locks(&self) -> Result<()> {
        for lock in locks::held(&self.project) {
            let message = format!("Waiting for git's lock, {}.", lock.display());
            self.recorder.notice(Topic::Info, message)?;
            locks::wait_for(&lock, &self.project.work_tree)?;
        }
        Ok(())
    }

    /// Every command line that runs the project's code starts here, so that `--sandbox` confines it.
    pub fn shell(
        &self,
        line: &str,
        job: sandbox::Job,
        root: &Path,
        marks: Marks,
        output: &File,
    ) -> io::Result<Command> {
        let command = ProjectCommand {
            line,
            job,
            root,
            env: self.child_env_in(marks, root),
            output,
        };
        command.build(&self.project, &self.settings)
    }

    /// Ends whatever the processes with these marks left running.
    pub fn end_leftovers(&self, marks: Marks) {
        leftovers::end(&self.processes, &self.id, Some(marks.process_mark()));
    }

    pub fn end_all_leftovers(&self) {
        leftovers::end(&self.processes, &self.id, None);
    }
}
