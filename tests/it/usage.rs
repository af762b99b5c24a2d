//! The command line itself.

use crate::support::*;

#[test]
fn wrong_usage_exits_2() {
    let p = Scratch::with_tasks(1);
    for args in [
        &["--no-such-flag"][..],
        &["--json"],
        &["--status", "--audit"],
        &["--status", "--since", "2h"],
    ] {
        p.hank(args).exits(2);
    }
    assert!(p.calls().is_empty());
}

#[test]
fn completions_name_the_flags() {
    Scratch::new()
        .hank(&["completions", "bash"])
        .exits(0)
        .says("--max-loops");
}

#[test]
fn the_status_says_why_a_plan_cannot_be_counted() {
    let p = Scratch::with_tasks(1);
    p.write(PLAN, b"\xff\xfe-\0 \0[\0 \0]\0 \0a\0");
    p.hank(&["--status", "--json"])
        .exits(0)
        .says("IMPLEMENTATION_PLAN.md, line 1: this is not UTF-8");
}
