//! Which run, and which loop of it, a process belongs to.

use std::process::Command;

use serde::{Deserialize, Serialize};

pub const RUN_VARIABLE: &str = "HANK_RUN";
pub const LOOP_VARIABLE: &str = "HANK_LOOP";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub run_id: String,
    pub loop_number: u32,
}

impl Mark {
    /// `None` for a command that is not given a run's variables.
    pub fn of_command(command: &Command) -> Option<Self> {
        let value = |name: &str| {
            Some(
                command
                    .get_envs()
                    .find(|(set, _)| *set == name)?
                    .1?
                    .to_str()?
                    .to_owned(),
            )
        };
        Self::new(value(RUN_VARIABLE), value(LOOP_VARIABLE))
    }

    /// Each entry is `NAME=value`.
    pub fn of_environment<'a>(environment: impl Iterator<Item = &'a [u8]> + Clone) -> Option<Self> {
        let value = |name: &str| {
            let found = environment
                .clone()
                .find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
            Some(String::from_utf8_lossy(found).into_owned())
        };
        Self::new(value(RUN_VARIABLE), value(LOOP_VARIABLE))
    }

    fn new(run_id: Option<String>, loop_number: Option<String>) -> Option<Self> {
        Some(Self {
            run_id: run_id.filter(|id| !id.is_empty())?,
            loop_number: loop_number.and_then(|number| number.parse().ok()).unwrap_or_default(),
        })
    }

    /// With no loop's number, any loop of the run will do.
    pub fn is_of(&self, run_id: &str, loop_number: Option<u32>) -> bool {
        self.run_id == run_id && loop_number.is_none_or(|number| number == self.loop_number)
    }
}

/// A process that carries a run's mark in its environment.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Marked {
    pub pid: u32,
    pub parent: u32,
    pub run_id: String,
    pub loop_number: u32,
    pub command: String,
}

impl Marked {
    pub fn mark(&self) -> Mark {
        Mark {
            run_id: self.run_id.clone(),
            loop_number: self.loop_number,
        }
    }
}
