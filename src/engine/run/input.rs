//! Checks what a run is given, and opens its task source.

use anyhow::{Context as _, Result, bail, ensure};

use crate::config::TaskSource;
use crate::engine::context::Context;
use crate::engine::request::{Mission, Request};
use crate::engine::worker::read_main_prompt;
use crate::policy::schedule;
use crate::sources::github::{Issues, Options};
use crate::sources::hplan::Hplan;
use crate::sources::plan_file::PlanFile;
use crate::sources::{Source, task_files};
use crate::system::files::require_temp_dir;
use crate::system::git::Git;
use crate::system::project::Project;

/// Refuses bad input before anything is changed. Returns the source that is in files: for GitHub, the plan that holds
/// the synced list.
pub fn check(project: &Project, request: &Request) -> Result<Box<dyn Source>> {
    let Request {
        mission,
        settings,
        switches,
    } = request;
    require_temp_dir()?;
    Git::new(&project.root).require_version()?;
    let from_github = settings.source == TaskSource::Github;
    ensure!(
        from_github || !switches.pull_requests && !switches.watch,
        "--pr and --watch go with `--source github`."
    );
    ensure!(
        settings.source != TaskSource::Hplan || switches.plan.is_none(),
        "--plan does not go with `--source hplan`."
    );
    let plans = matches!(mission, Mission::Plan | Mission::Goal(_) | Mission::Import(_));
    for planning in [plans, settings.plan_mode] {
        read_main_prompt(&project.hank_dir(), settings.prompt_file.as_deref(), planning, mission)?;
    }
    let mut source: Box<dyn Source> = match settings.source {
        TaskSource::Hplan => Box::new(Hplan::open(project, plans || settings.plan_mode)?),
        _ => Box::new(PlanFile::open(project, switches.plan.as_deref(), plans || from_github)?),
    };
    // With nothing to go by, the agent would be paid to guess at work that is written down already.
    let names_its_work =
        settings.source != TaskSource::Plan || switches.plan.is_some() || settings.prompt_file.is_some();
    if *mission == Mission::Build
        && !names_its_work
        && let Some(advice) = task_files::advice(project)
    {
        bail!("hank's own plan is empty. {advice}");
    }
    if mission.builds() {
        Git::new(&project.root).require_identity()?;
        if !from_github {
            let name = source
                .files()
                .first()
                .map(|file| project.relative(file).display().to_string());
            schedule::check(&source.sync()?).with_context(|| name.unwrap_or_default())?;
        }
    }
    Ok(source)
}

pub fn source(context: &Context, files: Box<dyn Source>) -> Result<Box<dyn Source>> {
    if context.settings.source != TaskSource::Github || matches!(context.mission, Mission::Import(_)) {
        return Ok(files);
    }
    let options = Options {
        plan: files.files().into_iter().next().unwrap_or_default(),
        read_only: !context.mission.builds(),
        pull_requests: context.switches.pull_requests,
        watch: context.switches.watch,
    };
    Ok(Box::new(Issues::open(
        &context.project,
        &context.settings,
        options,
        context.recorder.clone(),
        context.stop.clone(),
    )?))
}
