//! Decides whether the agent may stop with the plan unfinished.

use anyhow::Result;

use super::call::Call;
use super::memory::Memory;
use super::progress::{self, NAMED_ITEMS, Progress};
use crate::model::text::{count, one_line};
use crate::system::project::plan_tree::shown;

const NAMED_PHASES: usize = 100;

/// Why the agent should go on, if it should.
pub fn reason(call: Call) -> Result<Option<String>> {
    // Inside a hank loop the exit gate does this job, and a refusal would push the status block out of the result.
    let in_loop = std::env::var_os("HANK_RUN").is_some_and(|run| !run.is_empty());
    if in_loop || call.input.has_background_work() || !call.overview.blockers().is_empty() {
        return Ok(None);
    }
    let progress = progress::of(&call.tree, &call.overview)?;
    let phases = call.overview.phases.iter().zip(&progress);
    let unfinished: Vec<_> = phases
        .clone()
        .filter(|(line, progress)| !line.standing.ticked || progress.open > 0)
        .collect();
    if unfinished.is_empty() {
        return Ok(None);
    }
    let continuing = call.input.stop_hook_active == Some(true);
    let ticks: usize = phases
        .map(|(line, progress)| usize::from(line.standing.ticked) + progress.done)
        .sum();
    let worth_refusing = |memory: &mut Memory| {
        let ticks_before = memory.ticks_when_blocked.replace(ticks);
        !continuing || ticks_before.is_none_or(|before| ticks > before)
    };
    if !call.remember(worth_refusing).unwrap_or(!continuing) {
        return Ok(None);
    }
    // Each phase names at least one item.
    let each = (NAMED_ITEMS / unfinished.len()).max(1);
    let mut lines: Vec<_> = unfinished
        .iter()
        .take(NAMED_PHASES)
        .map(|(line, progress)| describe(&line.id, progress, each))
        .collect();
    if unfinished.len() > NAMED_PHASES {
        lines.push(format!(
            "- and {}",
            count(unfinished.len() - NAMED_PHASES, "more phase")
        ));
    }
    Ok(Some(format!(
        "The plan in {} is not finished:\n{}\n\nCarry on with the next open item, and tick each one that is done. \
         You may stop if you are waiting for the user, or if what they asked for is unrelated to this plan. \
         If something stands in the way, write it under \"## Blockers\" in {}.",
        shown(&call.tree.dir, &call.cwd),
        lines.join("\n"),
        shown(&call.tree.overview_file(), &call.cwd),
    )))
}

fn describe(id: &str, progress: &Progress, named: usize) -> String {
    let titles: Vec<_> = progress.titles.lines().take(named).collect();
    let state = match progress.open {
        0 if progress.done == 0 => "has no checklist items yet".to_owned(),
        0 => "has every item ticked but is not marked complete; run `hank plan advance`".to_owned(),
        open if open > named => format!("has {}: {}; …", count(open, "open item"), titles.join("; ")),
        open => format!("has {}: {}", count(open, "open item"), titles.join("; ")),
    };
    format!("- {} {state}", one_line(id, 80))
}
