//! Follows a project's cost log. A hub makes no call itself, so there it follows its repositories' too.

use anyhow::Result;

use super::spend::SpendHistory;
use crate::report::logs::costs::{CostReader, Found};
use crate::system::project::{Project, repos};

#[derive(Default)]
pub struct CostLogs {
    projects: Vec<Project>,
    readers: Vec<CostReader>,
    pub history: SpendHistory,
}

impl CostLogs {
    /// Starts again if the projects to follow are not those of before.
    pub fn follow(&mut self, project: &Project) {
        let mut projects = vec![project.clone()];
        projects.extend(repos::found(project).into_iter().map(|(_, repository)| repository));
        if projects != self.projects {
            self.projects = projects;
            self.start_again();
        }
    }

    pub fn damaged_lines(&self) -> usize {
        self.readers.iter().map(CostReader::damaged).sum()
    }

    /// Takes in what is new, and says whether there was anything.
    pub fn read(&mut self) -> Result<bool> {
        let [reader] = &mut self.readers[..] else {
            return self.read_several();
        };
        let mut changed = false;
        reader.read(|found| {
            changed = true;
            match found {
                Found::Restarted => self.history = SpendHistory::default(),
                Found::Call(call) => self.history.add(call),
            }
        })?;
        Ok(changed)
    }

    fn read_several(&mut self) -> Result<bool> {
        let mut calls = Vec::new();
        let mut restarted = false;
        for reader in &mut self.readers {
            reader.read(|found| match found {
                Found::Restarted => restarted = true,
                Found::Call(call) => calls.push(call.clone().into_owned()),
            })?;
        }
        if restarted {
            self.start_again();
            return self.read_several().map(|_| true);
        }
        calls.sort_by_key(|call| call.timestamp);
        for call in &calls {
            self.history.add(call);
        }
        Ok(!calls.is_empty())
    }

    fn start_again(&mut self) {
        self.readers = self.projects.iter().map(CostReader::new).collect();
        self.history = SpendHistory::default();
    }
}
