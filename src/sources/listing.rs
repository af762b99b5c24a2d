//! Reads a source's tasks outside a run.

use anyhow::Result;

use super::plan_file::PlanFile;
use super::{hplan, moved};
use crate::model::task::Board;
use crate::system::project::Project;
use crate::system::project::plan_tree::PlanTree;

/// The tasks as they stand, for a report. `source` and `plan` are those of the latest run, or empty. Writes nothing
/// and asks no server.
pub fn read_board(project: &Project, source: &str, plan: &str) -> Result<Board> {
    let mut path = project.root.join(plan);
    if !plan.is_empty() {
        path = moved::lately(project, &path).unwrap_or(path);
    }
    if source == "hplan" {
        let tree = if plan.is_empty() {
            PlanTree::at(&project.root)
        } else {
            PlanTree { dir: path }
        };
        return hplan::read_board(&tree);
    }
    let named = Some(path).filter(|path| path.is_file());
    Ok(PlanFile::open(project, named.as_deref(), true)?.into_board())
}
