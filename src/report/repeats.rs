//! Keeps a run from saying one thing several times.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};

use crate::model::event::Event;

/// A failure is run once more before it is believed, but is news only once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FailedRuns {
    /// By worker, the command that has failed since it last called the agent.
    commands: BTreeMap<u32, String>,
}

impl FailedRuns {
    /// Give it every event, in order.
    pub fn is_repeat(&mut self, event: &Event) -> bool {
        match event {
            Event::Verified(run) if !run.passed => {
                return self.commands.insert(run.worker, run.command.clone()).as_ref() == Some(&run.command);
            }
            Event::Verified(run) => drop(self.commands.remove(&run.worker)),
            Event::CallStarted(call) => drop(self.commands.remove(&call.worker)),
            // Worker 0 is the merge queue, which makes no calls.
            Event::TaskQueued(_) => drop(self.commands.remove(&0)),
            Event::RunStarted(_) => self.commands.clear(),
            _ => {}
        }
        false
    }
}

/// Notices that differ only after their first colon become one.
pub fn merge_notices<'a>(messages: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    const MOST_MERGED: usize = 10;
    let mut by_start = IndexMap::<_, IndexSet<_>>::new();
    for message in messages {
        let (start, rest) = message.split_at(message.find(": ").map_or(message.len(), |colon| colon + 2));
        by_start.entry(start).or_default().insert(rest);
    }
    let mut merged = Vec::new();
    for (start, rests) in by_start {
        for some in Vec::from_iter(rests).chunks(MOST_MERGED) {
            merged.push(format!("{start}{}", some.join("; ")));
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_news_once_for_each_worker_and_call() {
        let mut runs = FailedRuns::default();
        for (kind, details, is_repeat) in [
            ("verification", r#"{"worker":1,"command":"make"}"#, false),
            ("verification", r#"{"worker":2,"command":"make"}"#, false),
            ("verification", r#"{"worker":1,"command":"make"}"#, true),
            ("call_start", r#"{"worker":1}"#, false),
            ("verification", r#"{"worker":1,"command":"make"}"#, false),
            ("verification", r#"{"worker":1,"command":"lint"}"#, false),
        ] {
            assert_eq!(runs.is_repeat(&Event::parse(kind, details)), is_repeat, "{details}");
        }
    }

    #[test]
    fn notices_with_one_start_are_merged_and_nothing_is_lost() {
        let messages = ["Opened: a", "Disk full", "Opened: b: c", "Opened: a", "Disk full"];
        assert_eq!(merge_notices(messages), ["Opened: a; b: c", "Disk full"]);
    }
}
