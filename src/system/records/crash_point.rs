//! Lets a test kill hank at any point of its journal. Only a debug build has this.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use rustix::process::{Signal, getpid, kill_process};

/// Point 0 is just before the first event is written, point 1 just after it, and so on.
static CHOSEN: LazyLock<Option<u32>> = LazyLock::new(|| std::env::var("HANK_TEST_CRASH_AT").ok()?.parse().ok());
static PASSED: AtomicU32 = AtomicU32::new(0);

pub fn pass() {
    if *CHOSEN == Some(PASSED.fetch_add(1, Ordering::Relaxed)) {
        let _ = kill_process(getpid(), Signal::KILL);
    }
}
