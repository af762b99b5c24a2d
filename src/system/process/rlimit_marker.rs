//! A second mark on a run's processes, for those that lose their environment: through `env -i`, or by writing their
//! title over it, as Redis, nginx and PostgreSQL do.
//!
//! Linux has not enforced the limit on file locks since 2.4, yet children inherit it and `/proc` shows it. So it is set
//! to a huge number that names the run and the loop. Other systems follow the lineage of processes instead.

use rustix::process::{Resource, Rlimit, getrlimit, prlimit, test_kill_process};
use xxhash_rust::xxh3::xxh3_64;

use super::ids::pid;
use super::mark::Mark;

const LOOP_BITS: u32 = 24;
const RUN_BITS: u32 = 38;

fn marker(run_id: &str, loop_number: u32) -> u64 {
    let run = (1 << RUN_BITS) | (xxh3_64(run_id.as_bytes()) >> (u64::BITS - RUN_BITS));
    (run << LOOP_BITS) | (u64::from(loop_number) % (1 << LOOP_BITS))
}

/// Best effort, on a child that has just started.
pub fn apply(child: u32, mark: &Mark) {
    if let Some(child) = pid(child) {
        let limit = Rlimit {
            current: Some(marker(&mark.run_id, mark.loop_number)),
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
    found >> ignored == marker(run_id, loop_number.unwrap_or_default()) >> ignored
            // A zombie keeps its limits, but has no command line.
            && !read("cmdline").is_empty()
            && pid(process).is_some_and(|process| test_kill_process(process).is_ok())
}
