//! Progress, the circuit breaker, retries and permission denials.

use crate::support::*;

#[test]
fn busy_work_that_changes_nothing_new_opens_the_breaker() {
    let cases = [
        ("true", 3),
        ("git commit -q --allow-empty -m empty", 3),
        (
            "echo \"Note $HANK_LOOP\" >> .hank/IMPLEMENTATION_PLAN.md && git commit -qam note",
            3,
        ),
        ("git add -A; git commit -qm everything", 3),
        ("if test -f flag; then rm flag; else touch flag; fi", 4),
    ];
    for (command, calls) in cases {
        let p = Scratch::with_tasks(1);
        p.sh("echo old edit >> README.md");
        p.script(&[vec![Step::run(command), going_on()]]);
        p.hank(&["--verify", "echo $$ > coverage.txt"])
            .exits(3)
            .says("circuit_open")
            .says("half-open");
        assert_eq!(p.calls().len(), calls, "{command}");
    }
}

#[test]
fn work_inside_a_submodule_is_progress() {
    let p = Scratch::with_tasks(1);
    p.sh("git init -q ../lib && git -C ../lib commit -q --allow-empty -m start");
    p.sh("git -c protocol.file.allow=always submodule add -q ../lib lib && git commit -qm lib");
    p.sh("git config --global status.showUntrackedFiles no");
    p.script(&[vec![Step::run("echo $HANK_LOOP > lib/file"), going_on()]]);
    p.hank(&["--max-loops", "5"]).exits(4).never_says("half-open");
}

#[test]
fn an_open_breaker_costs_nothing_until_a_change_earns_one_trial() {
    let p = Scratch::with_tasks(1);
    p.script(&[vec![going_on()]]);
    p.hank(&[]).exits(3);
    p.hank(&[]).exits(3).says("--reset-circuit");
    assert_eq!(p.calls().len(), 3);
    p.sh("git commit -q --allow-empty -m hint");
    p.hank(&[]).exits(3).says("trial");
    assert_eq!((p.calls().len(), p.calls()[3].resumed), (4, false));
    p.sh("echo 'A hint.' >> .hank/IMPLEMENTATION_PLAN.md");
    p.script(&honest(1));
    p.hank(&[]).exits(0);
    assert_eq!(p.status()["circuit"], "CLOSED");
}

#[test]
fn the_cool_down_earns_a_trial_too() {
    let mut p = Scratch::with_tasks(1);
    p.set("CB_COOLDOWN_MINUTES", 0).script(&[vec![going_on()]]);
    p.hank(&[]).exits(3);
    p.hank(&[]).exits(3);
    assert_eq!(p.calls().len(), 4);
}

#[test]
fn the_same_failure_five_times_opens_the_breaker() {
    let p = Scratch::with_tasks(1);
    p.script(&[vec![bash(&[CHANGE, COMMIT]), going_on()]]);
    p.hank(&[
        "--verify",
        "echo \"FAILED: test_a at a.py:$HANK_LOOP in 0.${HANK_LOOP}s\"; false",
    ])
    .exits(3)
    .says("same error");
    assert_eq!(p.calls().len(), 5);
}

#[test]
fn falling_output_without_progress_gives_a_task_up_early() {
    let p = Scratch::with_tasks(2);
    let tokens = |output| Step::Tokens { context: 1000, output };
    p.script(&[
        vec![tokens(1000), bash(&[CHANGE, TICK, COMMIT]), going_on()],
        vec![tokens(10), going_on()],
    ]);
    p.hank(&[]).exits(3).says("output fell");
    assert_eq!(p.calls().len(), 4, "two loops of its first try, and one of its second");
}

#[test]
fn retries_are_calls_but_not_loops() {
    let mut p = Scratch::with_tasks(1);
    p.set("RETRY_BACKOFF_INITIAL_SEC", 0);
    let fail = |error: &str| vec![Step::Fail(error.into())];
    p.script(&[fail("server_error"), fail("rate_limit"), honest(1).remove(0)]);
    p.hank(&["--max-loops", "1"]).exits(0);
    assert_eq!(p.costs(), [Some(0.0), Some(0.0), Some(0.01)]);
    assert_eq!(p.status()["calls_made_this_hour"], 3);
}

#[test]
fn an_outage_ends_the_run_by_the_same_error_rule_alone() {
    let mut p = Scratch::with_tasks(1);
    p.set("RETRY_BACKOFF_INITIAL_SEC", 0)
        .set("RETRY_MAX_ATTEMPTS", 1)
        .script(&[vec![Step::Fail("server_error".into())]]);
    p.hank(&[]).exits(3).says("same error");
    assert_eq!((p.calls().len(), &p.status()["loop_count"]), (10, &json!(5)));
}

#[test]
fn faults_that_need_a_person_stop_at_the_first_call() {
    for (error, reason) in [
        ("authentication_failed", "authentication"),
        ("billing_error", "billing"),
        ("model_not_found", "agent_error"),
    ] {
        let p = Scratch::with_tasks(1);
        p.script(&[vec![Step::Fail(error.into())]]);
        p.hank(&[]).exits(3).says(&format!("halted ({reason})"));
        assert_eq!(p.calls().len(), 1);
    }
}

#[test]
fn a_cli_that_will_not_start_is_quoted() {
    let mut p = Scratch::with_tasks(1);
    p.set("CLAUDE_CODE_CMD", "sh -c 'echo unknown option >&2; exit 1' claude");
    p.set("RETRY_BACKOFF_INITIAL_SEC", 0).set("RETRY_MAX_ATTEMPTS", 3);
    p.hank(&[]).exits(3).says("agent_error").says("unknown option");
    assert_eq!(p.costs(), [Some(0.0); 4]);
    assert_eq!(p.status()["tasks"]["open"], 1);
}

#[test]
fn a_denial_halts_only_a_loop_without_progress() {
    let mut p = Scratch::with_tasks(2);
    p.set("EXTRA_TOOLS", "WebSearch");
    let denied = || Step::Denied("terraform apply".into());
    p.script(&[
        vec![denied(), bash(&[CHANGE, TICK, COMMIT]), going_on()],
        vec![denied(), going_on()],
    ]);
    p.hank(&[])
        .exits(3)
        .says("permission_denied")
        .says(r#"EXTRA_TOOLS="WebSearch,Bash(terraform *)""#);
    assert_eq!(p.calls().len(), 2);
}

#[test]
fn junk_in_either_stream_is_harmless() {
    let p = Scratch::with_tasks(1);
    let junk = r#"printf '\377\376 junk\n{"type":"new_kind"}\n{"type":"assistant","message":7}\n[1]\n{"type":"resu\n'"#;
    p.script(&[
        vec![Step::Print(junk.into()), bash(&["touch a", TICK, COMMIT]), finished()],
        vec![bash(&["touch b", COMMIT]), finished()],
    ]);
    p.hank(&["--verify", r"printf '\377\033[31m\0'; test -f b"])
        .exits(0)
        .never_says("\x1b");
    assert_eq!(p.costs(), [Some(0.01); 2]);
}
