//! Agents that speak the Agent Client Protocol, played by `tests/fixtures/acp/agent.sh`.

mod fallback;
mod faults;
mod permissions;
mod proof;

use crate::support::*;

const AGENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/acp/agent.sh");

/// A project whose other agent plays these turns, which are shell. The last one repeats.
pub fn project(tasks: usize, turns: &[&str]) -> Scratch {
    let mut p = Scratch::with_tasks(tasks);
    for (number, turn) in (1..).zip(turns) {
        p.write(&format!("../acp/turn-{number}"), turn);
        p.write("../acp/turn", turn);
    }
    let command = shlex::try_join(["sh", AGENT, p.base.join("acp").to_str().unwrap()]).unwrap();
    p.set("AGENT", "acp")
        .set("AGENT_COMMAND", command)
        .set("RETRY_BACKOFF_INITIAL_SEC", 0);
    p
}

/// A turn that finishes a task, and then does `rest`.
pub fn work(rest: &str) -> String {
    format!("{{ {CHANGE} && {TICK} && {COMMIT}; }} >&2\nstatus COMPLETE true\n{rest}\nend_turn")
}

/// The session of each call.
pub fn sessions(p: &Scratch) -> Vec<String> {
    let calls = std::fs::read_to_string(p.path("../acp/calls")).unwrap_or_default();
    calls.lines().map(str::to_owned).collect()
}

#[test]
fn a_plan_is_finished_without_claude_and_each_call_has_its_own_cost() {
    let mut p = project(2, &[&work("total 0.25"), &work("total 0.75")]);
    p.set("CLAUDE_CODE_CMD", "no-such-program").hank(&[]).exits(0);
    assert_eq!(p.costs(), [Some(0.25), Some(0.5)]);
    assert_eq!(sessions(&p)[0], sessions(&p)[1]);
}

#[test]
fn a_cost_that_is_absent_zero_or_not_in_dollars_is_unknown() {
    let p = project(3, &[&work(""), &work("total 0"), &work("total 3 credits")]);
    p.hank(&[]).exits(0);
    assert_eq!(p.costs(), [None; 3]);
}

#[test]
fn the_budget_stops_the_next_call() {
    let p = project(3, &[&work("total 0.6"), &work("total 1.2")]);
    p.hank(&["--budget", "1"]).exits(4);
    assert_eq!(sessions(&p).len(), 2);
}

#[test]
fn an_agent_that_turns_out_to_report_no_cost_is_held_by_loops_and_refused_a_budget() {
    let p = project(4, &[&work("")]);
    p.hank(&["--budget", "50"]).exits(4).says("the budget cannot hold it");
    assert_eq!(sessions(&p).len(), 1);
    p.hank(&["--max-loops", "2"])
        .exits(4)
        .says("only the limits on loops and time");
    p.assert_reason("max_loops");
    assert!(p.events("call_complete").iter().all(|call| call["charged_usd"] == 0.0));
}

#[test]
fn a_session_is_never_offered_to_another_agent() {
    let mut p = project(2, &[&work("total 0.5")]);
    p.hank(&["--max-loops", "1"]).exits(4);
    p.set("AGENT", "claude").hank(&["--max-loops", "1"]);
    assert!(!p.calls()[0].resumed && p.events("error_detected").is_empty());
}

#[test]
fn what_cannot_hold_is_refused_before_any_call() {
    let p = project(1, &[&work("")]);
    p.hank(&["--sandbox"]).exits(1).says("cannot confine");
    p.hank(&["--teams"]).exits(1).says("teams are Claude Code's own");
    p.hank(&["--agent", "gemini", "--budget", "5"])
        .exits(1)
        .says("gemini reports no cost");
    assert!(sessions(&p).is_empty());
}

#[test]
fn the_variable_that_agents_set_for_their_commands_names_no_agent() {
    let mut p = Scratch::with_tasks(1);
    p.set("AGENT", "opencdoe").hank(&[]).exits(1).says("opencode");
    p.set("AGENT", "1").hank(&[]).exits(0);
}

#[test]
fn the_doctor_opens_a_session_of_the_agent_or_the_fallback_and_calls_no_model() {
    let mut p = project(1, &[&work("")]);
    p.hank(&["--doctor"]).exits(0).says("acp, at");
    p.hank(&["--doctor", "--model", "nope"])
        .exits(1)
        .says("Name one of its models");
    p.write("../acp/start", "echo 'bad config' >&2; exit 1");
    p.set("AGENT", "claude").set("FALLBACK_AGENT", "acp");
    p.hank(&["--doctor"]).exits(1).says("fallback").says("bad config");
    assert!(sessions(&p).is_empty());
}

#[test]
fn the_first_lines_say_which_limit_holds() {
    let mut p = project(3, &[&work("")]);
    for (agent, holds) in [
        ("opencode", "the budget is checked between calls"),
        ("gemini", "it reports no cost, so no budget holds it"),
        ("acp", "the budget holds between calls if it reports its cost"),
    ] {
        let done = p.set("AGENT", agent).hank(&["--max-loops", "1"]).says(holds);
        assert_eq!(done.all().contains("$100.00"), agent != "gemini");
    }
}

#[test]
fn workers_each_have_a_session_and_their_work_lands() {
    let p = project(3, &[&work("total 0.5").replace(TICK, "true")]);
    p.hank(&["--workers", "3"]).exits(0);
    assert_eq!(p.sh("git ls-files 'work-*'").lines().count(), 3);
    assert_eq!(p.costs(), [Some(0.5); 3]);
}

#[test]
fn a_call_that_the_provider_turned_away_takes_nothing_from_the_budget() {
    let limited = "fail -32603 'Rate limited'";
    let p = project(1, &[limited, limited, &work("total 0.5")]);
    p.hank(&["--budget", "1"]).exits(0);
    assert_eq!(p.costs(), [None, None, Some(0.5)]);
}

/// opencode would hang.
#[test]
fn a_session_is_not_resumed_in_another_folder() {
    let p = project(2, &[&work("total 0.5")]);
    p.hank(&["--max-loops", "1"]).exits(4);
    p.sh("cp -R . ../copy");
    p.hank_in("../copy", &[], "").exits(0);
    assert_ne!(sessions(&p)[0], sessions(&p)[1]);
}
