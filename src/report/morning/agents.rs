//! Which agent did which loops of a run.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::text::{listing, one_line};

/// Loop numbers by agent. Empty for a run that had only Claude.
#[derive(Debug, Default, Serialize)]
pub struct AgentLoops(BTreeMap<String, Vec<u32>>);

impl AgentLoops {
    pub fn add(&mut self, agent: &str, loop_number: u32) {
        if !agent.is_empty() {
            let loops = self.0.entry(one_line(agent, 40)).or_default();
            loops.insert(loops.partition_point(|&earlier| earlier < loop_number), loop_number);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// "claude did loops 1 to 3, 7; opencode did loops 4 to 6"
    pub fn text(&self) -> String {
        let describe = |(agent, loops): (&String, &Vec<u32>)| {
            let stretches = loops
                .chunk_by(|last, next| last + 1 == *next)
                .map(|stretch| match stretch {
                    [first, .., last] => format!("{first} to {last}"),
                    _ => stretch[0].to_string(),
                });
            let noun = if loops.len() == 1 { "loop" } else { "loops" };
            format!("{agent} did {noun} {}", listing(stretches, 20))
        };
        self.0.iter().map(describe).collect::<Vec<_>>().join("; ")
    }
}
