//! Finds and ends what the agent or the verify command left running.
//!
//! The agent's shells each have their own session, so no process group holds them. They do inherit the environment,
//! where `HANK_RUN` proves that a process is ours. So does the run's marker on Linux, and descent from one of ours
//! elsewhere. Nothing else is ever signalled.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process};

use super::ids::pid;
pub use super::mark::{LOOP_VARIABLE, Marked, RUN_VARIABLE};
use super::stop::in_a_hurry;
use super::table::ProcessTable;

/// How long a leftover has to end by itself. An orphaned agent uses it to save its cost.
const GRACE: Duration = Duration::from_secs(3);
/// A process stuck in the kernel cannot be killed, and must not hold the run for ever.
const LONGEST_WAIT: Duration = Duration::from_secs(6);

/// Every process of this user that carries a run's mark.
pub fn marked() -> Vec<Marked> {
    ProcessTable::default().marked()
}

/// Ends the processes of one run, or of one of its loops, and returns how many there were.
pub fn end(table: &ProcessTable, run_id: &str, loop_number: Option<u32>) -> usize {
    let started = Instant::now();
    let mut asked = HashSet::new();
    // Looking again catches whatever they started meanwhile.
    while started.elapsed() < LONGEST_WAIT {
        let mut found = table.of(run_id, loop_number);
        found.retain(|&process| process != std::process::id());
        if found.is_empty() {
            break;
        }
        for process in found {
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
