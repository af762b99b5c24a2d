//! Decides whether the agent may stop with the plan unfinished.

use anyhow::Result;

use super::Call;
use super::memory::Memory;
use crate::model::phases::Phases;
use crate::model::text::{count, one_line};
use crate::system::project::plan_tree::shown;

/// About how many items are named in all; each phase names at least one.
const NAMED_ITEMS: usize = 40;
const NAMED_PHASES: usize = 100;

/// Why the agent should go on, if it should.
pub fn reason(call: Call) -> Result<Option<String>> {
    // Inside a hank loop the exit gate does this job, and a refusal would push the status block out of the result.
    let in_loop = std::env::var_os("HANK_RUN").is_some_and(|run| !run.is_empty());
    if in_loop || call.input.has_background_work() || !call.overview.blockers().is_empty() {
        return Ok(None);
    }
    let plan = call.tree.phases(call.overview.clone())?;
    let unfinished: Vec<_> = plan.all().filter(|&phase| !plan.is_complete(phase)).collect();
    if unfinished.is_empty() {
        return Ok(None);
    }
    let (continuing, ticks) = (call.input.stop_hook_active == Some(true), plan.ticks());
    let worth_refusing = |memory: &mut Memory| {
        let ticks_before = memory.ticks_when_blocked.replace(ticks);
        !continuing || ticks_before.is_none_or(|before| ticks > before)
    };
    if !call.remember(worth_refusing).unwrap_or(!continuing) {
        return Ok(None);
    }
    let each = (NAMED_ITEMS / unfinished.len()).max(1);
    let mut lines: Vec<_> = unfinished
        .iter()
        .take(NAMED_PHASES)
        .map(|&phase| describe(&plan, phase, each))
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

fn describe(plan: &Phases, phase: usize, named: usize) -> String {
    let checklist = &plan.checklists[phase];
    let (done, all) = checklist.count();
    let titles: Vec<_> = checklist
        .unfinished()
        .take(named)
        .map(|task| one_line(&task.title, 120))
        .collect();
    let state = match all - done {
        0 if all == 0 => "has no checklist items yet".to_owned(),
        0 => "has every item ticked but is not marked complete; run `hank plan advance`".to_owned(),
        open if open > named => format!("has {}: {}; …", count(open, "open item"), titles.join("; ")),
        open => format!("has {}: {}", count(open, "open item"), titles.join("; ")),
    };
    format!("- {} {state}", one_line(plan.id(phase), 80))
}
