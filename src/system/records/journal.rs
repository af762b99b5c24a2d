//! Reads the latest run's state from the end of the journal.

use std::path::Path;

use anyhow::Result;

use crate::model::event::Event;
use crate::model::record::Record;
use crate::model::state::RunState;
use crate::system::files::lines::Backwards;

/// A checkpoint is written after this many events.
pub const CHECKPOINT_EVERY: usize = 500;
/// The most lines that the latest state can depend on. Only bash Hank writes more, and it carries nothing over.
pub const LONGEST_STRETCH: usize = CHECKPOINT_EVERY * 4;

/// Folds the events since the last checkpoint or start of a run, however long the journal is.
pub fn latest_state(path: &Path) -> Result<RunState> {
    Ok(latest_state_and_damage(path)?.0)
}

/// With the number of damaged lines that were skipped on the way.
pub fn latest_state_and_damage(path: &Path) -> Result<(RunState, usize)> {
    let (mut records, mut damaged) = (Vec::new(), 0);
    for line in Backwards::open(path)?.take(LONGEST_STRETCH) {
        let Some(record) = Record::parse(&line?.1) else {
            damaged += 1;
            continue;
        };
        let holds_everything = matches!(record.event, Event::RunStarted(_) | Event::Checkpoint(_));
        records.push(record);
        if holds_everything {
            break;
        }
    }
    let mut state = RunState::default();
    records.iter().rev().for_each(|record| state.apply(record));
    Ok((state, damaged))
}
