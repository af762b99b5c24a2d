//! A task answers only for what it broke.

use super::*;

const FAILS_ONCE: &str = "test_timing test ! -e made-a || test -e ~/flaked || { touch ~/flaked; false; }";
const BREAKS: Behaviour = ("*b", &[MAKE, BREAK, TICK_OWN, COMMIT], "COMPLETE");

#[test]
fn a_flaky_failure_costs_no_call_and_is_named() {
    for mode in [SERIAL, WORKERS] {
        let p = project("a", &[]);
        add_test(&p, FAILS_ONCE);
        p.hank(mode).exits(0);
        assert_eq!((called(&p), p.events("error_detected").len()), ("a".into(), 0));
        p.hank(&["--report"]).says("test_timing");
    }
}

#[test]
fn a_failure_that_the_agent_saw_too_is_not_run_again() {
    let p = project("a", &[]);
    let block = "---HANK_STATUS---\nSTATUS: IN_PROGRESS\nTESTS_STATUS: FAILING\n---END_HANK_STATUS---";
    p.script(&[vec![bash(&[BREAK, COMMIT]), Step::Say(block.into())]]);
    p.hank(&["--max-loops", "1"]).exits(4);
    assert_eq!(suite_runs(&p), 2);
}

#[test]
fn a_dry_run_verifies_nothing_and_a_pass_is_remembered_between_runs() {
    let p = project("ab", &[]);
    p.script(&[vec![going_on()]]);
    p.hank(&["--dry-run"]).exits(0);
    assert_eq!(suite_runs(&p), 0);
    behave(&p, &[]);
    p.hank(&["--max-loops", "1"]).exits(4);
    p.hank(&[]).exits(0);
    assert_eq!(suite_runs(&p), 3);
}

#[test]
fn tests_that_were_written_first_are_passed_one_task_at_a_time() {
    for mode in [SERIAL, WORKERS] {
        let p = project("abc", &[]);
        add_test(
            &p,
            "test_a test -e made-a\ntest_b test -e made-b\ntest_c test -e made-c",
        );
        p.hank(mode).exits(0);
        assert_eq!(called(&p), "abc");
        assert!(p.calls()[0].prompt.contains("already fails"));
    }
}

#[test]
fn on_a_failing_base_a_task_may_break_nothing_more_and_the_end_still_needs_a_pass() {
    let p = project("ab", &[BREAKS]);
    add_test(&p, "test_old false");
    p.hank(&[]).exits(3);
    assert_eq!(ticked(&p), "a");
    assert_clean_and_passing(&p);

    let p = project("a", &[("''", &["true"], "COMPLETE")]);
    add_test(&p, "test_old false");
    p.hank(&[]).exits(3).says("circuit_open");
    assert_eq!(ticked(&p), "a");
}

#[test]
fn on_a_failing_base_without_results_for_each_test_a_task_closes_unverified() {
    let mut p = project("ab", &[]);
    p.set("VERIFY_COMMAND", "test -e made-b").hank(&[]).exits(0);
    let proofs: Vec<_> = p
        .events("task_closed")
        .iter()
        .map(|task| task["proof"].clone())
        .collect();
    assert_eq!(proofs, ["unverified", "tested"]);
}

#[test]
fn known_failures_excuse_only_themselves() {
    for mode in [SERIAL, WORKERS] {
        let p = project("ab", &[BREAKS]);
        add_test(&p, "test_old false");
        let args = [mode, &["--known-failures"]].concat();
        p.hank(&args).exits(3);
        assert_eq!(ticked(&p), "a");
        behave(&p, &[("*", &["rm broken", TICK_OWN, COMMIT], "COMPLETE")]);
        p.hank(&args).exits(0).says("test_old");
    }
}

#[test]
fn known_failures_need_a_test_that_passes() {
    let p = project("a", &[]);
    p.write("tests", "test_old false\n");
    p.hank(&["--known-failures"])
        .exits(1)
        .says("at least one test that passes");
    assert_eq!(called(&p), "");
}

#[test]
fn a_tree_that_the_verify_command_mended_is_tested_afresh() {
    let p = project(
        "a",
        &[(
            "*",
            &["test -e notes || echo untidy > notes", TICK_OWN, COMMIT],
            "COMPLETE",
        )],
    );
    add_test(&p, "test_tidy ! grep -qs untidy notes || { echo neat > notes; false; }");
    p.hank(&[]).exits(0);
    assert_eq!(p.sh("git show main:notes"), "neat");
}

#[test]
fn a_failure_goes_with_the_branch_that_had_it() {
    let p = project("b", &[BREAKS]);
    p.hank(&["--max-loops", "1"]).exits(4);
    p.sh("git for-each-ref --format='%(refname:short)' refs/heads/hank | xargs git branch -qD");
    behave(&p, &[]);
    p.hank(&["--no-continue"]).exits(0);
    assert!(!p.calls()[1].prompt.contains("test_intact"));
}

#[test]
fn work_that_did_not_land_does_not_choose_the_verify_command() {
    let makefile = "printf 'test:\\n\\tfalse\\n' > Makefile";
    let p = project("ab", &[("*a", &[makefile, COMMIT], "IN_PROGRESS")]);
    p.sh(&format!("echo > .hankrc && {COMMIT}"));
    p.hank(WORKERS).exits(3);
    assert_eq!(ticked(&p), "b");
}

#[test]
fn beside_known_failures_the_agent_and_the_user_are_told_what_the_task_broke() {
    let p = project("ab", &[BREAKS]);
    add_test(&p, "test_ancient false");
    p.hank(&["--known-failures", "--max-loops", "3"]).exits(4);
    assert!(p.calls()[2].prompt.contains("test_intact no longer passes"));
    let passed: Vec<_> = p
        .events("verification")
        .iter()
        .map(|run| run["passed"] == true)
        .collect();
    assert_eq!(
        passed[..4],
        [false, false, true, false],
        "the base twice, then each task"
    );
}
