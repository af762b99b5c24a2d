//! A second mark on a run's processes, for those that lose their environment: through `env -i`, or by writing their
//! title over it, as Redis, nginx and PostgreSQL do.
//!
//! Linux has not enforced the limit on file locks since 2.4, yet children inherit it and `/proc` shows it. So it is set
//! to a huge number that names the run and the loop. Other systems have the environment alone.

use std::process::Command;

use rustix::process::{Resource, Rlimit, getrlimit, prlimit, test_kill_process};
use xxhash_rust::xxh3::xxh3_64;

use crate::system::process::leftovers::{LOOP_VARIABLE, RUN_VARIABLE};
use crate::system::process::pid;

const LOOP_BITS: u32 = 24;
const RUN_BITS: u32 = 38;

#[derive(Clone, Copy)]
pub struct RlimitMarker(u64);

impl RlimitMarker {
    fn new(run_id: &str, loop_number: u32) -> Self {
        let run = (1 << RUN_BITS) | (xxh3_64(run_id.as_bytes()) >> (u64::BITS - RUN_BITS));
        Self((run << LOOP_BITS) | (u64::from(loop_number) % (1 << LOOP_BITS)))
    }

    /// `None` for a command that is not given a run's variables.
    pub fn for_command(command: &Command) -> Option<Self> {
        let value = |name: &str| command.get_envs().find(|(set, _)| *set == name)?.1?.to_str();
        Some(Self::new(value(RUN_VARIABLE)?, value(LOOP_VARIABLE)?.parse().ok()?))
    }

    /// Best effort, on a child that has just started.
    pub fn apply(self, child: u32) {
        if let Some(child) = pid(child) {
            let limit = Rlimit {
                current: Some(self.0),
                ..getrlimit(Resource::Locks)
            };
            let _ = prlimit(Some(child), Resource::Locks, limit);
        }
    }

    /// Whether a live process that we may signal carries the marker of this run, or of this loop of it.
    pub fn is_on(process: u32, run_id: &str, loop_number: Option<u32>) -> bool {
        let read = |name: &str| std::fs::read(format!("/proc/{process}/{name}")).unwrap_or_default();
        let limits = String::from_utf8_lossy(&read("limits")).into_owned();
        let soft = limits
            .lines()
            .find_map(|line| line.strip_prefix("Max file locks")?.split_whitespace().next());
        let Some(found) = soft.and_then(|number| number.parse::<u64>().ok()) else {
            return false;
        };
        let ignored = if loop_number.is_some() { 0 } else { LOOP_BITS };
        found >> ignored == Self::new(run_id, loop_number.unwrap_or_default()).0 >> ignored
            // A zombie keeps its limits, but has no command line.
            && !read("cmdline").is_empty()
            && pid(process).is_some_and(|process| test_kill_process(process).is_ok())
    }
}
