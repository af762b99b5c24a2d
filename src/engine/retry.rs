//! Opens the tasks that `--retry` names. The plan is the run's to edit for as long as it holds the lock.

use anyhow::Result;
use parking_lot::Mutex;

use super::services::Services;
use super::tasks::Edited;
use crate::model::event::{TaskReopened, Topic};
use crate::model::task::TaskState;
use crate::sources::mark;
use crate::system::process::stop::Stopped;
use crate::system::project::control::{Control, RetryRequest};

/// A request stays on disk until its task is open, so that it outlasts a run which ends first.
#[derive(Default)]
pub struct Retries {
    noticed: Mutex<Vec<RetryRequest>>,
}

impl Retries {
    /// The keys of the tasks that have been named since the last look.
    pub fn notice(&self, control: &Control) -> Vec<String> {
        let mut noticed = self.noticed.lock();
        let mut new = control.retries();
        new.retain(|request| !noticed.contains(request));
        noticed.extend_from_slice(&new);
        new.into_iter().map(|request| request.key).collect()
    }

    /// Call this only while no agent is at work in the checkout.
    pub fn reopen(&self, services: Services) -> Result<Edited> {
        let mut edited = Edited::No;
        let requests = self.noticed.lock().clone();
        for request in requests {
            match reopen(services, &request) {
                Ok(Edited::Yes) => edited = Edited::Yes,
                Ok(Edited::No) => {}
                Err(error) if error.is::<Stopped>() => return Err(error),
                Err(error) => {
                    let message = format!("\"{}\" could not be opened again: {error:#}", request.title);
                    services.context.recorder.notice(Topic::Warning, message)?;
                    // It may have failed halfway.
                    edited = Edited::Yes;
                }
            }
            let mut noticed = self.noticed.lock();
            request.taken_up();
            noticed.retain(|other| *other != request);
        }
        Ok(edited)
    }
}

fn reopen(services: Services, request: &RetryRequest) -> Result<Edited> {
    let RetryRequest { key, title, .. } = request;
    let edited = services.tasks.edit(&mark::reopening_message(title), |source| {
        mark::mark(source, key, title, TaskState::Open)
    })?;
    mark::require_open(services.tasks.source().as_mut(), key)?;
    services.context.recorder.emit(TaskReopened {
        task: title.clone(),
        key: key.clone(),
    })?;
    Ok(edited)
}
