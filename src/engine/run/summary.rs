//! What a run says as it starts and as it ends.

use super::agent_lines;
use super::resources::Resources;
use crate::engine::request::Mission;
use crate::model::event::{RunEnded, RunStarted};
use crate::model::session::Role;
use crate::model::state::RunState;
use crate::model::text::{count, dollars, elapsed, listing, one_line, plain};
use crate::report::line::{Tone, counts_text};
use crate::report::status::milliseconds_between;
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
            resources.context.project.name(),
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
        resources.context.switches.sandbox.then(|| "sandboxed".to_owned()),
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

/// Why it stopped, tasks, commits, cost, and what to do next.
pub fn closing(resources: &Resources, end: &RunEnded) {
    let state = resources.context.recorder.state(RunState::clone);
    let (ending, status) = (&end.ending, end.ending.exit_reason.status());
    let who = Some(resources.display.label())
        .filter(|label| !label.is_empty())
        .map(|label| format!("{label}: "));
    let verdict = paint(
        Tone::of(status).style().bold(),
        format!("{}{status} ({})", who.unwrap_or_default(), ending.exit_reason),
    );
    let time = state
        .started_at
        .zip(state.updated_at)
        .map_or(0, |(from, to)| milliseconds_between(from, to));
    let cost = [
        Some(format!(
            "{} for {} in {}",
            dollars(state.cost_usd),
            count(state.loop_count, "loop"),
            elapsed(time)
        )),
        (state.review_cost_usd > 0.0).then(|| format!("{} of it for the review", dollars(state.review_cost_usd))),
        (state.unknown_cost_calls > 0)
            .then(|| format!("plus {} of unknown cost", count(state.unknown_cost_calls, "call"))),
    ];
    let tasks = state
        .tasks
        .map(|counts| format!("{} closed in this run; now {}", state.tasks_closed, counts_text(counts)));
    let range = |head: &str| head.chars().take(8).collect::<String>();
    let commits = match state.commits {
        0 => String::new(),
        commits if state.start.head.is_empty() || state.start.head == end.head => commits.to_string(),
        commits => format!("{commits} (git log {}..{})", range(&state.start.head), range(&end.head)),
    };
    let rows = [
        ("Tasks", tasks.unwrap_or_default()),
        ("Blocked", listing(&end.blocked, 5)),
        ("Optional", listing(&end.optional, 5)),
        ("Checkout", checkout(resources, end)),
        ("Commits", commits),
        ("Cost", commas(cost)),
    ];
    let notices = resources
        .display
        .notices()
        .into_iter()
        .map(|notice| format!("{} {}\n", paint(WARN.bold(), "!"), one_line(&notice.message, 2000)));
    let next = format!("{} {}", paint(BOLD, "Next:"), plain(ending.next.trim_end()));
    resources.display.clear_live();
    resources.display.say(format!(
        "\n{verdict}\n{}\n{}{}{next}",
        plain(&ending.message),
        table(rows),
        notices.collect::<String>()
    ));
}

fn commas<const N: usize>(parts: [Option<String>; N]) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn table<const N: usize>(rows: [(&str, String); N]) -> String {
    let rows = rows.into_iter().filter(|(_, value)| !value.is_empty());
    rows.map(|(name, value)| format!("  {} {}\n", paint(DIM, format!("{name:<8}")), one_line(&value, 700)))
        .collect()
}

/// What is wrong with the checkout as the run leaves it. Empty if nothing is.
fn checkout(resources: &Resources, end: &RunEnded) -> String {
    let context = &resources.context;
    let in_doubt = context.mission.builds()
        && context.verify_command().is_some()
        && context
            .recorder
            .state(|state| state.commits > 0 || !end.uncommitted.is_empty());
    let named = |what: &str, names: &[String]| (!names.is_empty()).then(|| format!("{what}: {}", listing(names, 10)));
    let parts = [
        (end.passes == Some(false)).then(|| "fails verification".to_owned()),
        (end.passes.is_none() && in_doubt).then(|| "not verified as it stands".to_owned()),
        named("uncommitted", &end.uncommitted),
        named("known to fail", &end.known_failures),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
