//! Ends what a command leaves running when no run is there to do it.

use std::process::Command;

use anyhow::Result;

use super::leftovers::{self, RUN_VARIABLE};
use super::table::ProcessTable;
use super::watchdog::Watchdog;

pub struct Cleaner {
    /// Proves that a process is hank's to end.
    mark: String,
    _watchdog: Watchdog,
}

impl Cleaner {
    pub fn start() -> Result<Self> {
        let mark = uuid::Uuid::new_v4().to_string();
        let _watchdog = Watchdog::without_project(&mark)?;
        Ok(Self { mark, _watchdog })
    }

    /// `run` starts the command and waits for it.
    pub fn clean_up_after<T>(&self, mut command: Command, run: impl FnOnce(Command) -> T) -> T {
        command.env(RUN_VARIABLE, &self.mark);
        let result = run(command);
        leftovers::end(&ProcessTable::default(), &self.mark, None);
        result
    }
}
