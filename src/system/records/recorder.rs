//! The one way in which a run says that something happened: append, fold, show.

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};

use crate::model::cost::CostRow;
use crate::model::event::{Checkpoint, Event, Notice, Topic, WaitEnded, WaitStarted};
use crate::model::record::Record;
use crate::model::state::RunState;
use crate::system::process::stop::Stop;
use crate::system::project::Project;
use crate::system::records::guarded_log::GuardedLog;
use crate::system::records::journal::{self, CHECKPOINT_EVERY};
use crate::system::records::spare::SpareRoom;

type Show = Box<dyn Fn(&Record, &RunState) + Send>;

/// Shared by every thread of a run. Its holder must also hold the project's lock.
#[derive(Clone)]
pub struct Recorder(Arc<Mutex<Inner>>);

struct Inner {
    journal: GuardedLog,
    costs: GuardedLog,
    spare: SpareRoom,
    state: RunState,
    events: usize,
    show: Show,
}

impl Recorder {
    /// Takes up the latest run's state. Events go to that run until [`Self::begin`] starts another.
    pub fn open(project: &Project, show: impl Fn(&Record, &RunState) + Send + 'static) -> Result<Self> {
        let crashed = project.guard_marker().exists();
        let journal = GuardedLog::open(&project.journal(), project.private_dir.join("audit_log.jsonl"), crashed)?;
        let costs = GuardedLog::open(&project.cost_log(), project.private_dir.join("cost_log.jsonl"), crashed)?;
        let state = journal::latest_state(&project.journal())?;
        Ok(Self(Arc::new(Mutex::new(Inner {
            journal,
            costs,
            spare: SpareRoom::take(project),
            state,
            events: 0,
            show: Box::new(show),
        }))))
    }

    /// Records a run's first event.
    pub fn begin(&self, run_id: &str, event: impl Into<Event>) -> Result<()> {
        self.lock().record(run_id.to_owned(), 0, event.into())
    }

    pub fn emit(&self, event: impl Into<Event>) -> Result<()> {
        self.emit_in(0, event)
    }

    pub fn emit_in(&self, loop_number: u32, event: impl Into<Event>) -> Result<()> {
        let mut inner = self.lock();
        let run_id = inner.state.run_id.clone();
        inner.record(run_id.clone(), loop_number, event.into())?;
        if inner.events.is_multiple_of(CHECKPOINT_EVERY) {
            let state = serde_json::to_value(&inner.state)?;
            inner.record(run_id, 0, Checkpoint { state }.into())?;
        }
        Ok(())
    }

    pub fn notice(&self, topic: Topic, message: impl Into<String>) -> Result<()> {
        self.emit(Notice::new(topic, message))
    }

    /// Sleeps with the reason and a countdown on show. `worker` is 0 for a wait of the run as a whole.
    pub fn wait(&self, worker: u32, reason: &str, until: Timestamp, stop: &Stop) -> Result<()> {
        self.emit(WaitStarted {
            worker,
            reason: reason.to_owned(),
            until: Some(until),
        })?;
        let slept = stop.sleep_until(until);
        self.emit(WaitEnded { worker })?;
        Ok(slept?)
    }

    pub fn log_cost(&self, row: &CostRow) -> Result<()> {
        let inner = &mut *self.lock();
        inner.spare.append(&mut inner.costs, row)
    }

    /// Looks at the state. `read` must not record anything.
    pub fn state<T>(&self, read: impl FnOnce(&RunState) -> T) -> T {
        read(&self.lock().state)
    }

    /// Rises with every event.
    pub fn revision(&self) -> usize {
        self.lock().events
    }

    /// Puts back a log that went missing, and says whether any has had to be since the last call.
    pub fn restore_logs(&self) -> Result<bool> {
        let mut inner = self.lock();
        inner.journal.check()?;
        inner.costs.check()?;
        Ok(std::mem::take(&mut inner.journal.restored) | std::mem::take(&mut inner.costs.restored))
    }

    /// Flushes both logs to disk, which only a power cut makes necessary.
    pub fn flush(&self) -> Result<()> {
        let inner = self.lock();
        let files = [inner.costs.handle()?, inner.journal.handle()?];
        drop(inner);
        Ok(files.iter().try_for_each(fs_err::File::sync_data)?)
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.0.lock()
    }
}

impl Inner {
    /// The event is folded and shown even if it cannot be written, so that a run on a full disk still says how it ended.
    fn record(&mut self, run_id: String, loop_number: u32, event: Event) -> Result<()> {
        let record = Record {
            timestamp: Timestamp::now(),
            run_id,
            loop_number,
            event,
        };
        #[cfg(debug_assertions)]
        super::crash_point::pass();
        let written = self.spare.append(&mut self.journal, &record);
        #[cfg(debug_assertions)]
        super::crash_point::pass();
        self.state.apply(&record);
        self.events += 1;
        (self.show)(&record, &self.state);
        written
    }
}
