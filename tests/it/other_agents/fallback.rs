//! Another agent carries on while Claude is at its usage limit.

use super::{project, sessions, work};
use crate::support::*;

/// A subscription pays for Claude, whose first call meets a limit that resets in this many seconds.
fn limited(tasks: usize, reset: i64, fallback_turns: &[&str]) -> Scratch {
    let mut p = project(tasks, fallback_turns);
    p.env.remove("ANTHROPIC_API_KEY");
    p.set("CLAUDE_CODE_OAUTH_TOKEN", "dummy")
        .set("AGENT", "claude")
        .set("FALLBACK_AGENT", "acp");
    p.script(&[
        vec![Step::UsageLimit(reset)],
        vec![bash(&[CHANGE, TICK, COMMIT]), finished()],
    ]);
    p
}

#[test]
fn the_fallback_works_until_the_reset_and_the_records_say_who_did_what() {
    // hank allows three seconds after a reset.
    let p = limited(2, 4, &[&work("sleep 8; total 0.5")]);
    p.hank(&["--model", "opus"]).exits(0).says("carries on until the reset");
    let agents = |rows: Vec<Value>| Vec::from_iter(rows.iter().map(|row| row["agent"].clone()));
    assert_eq!(agents(p.rows(".hank/cost_log.jsonl")), ["claude", "acp", "claude"]);
    assert_eq!(agents(p.events("loop_complete")), ["acp", "claude"]);
    assert!(!p.calls()[1].resumed);
    p.hank(&["--report"]).says("acp did loop 1; claude did loop 2");
}

#[test]
fn the_default_budget_holds_for_the_fallback_although_a_subscription_pays_for_claude() {
    let p = limited(4, 9000, &[&work("total 60"), &work("total 120")]);
    p.hank(&[]).exits(4);
    p.assert_reason("budget");
    assert_eq!(sessions(&p).len(), 2);
}

#[test]
fn a_fallback_that_cannot_work_leaves_the_run_as_it_would_be_without_one() {
    let turns = ["fail -32000 'Authentication required'"];
    limited(1, 4, &turns)
        .hank(&[])
        .exits(0)
        .says("makes no more calls in this run: Authentication required");

    let mut p = limited(1, 9000, &turns);
    p.set("ON_USAGE_LIMIT", "exit").hank(&[]).exits(4);
    p.assert_reason("usage_limit");
    assert_eq!(sessions(&p).len(), 1);
}
