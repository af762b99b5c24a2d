//! Finds where a `.plan/` disagrees with itself.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;

use crate::model::phases::overview::Status;
use crate::model::phases::{MAX_OVERVIEW_LINES, MAX_SPEC_LINES, Phases};
use crate::model::task::TaskState;
use crate::model::text::{count, listing};
use crate::policy::schedule::{self, ScheduleError};
use crate::system::project::plan_tree::{CHECKLIST, PlanTree, SPEC};

pub struct Problem {
    pub file: PathBuf,
    pub line: usize,
    /// What is wrong, then what to do.
    pub message: String,
}

pub fn problems(tree: &PlanTree, plan: &Phases) -> Result<Vec<Problem>> {
    let in_overview = |(line, message)| Problem {
        file: tree.overview_file(),
        line,
        message,
    };
    let mut problems: Vec<_> = overview_problems(tree, plan).into_iter().map(in_overview).collect();
    for (phase, listed) in plan.overview.phases.iter().enumerate() {
        let spec = tree.phase_text(&listed.id, SPEC)?;
        let messages = missing_files(tree, plan, phase, spec.is_some())
            .into_iter()
            .chain(disagreements(plan, phase));
        problems.extend(messages.map(|message| in_overview((listed.line, message))));
        if let Some(lines) = spec
            .map(|spec| spec.trim_end().lines().count())
            .filter(|&lines| lines > MAX_SPEC_LINES)
        {
            let message =
                format!("{lines} lines is over the limit of {MAX_SPEC_LINES}. Shorten it, or split the phase.");
            problems.push(Problem {
                file: tree.phase_file(&listed.id, SPEC)?,
                line: MAX_SPEC_LINES + 1,
                message,
            });
        }
    }
    problems.extend(order_problem(tree, plan));
    Ok(problems)
}

fn overview_problems(tree: &PlanTree, plan: &Phases) -> Vec<(usize, String)> {
    let overview = &plan.overview;
    let mut found = Vec::new();
    let lines = overview.text.trim_end().lines().count();
    if lines > MAX_OVERVIEW_LINES {
        let message = format!("{lines} lines is over the limit of {MAX_OVERVIEW_LINES}. Move details into the specs.");
        found.push((MAX_OVERVIEW_LINES + 1, message));
    }
    let name = overview.current_name();
    let says_finished = ["", "none", "done", "complete", "completed"].contains(&name.to_lowercase().as_str());
    if overview.phases.is_empty() {
        let message =
            "no phase is listed. Add lines such as `- [ ] api: Add the endpoints → pending` under `## Phases`.";
        found.push((overview.current_line(), message.to_owned()));
    } else if overview.current().is_none() && !(says_finished && plan.is_finished()) {
        let ids = listing(overview.phases.iter().map(|phase| &phase.id), 20);
        found.push((
            overview.current_line(),
            format!("current_phase `{name}` is not listed. Set it to one of {ids}."),
        ));
    }
    let mut ids = HashSet::new();
    for phase in overview
        .phases
        .iter()
        .filter(|phase| !ids.insert(phase.id.to_ascii_lowercase()))
    {
        found.push((
            phase.line,
            format!("{} is listed twice. Give each phase its own id.", phase.id),
        ));
    }
    let last_line = overview
        .phases
        .last()
        .map_or(overview.current_line(), |phase| phase.line);
    for orphan in tree
        .folder_names()
        .iter()
        .filter(|name| !ids.contains(&name.to_ascii_lowercase()))
    {
        found.push((
            last_line,
            format!("phases/{orphan} is orphaned: no line lists it. List it here, or delete it."),
        ));
    }
    found
}

fn missing_files(tree: &PlanTree, plan: &Phases, phase: usize, has_spec: bool) -> Vec<String> {
    let id = plan.id(phase);
    match tree.phase_dir(id) {
        None => vec![format!(
            "`{id}` cannot name a folder in phases/. Use letters, digits, `_` and `-`."
        )],
        Some(folder) if !folder.is_dir() => {
            vec![format!(
                "the folder phases/{id} is missing. Create it with {SPEC} and {CHECKLIST}, or remove this line."
            )]
        }
        Some(_) => {
            let files = [(SPEC, has_spec), (CHECKLIST, plan.checklists[phase].text.is_some())].into_iter();
            files
                .filter(|(_, exists)| !exists)
                .map(|(name, _)| format!("phases/{id}/{name} is missing. Write it."))
                .collect()
        }
    }
}

/// Where the phase's tick, status and count disagree with each other or with its checklist.
fn disagreements(plan: &Phases, phase: usize) -> Vec<String> {
    let (id, standing, checklist) = (
        plan.id(phase),
        plan.overview.phases[phase].standing,
        &plan.checklists[phase],
    );
    let (done, all) = checklist.count();
    let mut found = Vec::new();
    if let Some(first) = checklist.unfinished().next().filter(|_| standing.ticked) {
        let (open, line) = (count(all - done, "open item"), first.line);
        found.push(format!(
            "{id} is ticked, but has {open} (phases/{id}/{CHECKLIST}:{line}). Finish that, or untick it."
        ));
    }
    // The current phase stays unticked until it is advanced.
    if !standing.ticked && all > 0 && done == all && plan.overview.current() != Some(phase) {
        found.push(format!(
            "{id} is not ticked, but every item of its checklist is. Tick it, or add what is left."
        ));
    }
    if let Some(status) = standing
        .status
        .filter(|&status| (status == Status::Complete) != standing.ticked)
    {
        let tick = if standing.ticked { "ticked" } else { "not ticked" };
        found.push(format!(
            "{id} is {tick}, but its status is {status}. Change one of them."
        ));
    }
    let with_optional = (done, all + checklist.board.in_state(TaskState::Optional).count());
    let untrue = |count: &(usize, usize)| ![(done, all), with_optional].contains(count) && checklist.text.is_some();
    if let Some((said_done, said_all)) = standing.count.filter(untrue).filter(|_| !standing.forced) {
        found.push(format!(
            "{id} says ({said_done}/{said_all}), which its checklist does not. Write ({done}/{all})."
        ));
    }
    found
}

fn order_problem(tree: &PlanTree, plan: &Phases) -> Option<Problem> {
    let ScheduleError { line, heading, message } = schedule::check(&plan.board(None)).err()?;
    Some(Problem {
        file: tree.phase_file(&heading, CHECKLIST).ok()?,
        line,
        message,
    })
}
