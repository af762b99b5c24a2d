//! Keeps the lineage of this process's commands up to date, where their marks cannot always be read.
//!
//! macOS hides the environment of Apple's own programs, such as `/bin/sh` and `sleep`.

use std::io::Write;
use std::process::ChildStdin;
use std::sync::{Arc, LazyLock, Weak};
use std::time::Instant;

use parking_lot::Mutex;

use super::lineage::{Kin, Lineage};
use super::listing;
use super::mark::{Mark, Marked};
use super::stop::POLL;

/// Set to `lineage`, it makes hank ignore marks and go by lineage alone, so that Linux can test what macOS relies on.
const SEARCH_VARIABLE: &str = "HANK_PROCESS_SEARCH";

static TRACKER: LazyLock<Mutex<Tracker>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Tracker {
    lineage: Lineage,
    looked: Option<Instant>,
    /// Each gets the lineage as a line of JSON whenever it changes.
    watchdogs: Vec<Weak<Mutex<ChildStdin>>>,
}

pub fn marks_are_read() -> bool {
    static READ: LazyLock<bool> =
        LazyLock::new(|| std::env::var_os(SEARCH_VARIABLE).is_none_or(|way| way != "lineage"));
    *READ
}

/// On Linux a process cannot shed its marks, so no time is spent on this.
pub fn is_needed() -> bool {
    !cfg!(target_os = "linux") || !marks_are_read()
}

/// Begins to follow a child that has just been started in a session of its own.
pub fn follow(child: u32, mark: Mark) {
    if is_needed() {
        let mut tracker = TRACKER.lock();
        let alive = tracker.list(Some(child));
        tracker.look(&alive, |lineage| lineage.adopt_founder(child, mark, &alive));
    }
}

pub fn look_if_due() {
    if !is_needed() {
        return;
    }
    let mut tracker = TRACKER.lock();
    if !tracker.lineage.is_empty() && tracker.looked.is_none_or(|looked| looked.elapsed() >= POLL / 2) {
        let alive = tracker.list(None);
        tracker.look(&alive, |_| {});
    }
}

/// The processes of one run, or of one of its loops: those that are marked, and all that descend from ours.
pub fn find(run_id: &str, loop_number: Option<u32>, marked: &[Marked]) -> Vec<u32> {
    let mut tracker = TRACKER.lock();
    let alive = tracker.list(None);
    tracker.look(&alive, |lineage| {
        for process in marked.iter().filter(|process| process.run_id == run_id) {
            lineage.adopt(process.pid, process.mark(), &alive);
        }
    });
    tracker.lineage.of(run_id, loop_number)
}

/// Keeps a watchdog informed until its stdin is dropped.
pub fn report_to(watchdog: &Arc<Mutex<ChildStdin>>) {
    TRACKER.lock().watchdogs.push(Arc::downgrade(watchdog));
}

/// In the watchdog, takes over from the run.
pub fn inherit(report: &str) {
    if let Ok(lineage) = serde_json::from_str(report) {
        TRACKER.lock().lineage = lineage;
    }
}

impl Tracker {
    /// A shell may start a job and end while the list is being read, and then neither is on it. So a session of ours
    /// counts as empty only after a second reading.
    fn list(&self, new_session: Option<u32>) -> Vec<Kin> {
        let alive = listing::kin();
        let is_empty = |session| !alive.iter().any(|process| process.session == session);
        if self.lineage.sessions().chain(new_session).any(is_empty) {
            return listing::kin();
        }
        alive
    }

    fn look(&mut self, alive: &[Kin], adopt: impl FnOnce(&mut Lineage)) {
        let before = self.lineage.clone();
        // Those that have ended go first, since a newcomer may have one of their pids.
        self.lineage.update(alive);
        adopt(&mut self.lineage);
        self.lineage.update(alive);
        self.looked = Some(Instant::now());
        if self.lineage != before
            && let Ok(report) = serde_json::to_string(&self.lineage)
        {
            let tell = |watchdog: Arc<Mutex<ChildStdin>>| writeln!(watchdog.lock(), "{report}").is_ok();
            self.watchdogs.retain(|watchdog| watchdog.upgrade().is_some_and(tell));
        }
    }
}
