//! The page's buttons. Each does what the flag of its name does.

use std::process::{Command, Stdio};

use anyhow::{Result, bail, ensure};
use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::json;

use super::request::{Answer, Chosen, answer_or};
use crate::actions;
use crate::model::text::plain;
use crate::system::process::own_program;
use crate::system::project::Project;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Pause,
    Unpause,
    Stop,
    Say,
    Retry,
    Undo,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Details {
    task: String,
    text: String,
}

pub async fn perform(Chosen(served): Chosen, Path(action): Path<Action>, details: Option<Json<Details>>) -> Answer {
    let Json(Details { task, text }) = details.unwrap_or_default();
    answer_or(StatusCode::CONFLICT, move || {
        let project = &served.project;
        let words = match action {
            Action::Pause => actions::pause(project),
            Action::Unpause => actions::unpause(project),
            Action::Stop => actions::stop(project),
            Action::Say => actions::say(project, &text),
            Action::Retry => actions::retry(project, None, &task, &text),
            Action::Undo => undo(project, &task),
        };
        served.refresh();
        Ok(json!({ "message": words? }))
    })
    .await
}

/// An undo runs the project's tests and holds its lock, so it gets a process of its own, which a stop can end.
fn undo(project: &Project, task: &str) -> Result<String> {
    ensure!(!task.contains('\0'), "no task has such a name.");
    let mut hank = Command::new(own_program()?);
    hank.arg(format!("--undo={task}"))
        .current_dir(&project.root)
        .stdin(Stdio::null());
    let output = hank.output()?;
    let said = plain(String::from_utf8_lossy(&output.stderr).trim());
    if !output.status.success() {
        bail!("{}", said.split_once("error: ").map_or(&*said, |(_, why)| why));
    }
    Ok(said.lines().last().unwrap_or_default().to_owned())
}
