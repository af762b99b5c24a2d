//! `--retry`: opens a task again, with a note that only it gets.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::plan;
use crate::model::event::TaskReopened;
use crate::model::task::TaskState;
use crate::model::text::one_line;
use crate::report::tasks::TaskList;
use crate::report::tasks::row::{Standing, TaskRow};
use crate::sources::mark::{mark, reopening_message, require_open};
use crate::system::git::{Git, exclude};
use crate::system::project::Project;
use crate::system::project::control::Control;
use crate::system::project::lock::{self, RunLock};
use crate::system::records::recorder::Recorder;

/// `plan` is the file given with `--plan`. While a run is going on, only it may change the plan, so it is asked to.
pub fn retry(project: &Project, plan: Option<&Path>, wanted: &str, note: &str) -> Result<String> {
    let tasks = TaskList::load(project, plan)?;
    let task = tasks.find(wanted)?;
    let name = format!("\"{}\"", one_line(&task.title, 100));
    ensure!(
        task.state != Standing::Optional,
        "{name} is optional, so no run takes it. Move it out of its section in the plan, or remove its note."
    );
    let is_running = lock::holder(project).is_some();
    let is_open = matches!(task.state, Standing::Open | Standing::Working) && (task.in_plan || tasks.plan.is_remote());
    let is_under_way = is_open && is_running;
    let is_asked = !is_under_way && (is_running || tasks.plan.is_remote());
    let control = Control::of(project);
    let mut words = Vec::new();
    if is_under_way {
        words.push(format!("{name} is open already."));
    } else if is_asked {
        words.push(format!("{name} will be opened again."));
    } else {
        words.push(format!("{name} is open again."));
        words.extend(reopen(project, &tasks, task).with_context(|| format!("{name} cannot be opened"))?);
    }
    // The note goes first, so that a run which takes the request up at once finds it.
    if !note.trim().is_empty() {
        control.say_to(&handed_out_as(&tasks, task).key, note)?;
        words.push("Its next prompt will carry your note.".to_owned());
    }
    if is_asked {
        control.request_retry(&task.key, &task.title)?;
    }
    if !is_running {
        words.push(format!("Run `{}` to start on it.", tasks.command));
    }
    Ok(words.join(" "))
}

/// Gives a warning if the plan was changed but could not be committed.
fn reopen(project: &Project, tasks: &TaskList, task: &TaskRow) -> Result<Option<String>> {
    let _lock = RunLock::acquire(project)?;
    let mut source = plan::open(project, &tasks.plan)?;
    let edits = mark(&mut *source, &task.key, &task.title, TaskState::Open)?;
    let committed = Git::new(&project.root).commit_edits(&edits, &reopening_message(&task.title));
    require_open(&mut *source, &task.key)?;
    exclude::ignore_records(project)?;
    Recorder::open(project, |_, _| {})?.emit(TaskReopened {
        task: task.title.clone(),
        key: task.key.clone(),
    })?;
    Ok(committed
        .err()
        .map(|error| format!("The plan's change is not committed: {error:#}")))
}

/// A part of an open task is handed out with its whole.
fn handed_out_as<'a>(tasks: &'a TaskList, mut task: &'a TaskRow) -> &'a TaskRow {
    while let Some(whole) = tasks.tasks.iter().find(|row| Some(&row.id) == task.parent.as_ref())
        && matches!(whole.state, Standing::Open | Standing::Working | Standing::SetAside)
    {
        task = whole;
    }
    task
}
