//! What every thread of a run shares.

use std::path::Path;
use std::sync::Arc;

use std::time::SystemTime;

use anyhow::Result;
use jiff::Timestamp;
use parking_lot::Mutex;

use super::allowance::Allowance;
use super::display::Display;
use super::{Mission, Switches};
use crate::agent::{Agent, Rules};
use crate::config::Settings;
use crate::model::event::{Paused, Unpaused};
use crate::model::text::clip;
use crate::sources::github::TOKEN_VARIABLES;
use crate::system::detect::{Detected, detect};
use crate::system::files::locate;
use crate::system::git::LOCATION_VARIABLES;
use crate::system::process::child_env::ChildEnv;
use crate::system::process::leftovers::{self, LOOP_VARIABLE, RUN_VARIABLE};
use crate::system::process::stop::Stop;
use crate::system::process::table::ProcessTable;
use crate::system::project::Project;
use crate::system::project::backup::Backup;
use crate::system::project::control::Control;
use crate::system::records::recorder::Recorder;

/// The kernel refuses to start a program with a very long variable.
const TASK_VARIABLE_LIMIT: usize = 4000;

pub struct Run {
    pub id: String,
    pub agent: Box<dyn Agent>,
    pub project: Project,
    pub mission: Mission,
    pub settings: Settings,
    pub switches: Switches,
    pub recorder: Recorder,
    pub display: Display,
    pub stop: Stop,
    /// The project's own, then the hub's.
    pub controls: Vec<Control>,
    pub paused: Mutex<bool>,
    pub deadline: Option<Timestamp>,
    pub allowance: Arc<Allowance>,
    pub backup: Mutex<Backup>,
    pub detected: Mutex<Detected>,
    pub processes: ProcessTable,
    /// The files that may be the plan, from the top of the work tree. They are not project content.
    pub plan_paths: Vec<String>,
    /// What changed in the repositories that this one depends on.
    pub upstream_news: String,
    /// If the last run was killed, the time after which nothing of it was still at work.
    pub last_run_gone_at: Option<SystemTime>,
}

/// Whose a process is.
#[derive(Clone, Copy, Default)]
pub struct Marks<'a> {
    /// 0 for the merge queue.
    pub worker: u32,
    pub loop_number: u32,
    pub task: &'a str,
}

impl Run {
    pub fn verify_command(&self) -> Option<String> {
        let command = self
            .settings
            .verify_command
            .clone()
            .or_else(|| self.detected.lock().verify_command.clone());
        command.filter(|command| !command.trim().is_empty())
    }

    /// Looks again until something is found, so that a project which starts empty gains its verify command. After
    /// that it stays as it is: an agent cannot change it.
    pub fn detect_again(&self, root: &Path) {
        let mut detected = self.detected.lock();
        let lacks_command = self.settings.verify_command.is_none() && detected.verify_command.is_none();
        if lacks_command || self.settings.allowed_tools.is_none() && !detected.has_toolchain {
            *detected = detect(root);
        }
    }

    pub fn rules(&self) -> Rules {
        let plan = self.switches.plan.as_deref().and_then(|plan| locate(plan).ok());
        let verify_command = self.verify_command();
        Rules {
            allowed_tools: self.settings.allowed_tools.clone(),
            extra_tools: self.settings.extra_tools.clone(),
            detected_tools: self.detected.lock().tools.clone(),
            verify_command,
            editable_files: Vec::from_iter(plan.filter(|plan| !plan.starts_with(&self.project.root))),
            in_worktree: self.settings.workers > 1,
        }
    }

    /// Gives a process the project's exports and this run's marks, and keeps hank's secrets from it.
    pub fn child_env(&self, marks: Marks) -> ChildEnv {
        let mut set = self.settings.exports.clone();
        set.extend([
            (RUN_VARIABLE.to_owned(), self.id.clone()),
            (LOOP_VARIABLE.to_owned(), marks.loop_number.to_string()),
            ("HANK_WORKER".to_owned(), marks.worker.to_string()),
            ("HANK_TASK".to_owned(), clip(marks.task, TASK_VARIABLE_LIMIT)),
        ]);
        let names_gh = self.rules().permissions(&self.project.root).names_gh();
        let tokens = TOKEN_VARIABLES.iter().filter(|_| !names_gh);
        let remove = tokens.chain(&LOCATION_VARIABLES).chain(&["NOTIFY_WEBHOOK"]);
        ChildEnv {
            set,
            remove: remove.map(|&name| name.to_owned()).collect(),
        }
    }

    /// Records a pause once nothing is at work, and its end. Returns whether one is asked for.
    pub fn follow_pause(&self, idle: bool) -> Result<bool> {
        let mut paused = self.paused.lock();
        let asked = self.controls.iter().any(Control::pause_requested);
        if asked != *paused && (idle || !asked) {
            *paused = asked;
            if asked {
                self.recorder.emit(Paused {})?
            } else {
                self.recorder.emit(Unpaused {})?
            }
        }
        Ok(asked)
    }

    /// Ends whatever a loop's processes left running, and says how many there were.
    pub fn sweep(&self, marks: Marks) -> usize {
        leftovers::end(&self.processes, &self.id, Some(marks.loop_number))
    }
}
