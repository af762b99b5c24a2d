//! Tells the user about the queue, without saying the same thing at each look.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use crate::model::event::Topic;
use crate::system::process::stop::Stopped;
use crate::system::records::recorder::Recorder;

#[derive(Clone)]
pub struct Notices {
    pub recorder: Recorder,
    subjects: Arc<Mutex<HashSet<String>>>,
}

impl Notices {
    pub fn new(recorder: Recorder) -> Self {
        Self {
            recorder,
            subjects: Arc::default(),
        }
    }

    /// True the first time that it is asked about a subject.
    pub fn is_new(&self, subject: String) -> bool {
        self.subjects.lock().insert(subject)
    }

    pub fn once(&self, topic: Topic, message: String) -> Result<()> {
        if self.is_new(message.clone()) {
            self.recorder.notice(topic, message)?;
        }
        Ok(())
    }

    pub fn warn(&self, issue: u64, message: &str) -> Result<()> {
        self.recorder.notice(Topic::Warning, format!("#{issue}: {message}"))
    }

    /// Warns once of a failure that the run can go on from.
    pub fn warn_of_failure(&self, issue: u64, what: &str, error: &anyhow::Error) -> Result<()> {
        if !error.is::<Stopped>() && self.is_new(format!("{issue} {what}")) {
            self.warn(issue, &format!("{what} ({error:#})."))?;
        }
        Ok(())
    }
}
