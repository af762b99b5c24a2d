//! What follows from the loops that stand alone: planning, an import and a dry run.

use anyhow::Result;

use crate::engine::console::Display;
use crate::engine::request::Mission;
use crate::engine::services::Services;
use crate::model::cost::Purpose;
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::Topic;
use crate::model::plan::is_stub;
use crate::model::text::{listing, plain};
use crate::policy::retry::Fault;
use crate::policy::scheduler::{CallReport, Job, TRY_AGAIN, allow_hint};
use crate::report::line::counts_text;
use crate::system::files::read_document;

/// How the run ends if the call did its job. `None` if building follows, or the call did not finish.
pub fn ending(services: Services, display: &Display, job: &Job, report: &CallReport) -> Result<Option<Ending>> {
    let context = services.context;
    if !report.files.is_empty() {
        let message = format!(
            "Planning changed code, which it should not: {}",
            listing(&report.files, 10)
        );
        context.recorder.notice(Topic::Warning, message)?;
    }
    if report
        .fault
        .is_some_and(|fault| fault != Fault::BudgetShare || report.status.is_none())
    {
        return Ok(None);
    }
    if job.purpose == Purpose::DryRun {
        display.print(plain(report.closing_prose.trim()));
        return Ok(Some(Ending::new(
            ExitReason::DryRun,
            "The dry run changed nothing.",
            "Run `hank` to do the work.",
        )));
    }
    let board = services.tasks.sync()?.board;
    let name = services.tasks.plan_name();
    let is_written = read_document(&context.project.root.join(&name)).is_ok_and(|text| !is_stub(&text));
    if board.tasks.is_empty() && !(job.purpose == Purpose::Plan && is_written) {
        let next = allow_hint(&report.denials, &context.settings.extra_tools).unwrap_or_default() + TRY_AGAIN;
        return Ok(Some(Ending::new(
            ExitReason::AgentError,
            format!("The agent left no task in {name}."),
            next,
        )));
    }
    if matches!(context.mission, Mission::Goal(_)) {
        return Ok(None);
    }
    let counts = board.counts().map_or("no checkboxes to count".to_owned(), counts_text);
    let message = format!("The plan is in {name}: {counts}.");
    Ok(Some(Ending::new(
        ExitReason::PlanWritten,
        message,
        "Read it, then run `hank` to build it.",
    )))
}
