//! Opens the plan that a report is about, to edit it.

use anyhow::Result;

use crate::report::plan::PlanChoice;
use crate::sources::Source;
use crate::sources::hplan::Hplan;
use crate::sources::plan_file::PlanFile;
use crate::system::project::Project;

/// The plan must not be remote.
pub fn open(project: &Project, plan: &PlanChoice) -> Result<Box<dyn Source>> {
    if plan.source == "hplan" {
        return Ok(Box::new(Hplan::open(project, true)?));
    }
    let named = Some(project.root.join(&plan.file)).filter(|path| path.is_file());
    Ok(Box::new(PlanFile::open(project, named.as_deref(), true)?))
}
