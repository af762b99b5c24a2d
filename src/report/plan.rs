//! Which plan a report is about.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::model::event::RunStarted;
use crate::model::task::Board;
use crate::sources::read_board;
use crate::system::files;
use crate::system::project::{Project, settings};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlanChoice {
    /// `plan`, `github` or `hplan`.
    pub source: String,
    /// As a run's first event has it. Empty for the usual file.
    pub file: String,
}

impl PlanChoice {
    /// The file given with `--plan`, or else [`Self::of_run`].
    pub fn new(project: &Project, latest: &RunStarted, named: Option<&Path>) -> Result<Self> {
        let Some(named) = named else {
            return Ok(Self::of_run(project, latest));
        };
        let path = files::locate(named)?;
        ensure!(
            path.is_file(),
            "the plan {} does not exist. Check the path.",
            path.display()
        );
        Ok(Self {
            source: "plan".to_owned(),
            file: project.relative(&path).display().to_string(),
        })
    }

    /// What the latest run worked from. Before any run, the settings say.
    pub fn of_run(project: &Project, latest: &RunStarted) -> Self {
        let mut source = latest.source.clone();
        if source.is_empty() {
            let config = settings::load(&project.root, &[]);
            source = config.map_or("plan".to_owned(), |config| config.settings.source.to_string());
        }
        Self {
            source,
            file: latest.plan.clone(),
        }
    }

    /// Only GitHub knows which issues are open, and a report asks no server.
    pub fn is_remote(&self) -> bool {
        self.source == "github"
    }

    pub fn board(&self, project: &Project) -> Result<Board> {
        read_board(project, &self.source, &self.file)
    }
}
