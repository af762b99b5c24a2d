//! Keeps a low limit on open files from ending a run.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Enough for the most workers, and below the ceiling that macOS puts on this limit.
const WANTED: u64 = 4096;

/// Raises the soft limit, as far as the hard one allows. The agent and the verify command inherit it.
pub fn raise_limit() {
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.map_or(WANTED, |hard| hard.min(WANTED));
    if limit.current.is_some_and(|soft| soft < wanted) {
        let _ = setrlimit(
            Resource::Nofile,
            Rlimit {
                current: Some(wanted),
                ..limit
            },
        );
    }
}
