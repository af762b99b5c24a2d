//! How each ending leaves the user's checkout.

use rustix::process::Signal;

use super::*;

const FAILS: Behaviour = ("*", &[MAKE, BREAK, TICK_OWN, COMMIT], "COMPLETE");
const MENDS: Behaviour = ("*", &["rm broken", TICK_OWN, COMMIT], "COMPLETE");

#[test]
fn a_limit_moves_failing_work_to_its_branch_and_the_next_run_takes_it_up() {
    for limit in [["--max-loops", "1"], ["--budget", "0.01"]] {
        let p = project("a", &[FAILS]);
        p.hank(&limit).exits(4);
        assert_eq!((ticked(&p), is_kept(&p, "broken")), (String::new(), true));
        assert_eq!(p.status()["tasks"]["open"], 1);
        assert_clean_and_passing(&p);

        behave(&p, &[MENDS]);
        p.hank(&[]).exits(0);
        assert!(p.calls()[1].prompt.contains("test_intact") && p.path("made-a").exists());
    }
}

#[test]
fn the_time_limit_moves_failing_work_that_it_interrupts() {
    let p = project("a", &[("*", &[BREAK, COMMIT, HANG], "COMPLETE")]);
    let mut run = p.start(&["--max-time", "8s"]);
    p.hanging();
    assert_eq!(run.wait(), Some(4));
    assert!(is_kept(&p, "broken"));
    assert_clean_and_passing(&p);
}

#[test]
fn work_that_passes_and_is_merely_unfinished_stays() {
    let p = project("a", &[("*", &[MAKE, COMMIT, "touch draft"], "IN_PROGRESS")]);
    p.hank(&["--max-loops", "1"]).exits(4).says("draft");
    assert_eq!(
        p.sh("git ls-files made-a; git branch --list 'hank/*'; ls draft"),
        "made-a\ndraft"
    );
}

#[test]
fn a_signal_moves_nothing_and_the_next_run_still_knows_the_base() {
    let p = project("a", &[("*", &[BREAK, COMMIT, HANG], "COMPLETE")]);
    let start = p.sh("git rev-parse HEAD");
    let mut run = p.start(&[]);
    p.hanging();
    run.signal(Signal::TERM);
    assert_eq!(run.wait(), Some(143));
    assert!(p.path("broken").exists() && p.read("../started.log").contains("not verified"));

    behave(&p, &[("*", &["true"], "BLOCKED")]);
    p.hank(&[]).exits(3);
    assert_eq!(p.sh("git rev-parse HEAD"), start);
}

#[test]
fn a_denial_loses_one_task_and_is_the_reason_that_the_run_gives() {
    let p = project("ab", &[]);
    p.script(&[
        vec![Step::Denied("terraform apply".into()), going_on()],
        vec![bash(&[MAKE, TICK_OWN, COMMIT]), finished()],
    ]);
    p.hank(&[]).exits(3).says("EXTRA_TOOLS");
    p.assert_reason("permission_denied");
    assert_eq!((called(&p), ticked(&p)), ("ab".into(), "b".into()));
}

#[test]
fn a_blocked_task_turns_off_neither_the_final_repair_nor_the_review() {
    let p = project(
        "ab",
        &[("*a", &["true"], "BLOCKED"), ("''", &["rm broken", COMMIT], "COMPLETE")],
    );
    let break_it = format!("{{ {AS_USER} && touch broken ~/broke && git add broken && git commit -qm mine; }}");
    p.write(
        ".git/hooks/post-merge",
        format!("#!/bin/sh\ntest -e ~/broke || {break_it}\n"),
    );
    p.sh("chmod +x .git/hooks/post-merge");
    p.hank(&["--workers", "2", "--review"]).exits(3);
    p.assert_reason("blocked");
    assert_eq!(p.events("review").len(), 1);
    assert_clean_and_passing(&p);
}

#[test]
fn open_ended_work_that_keeps_failing_opens_the_breaker_and_leaves_the_last_accepted_commit() {
    let p = project("", &[]);
    p.write(PLAN, "Make the program better.\n");
    p.sh(COMMIT);
    p.script(&[
        vec![bash(&["touch good", COMMIT]), going_on()],
        vec![bash(&[BREAK, COMMIT]), going_on()],
    ]);
    p.hank(&[]).exits(3).says("circuit_open");
    assert!(p.path("good").exists() && is_kept(&p, "broken"));
    assert_clean_and_passing(&p);
}

#[test]
fn a_run_that_ends_at_a_limit_still_says_how_to_allow_what_was_denied() {
    let p = project("ab", &[]);
    p.script(&[vec![Step::Denied("terraform apply".into()), going_on()]]);
    p.hank(&["--max-loops", "1"]).exits(4).says("EXTRA_TOOLS");
}
