//! Finds and ends what the agent or the verify command left running.
//!
//! The agent's shells each have their own session, so no process group holds them. They do inherit the environment,
//! where `HANK_RUN` proves that a process is ours. So does the run's marker on Linux, and descent from one of ours
//! elsewhere. Nothing else is ever signalled.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process};

use super::ids::pid;
use super::listing;
pub use super::mark::{LOOP_VARIABLE, Marked, RUN_VARIABLE};
use super::stop::in_a_hurry;
use super::table::ProcessTable;

/// How long a leftover has to end by itself. An orphaned agent uses it to save its cost.
const GRACE: Duration = Duration::from_secs(3);
/// How much later than the others git is signalled. One that is signalled just as it takes a lock leaves that behind.
const GIT_DELAY: Duration = Duration::from_secs(2);
/// A process stuck in the kernel cannot be killed, and must not hold the run for ever.
const LONGEST_WAIT: Duration = Duration::from_secs(8);

/// Every process of this user that carries a run's mark.
pub fn marked() -> Vec<Marked> {
    ProcessTable::default().marked()
}

/// Ends the processes of one run, or of one of its loops, and returns how many there were.
pub fn end(table: &ProcessTable, run_id: &str, loop_number: Option<u32>) -> usize {
    let started = Instant::now();
    let mut seen = HashSet::new();
    let mut asked = HashSet::new();
    // Looking again catches whatever they started meanwhile.
    while started.elapsed() < LONGEST_WAIT {
        let mut found = table.of(run_id, loop_number);
        found.retain(|&process| process != std::process::id());
        if found.is_empty() {
            break;
        }
        for process in found {
            seen.insert(process);
            let Some(pid) = pid(process) else { continue };
            let delay = delay_for(&listing::command_line(process));
            if started.elapsed() >= delay + GRACE || in_a_hurry() {
                let _ = kill_process(pid, Signal::KILL);
            } else if started.elapsed() >= delay && asked.insert(process) {
                tracing::debug!("ending leftover process {process}");
                let _ = kill_process(pid, Signal::TERM);
            }
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    seen.len()
}

/// git's commands soon end by themselves, once their hooks have. Its daemons do not.
fn delay_for(command_line: &str) -> Duration {
    let mut words = command_line.split(' ');
    let is_git = words.next().is_some_and(|program| Path::new(program).ends_with("git"));
    if is_git && !words.next().is_some_and(|command| command.ends_with("daemon")) {
        GIT_DELAY
    } else {
        Duration::ZERO
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_git_commands_that_end_by_themselves_are_waited_for() {
        let cases = [
            ("git commit -m Add a daemon", GIT_DELAY),
            ("/usr/lib/git-core/git maintenance run --auto", GIT_DELAY),
            ("/usr/lib/git-core/git fsmonitor--daemon run", Duration::ZERO),
            ("sh -c git commit", Duration::ZERO),
            ("lazygit", Duration::ZERO),
            ("", Duration::ZERO),
        ];
        for (command_line, delay) in cases {
            assert_eq!(delay_for(command_line), delay, "{command_line}");
        }
    }
}
