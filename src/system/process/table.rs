//! Finds the processes that belong to a run.

use super::listing::Listing;
use super::mark::Marked;
use super::tracker;

#[derive(Default)]
pub struct ProcessTable(Listing);

impl ProcessTable {
    /// A table that need not look at what is running already, since that is older than the run.
    pub fn from_now_on() -> Self {
        Self(Listing::from_now_on())
    }

    pub fn marked(&self) -> Vec<Marked> {
        if !tracker::marks_are_read() {
            return Vec::new();
        }
        self.0.marked()
    }

    /// The processes of one run, or of one of its loops.
    pub fn of(&self, run_id: &str, loop_number: Option<u32>) -> Vec<u32> {
        if tracker::is_needed() {
            return tracker::find(run_id, loop_number, &self.marked());
        }
        self.0.of(run_id, loop_number)
    }
}
