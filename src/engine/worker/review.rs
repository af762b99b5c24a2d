//! What a reviewer is asked, for `--review` or as a second opinion, and what is done with its answer.

use std::io::Read;
use std::path::PathBuf;

use anyhow::Result;
use minijinja::context;

use super::prompt::{INLINE_LIMIT, Prompt, TEMPLATES};
use crate::engine::land::ticks;
use crate::engine::record::{Opinion, TaskRecord};
use crate::engine::services::Services;
use crate::engine::workspace::Workspace;
use crate::model::cost::Purpose;
use crate::model::event::SecondOpinionGiven;
use crate::model::text::one_line;
use crate::policy::retry::Fault;
use crate::policy::scheduler::{CallReport, Job, findings_note};
use crate::system::project::Project;
use crate::system::records::logs;

const FINDINGS_KEPT: usize = 50;

/// Holds the commit after which nothing has passed a review, so that work from a run that ended early is not missed.
pub fn review_base_file(project: &Project) -> PathBuf {
    project.private_dir.join("review-base")
}

pub fn prompt(services: Services, job: &Job, record: &TaskRecord, workspace: &Workspace) -> Result<Prompt> {
    let project = &services.context.project;
    let git = &workspace.git;
    let mut base = record.base.clone();
    if job.purpose == Purpose::Review && job.task.is_none() {
        base = std::fs::read_to_string(review_base_file(project))
            .ok()
            .filter(|base| !base.is_empty());
    }
    let (file, path) = logs::create(project, logs::REVIEW_DIFF, &format!("loop{}", job.work.loop_number))?;
    // The builder's `.gitattributes` must not hide a change by calling its file binary.
    let diff = git.plain_diff().args(["--text", "--patch-with-stat"]);
    let ends = [
        git.tree_or_empty(base.as_deref())?,
        git.tree_or_empty(workspace.now.head.as_deref())?,
    ];
    diff.args([format!("--output={}", path.display())])
        .args(ends)
        .args(["--"])
        .text()?;
    let mut start = Vec::new();
    (&file).take(INLINE_LIMIT as u64).read_to_end(&mut start)?;
    start.retain(|&byte| byte != 0);
    let text = TEMPLATES.get_template(&job.purpose.to_string())?.render(context! {
        plan => services.tasks.plan_name(),
        task => record.brief.clone(),
        messages => record.messages.clone(),
        doubts => record.doubts.iter().map(|doubt| format!("`{}`: {}", doubt.kind, doubt.detail)).collect::<Vec<_>>(),
        earlier_findings => record.earlier_findings.clone(),
        whole_diff => (file.metadata()?.len() > INLINE_LIMIT as u64).then(|| path.display().to_string()),
        diff => String::from_utf8_lossy(&start).into_owned(),
    })?;
    Ok(Prompt { text, told: Vec::new() })
}

pub fn shorten(findings: Vec<String>) -> Vec<String> {
    findings
        .iter()
        .take(FINDINGS_KEPT)
        .map(|finding| one_line(finding, 1000))
        .collect()
}

/// A refusal also undoes the ticks of other tasks.
pub fn second_opinion_given(
    services: Services,
    job: &Job,
    workspace: &mut Workspace,
    report: &CallReport,
    mut record: TaskRecord,
) -> Result<()> {
    let had_its_say = matches!(report.fault, None | Some(Fault::Timeout | Fault::Other)) && report.replied;
    if report.findings.is_none() && !had_its_say {
        return Ok(());
    }
    let given = SecondOpinionGiven {
        task: job.title(),
        key: record.key.clone(),
        findings: report.findings.clone(),
    };
    services.context.recorder.emit_in(job.work.loop_number, given)?;
    if report.findings.as_ref().is_some_and(Vec::is_empty) {
        record.opinion = Opinion::Cleared;
    } else {
        record.opinion = Opinion::Refused;
        record.claimed = false;
        record.failure = report.findings.as_deref().map(findings_note);
        record.earlier_findings = report.findings.clone().unwrap_or_default();
        ticks::undo_others(services, workspace, &mut record)?;
    }
    services.records.save(&record)
}

/// The findings on a whole run become tasks. Those on one issue go back to its agent.
pub fn review_given(
    services: Services,
    job: &Job,
    workspace: &mut Workspace,
    report: &CallReport,
    round: u32,
) -> Result<()> {
    let Some(findings) = &report.findings else {
        return Ok(());
    };
    if job.task.is_some() {
        let mut record = services.records.get(job.key())?;
        record.claimed = findings.is_empty();
        record.failure = (!findings.is_empty()).then(|| findings_note(findings));
        return services.records.save(&record);
    }
    if findings.is_empty() {
        let _ = std::fs::remove_file(review_base_file(&services.context.project));
        return Ok(());
    }
    let heading = format!("Review {round}");
    services
        .tasks
        .edit("chore: add the review's findings to the plan", |source| {
            source.add(&heading, findings)
        })?;
    services.tasks.settle(true)?;
    workspace.mark_outdated();
    Ok(())
}
