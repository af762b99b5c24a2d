//! What a run says as it starts and as it ends.

use super::agent_lines;
use super::resources::Resources;
use crate::engine::request::Mission;
use crate::model::event::{RunEnded, RunStarted};
use crate::model::session::Role;
use crate::model::text::{count, dollars, elapsed, listing, one_line, plain};
use crate::report::layout::Facts;
use crate::report::line::Tone;
use crate::report::status::Status;
use crate::system::console::{BOLD, DIM, WARN, paint};

/// What will run, what will verify it, and who pays.
pub fn opening(resources: &Resources, start: &RunStarted) {
    let settings = &resources.context.settings;
    let doing = match resources.context.mission {
        _ if settings.orchestrate => "orchestrating",
        Mission::Build => "building",
        Mission::Plan => "planning",
        Mission::DryRun => "dry run of",
        Mission::Goal(_) => "planning and building",
        Mission::Import(_) => "importing into",
    };
    let branch = Some(&start.branch)
        .filter(|branch| !branch.is_empty())
        .map(|branch| format!(" on {branch}"));
    let title = one_line(
        &format!(
            "hank: {doing} {}{}",
            resources.context.project.title(settings),
            branch.unwrap_or_default()
        ),
        200,
    );
    let verify = match (resources.context.verify_command(), &settings.verify_command) {
        _ if !resources.context.mission.builds() || settings.orchestrate => String::new(),
        (Some(command), Some(_)) => command,
        (Some(command), None) => format!("{command} (detected)"),
        (None, Some(_)) => "turned off".to_owned(),
        (None, None) => "no tests found yet; set VERIFY_COMMAND to name a command".to_owned(),
    };
    let tasks = match start.source.as_str() {
        _ if settings.orchestrate => ".hank/.repos.json".to_owned(),
        "github" => format!(
            "GitHub issues{}",
            if resources.context.switches.pull_requests {
                ", as pull requests"
            } else {
                ""
            }
        ),
        _ => start.plan.clone(),
    };
    let agent = [
        Some(agent_lines::who(settings, Role::Main)),
        (settings.workers > 1).then(|| count(settings.workers, "worker")),
        resources.context.settings.sandbox.then(|| "sandboxed".to_owned()),
        resources.context.switches.review.then(|| "with a review".to_owned()),
    ];
    let limits = [
        start.budget_usd.map(dollars),
        settings.max_loops.map(|loops| count(loops, "loop")),
        settings.max_time.map(|time| elapsed(time.as_millis() as u64)),
        (settings.calls_per_hour > 0).then(|| format!("{} an hour", count(settings.calls_per_hour, "call"))),
    ];
    let rows = [
        ("Tasks", tasks),
        ("Verify", verify),
        ("Agent", commas(agent)),
        ("Paid by", agent_lines::paid_by(settings, &resources.agents)),
        ("Fallback", agent_lines::fallback(settings, &resources.agents)),
        ("Limits", commas(limits)),
    ];
    if resources.display.label().is_empty() {
        resources
            .display
            .say(format!("{}\n{}", paint(BOLD, title), table(rows)));
    }
}

/// Why it stopped, what came of the tasks, how the checkout stands, the cost, and what to do next.
pub fn closing(resources: &Resources, status: &Status, end: &RunEnded) {
    let display = &resources.display;
    let ending = &end.ending;
    let result = ending.exit_reason.status();
    let mut verdict = format!("{result} ({})", ending.exit_reason);
    if !display.label().is_empty() {
        verdict = format!("{}: {verdict}", display.label());
    }
    // The last event may have failed to be written, and the ending then says so instead.
    let why = if status.message == ending.message {
        status.why()
    } else {
        ending.message.clone()
    };
    let mut lines = vec![
        String::new(),
        paint(Tone::of(result).style().bold(), verdict),
        plain(&why),
        facts(resources, status, end).to_string(),
    ];
    for notice in display.notices() {
        lines.push(format!("{} {}", paint(WARN.bold(), "!"), one_line(&notice, 4000)));
    }
    lines.push(format!("{} {}", paint(BOLD, "Next:"), plain(ending.next.trim_end())));
    display.clear_live();
    display.say(lines.join("\n"));
}

fn facts(resources: &Resources, status: &Status, end: &RunEnded) -> Facts {
    let mut facts = Facts::default();
    let mut tasks = status.landed_text();
    if let Some(counts) = status.tasks.filter(|counts| counts.open > 0 && !tasks.is_empty()) {
        tasks += &format!(", {} open", counts.open);
    }
    facts.add("Tasks", tasks);
    status.add_task_facts(&mut facts);
    let is_set_aside = |title: &String| status.set_aside.iter().any(|task| task.task == *title);
    facts.add(
        "Blocked",
        listing(end.blocked.iter().filter(|title| !is_set_aside(title)), 10),
    );
    facts.add("Optional", listing(&end.optional, 5));
    facts.add("Checkout", status.checkout_text());
    let head_before = resources.context.recorder.state(|state| state.start.head.clone());
    facts.add("Commits", commits_text(status, &head_before, &end.head));
    let mut cost = vec![format!(
        "{} for {} in {}",
        status.cost().in_full(),
        count(status.loop_count, "loop"),
        elapsed(status.duration_ms)
    )];
    cost.extend(status.cost_shares());
    facts.add("Cost", cost.join(", "));
    facts
}

fn commits_text(status: &Status, before: &str, after: &str) -> String {
    match status.commits {
        0 => String::new(),
        commits if before.is_empty() || before == after => commits.to_string(),
        commits => format!("{commits} (git log {before:.8}..{after:.8})"),
    }
}

fn commas<const N: usize>(parts: [Option<String>; N]) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn table<const N: usize>(rows: [(&str, String); N]) -> String {
    let rows = rows.into_iter().filter(|(_, value)| !value.is_empty());
    rows.map(|(name, value)| format!("  {} {}\n", paint(DIM, format!("{name:<8}")), one_line(&value, 700)))
        .collect()
}
