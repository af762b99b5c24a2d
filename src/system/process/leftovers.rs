//! Finds and ends what the agent or the verify command left running.
//!
//! The agent's shells each have their own session, so no process group holds them. They do inherit the environment,
//! where `HANK_RUN` proves that a process is ours. On Linux, so does the run's marker. Nothing else is ever signalled.

use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process};

use crate::system::process::table::ProcessTable;
use crate::system::process::{in_a_hurry, pid};

pub const RUN_VARIABLE: &str = "HANK_RUN";
pub const LOOP_VARIABLE: &str = "HANK_LOOP";

/// How long a leftover has to end by itself. An orphaned agent uses it to save its cost.
const GRACE: Duration = Duration::from_secs(3);
/// A process stuck in the kernel cannot be killed, and must not hold the run for ever.
const LONGEST_WAIT: Duration = Duration::from_secs(6);

/// A process that some run of hank started, directly or not.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Marked {
    pub pid: u32,
    pub parent: u32,
    pub run_id: String,
    pub loop_number: u32,
    pub command: String,
}

impl Marked {
    pub fn belongs_to(&self, run_id: &str, loop_number: Option<u32>) -> bool {
        self.run_id == run_id && loop_number.is_none_or(|number| number == self.loop_number)
    }
}

/// Every process of this user that carries a run's mark.
pub fn marked() -> Vec<Marked> {
    ProcessTable::default().marked()
}

/// Ends the processes of one run, or of one of its loops, and returns how many there were.
pub fn end(table: &ProcessTable, run_id: &str, loop_number: Option<u32>) -> usize {
    let ours = || {
        table
            .of(run_id, loop_number)
            .into_iter()
            .filter(|&pid| pid != std::process::id())
    };
    let (started, mut asked) = (Instant::now(), std::collections::HashSet::new());
    // Looking again catches whatever they started meanwhile.
    while let found @ [_, ..] = &ours().collect::<Vec<_>>()[..]
        && started.elapsed() < LONGEST_WAIT
    {
        for &process in found {
            let first_time = asked.insert(process);
            let Some(pid) = pid(process) else { continue };
            if started.elapsed() >= GRACE || in_a_hurry() {
                let _ = kill_process(pid, Signal::KILL);
            } else if first_time {
                tracing::debug!("ending leftover process {process}");
                let _ = kill_process(pid, Signal::TERM);
            }
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    asked.len()
}
