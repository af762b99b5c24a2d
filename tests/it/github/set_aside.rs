//! An issue lands or is set aside, as any task does, and one issue's trouble holds up no other.

use super::*;

const MODES: [&[&str]; 3] = [&[], &["--workers", "2"], &["--pr"]];

fn for_issue(number: u32, own: &str, others: &str) -> Step {
    Step::run(format!("case $HANK_TASK in '#{number} '*) {own};; *) {others};; esac"))
}

#[test]
fn an_issue_that_keeps_failing_gets_a_second_try_and_is_then_blocked_while_the_next_is_done() {
    for mode in MODES {
        let (mut scratch, github) = project_with_origin();
        github.file("Two", &["hank"]);
        scratch.set("VERIFY_COMMAND", "test ! -f broken || { echo THE-FAILURE; exit 1; }");
        scratch.set("CB_SAME_ERROR_THRESHOLD", 2);
        let work = for_issue(1, "echo $HANK_LOOP >> broken", SOLVE);
        scratch.script(&[vec![work, bash(&[COMMIT]), finished()]]);
        run(&scratch, mode).exits(3).says("(on hank/");

        let calls = scratch.calls();
        let second_try = calls.iter().find(|call| call.prompt.contains("second try")).unwrap();
        assert!(
            second_try.prompt.contains("THE-FAILURE"),
            "{mode:?}: {}",
            second_try.prompt
        );
        assert_eq!(github.issue(1).labels, ["hank", "hank:blocked"]);
        assert!(only_comment(&github, 1).contains("its work is on hank/"));
        assert!(only_comment(&github, 2).contains("hank finished this"));
        assert!(!scratch.path("broken").exists() && scratch.sh("git status --porcelain").is_empty());
    }
}

#[test]
fn no_issue_is_finished_on_a_failing_suite_that_names_no_tests() {
    for mode in MODES {
        let (scratch, github) = project_with_origin();
        run(&scratch, &[mode, &["--verify", "false", "--max-loops", "2"]].concat()).exits(4);
        assert!(github.closed().is_empty() && github.pull_requests().is_empty());
        assert_eq!(github.issue(1).labels, ["hank"]);
    }
}

#[test]
fn an_issue_that_is_closed_while_it_is_verified_for_landing_does_not_land() {
    let (mut scratch, github) = project();
    github.file("One", &["hank"]);
    // Only the merge queue sees both files.
    let hold =
        "touch \"$HOME/held\"; until rm \"$HOME/go\" 2>/dev/null || [ $((n += 1)) -gt 1200 ]; do sleep 0.05; done";
    scratch.set(
        "VERIFY_COMMAND",
        format!("if [ -f solved.txt ] && [ -f mine ]; then {hold}; fi"),
    );
    scratch.script(&[[vec![held()], solving()].concat()]);
    let mut running = start(&scratch, &["--workers", "2"]);
    meanwhile(&scratch, || {
        _ = scratch.sh("touch mine && git add mine && git commit -qm mine")
    });
    meanwhile(&scratch, || github.edit(1, |issue| issue.closed = true));
    assert_eq!(running.wait(), Some(0), "{}", scratch.read("../started.log"));
    assert!(!scratch.path("solved.txt").exists());
}

#[test]
fn a_slow_push_for_one_issue_does_not_keep_another_from_its_next_loop() {
    let (scratch, github) = project_with_origin();
    github.file("Two", &["hank"]);
    let until = |file: &str| format!("until [ -f ~/{file} ]; do [ $((n += 1)) -lt 900 ] || exit 1; sleep 0.05; done");
    let hook = format!("#!/bin/sh\ntouch ~/pushing; {}\n", until("again"));
    scratch.write(".git/hooks/pre-push", hook);
    scratch.sh("chmod +x .git/hooks/pre-push");
    // The second issue's first loop leaves its work uncommitted, and ends while the first's push is under way.
    let second = format!(
        "if [ -f solved.txt ]; then touch ~/again; {COMMIT}; else {SOLVE}; touch ~/begun; {}; fi",
        until("pushing")
    );
    let first = format!("{}; {SOLVE}; {COMMIT}", until("begun"));
    let turn = |status| vec![for_issue(2, &second, &first), status];
    scratch.script(&[turn(going_on()), turn(going_on()), turn(finished())]);
    run(&scratch, &["--pr", "--workers", "2"])
        .exits(0)
        .never_says("refused");
    assert_eq!(github.pull_requests().len(), 2);
}

#[test]
fn the_next_run_is_told_how_an_issue_failed_unless_another_runner_has_gone_on_with_it() {
    for has_gone_on in [false, true] {
        let (mut scratch, _github) = project_with_origin();
        scratch.set("VERIFY_COMMAND", "test ! -f broken || { echo THE-$((6 * 7)); exit 1; }");
        scratch.set("MAX_LOOPS", 1);
        scratch.script(&[vec![bash(&["echo $HANK_RUN > broken", COMMIT]), finished()]]);
        run(&scratch, &["--pr"]).exits(4);
        if has_gone_on {
            run_other(&scratch).exits(4);
        }
        run(&scratch, &["--pr"]).exits(4);
        assert_eq!(scratch.calls().last().unwrap().prompt.contains("THE-42"), !has_gone_on);
    }
}

#[test]
fn a_run_that_ends_at_a_limit_says_that_an_outcome_is_unsent() {
    let (scratch, github) = project();
    github.file("One", &["hank"]);
    github.file("Two", &["hank"]);
    github.fail("PATCH /issues/1$", 503, usize::MAX);
    run(&scratch, &["--max-loops", "1"])
        .exits(4)
        .says("yet to be told about #1");
    github.hub().faults.clear();
    run(&scratch, &[]).exits(0);
    assert_eq!((github.closed().len(), scratch.calls().len()), (2, 2));
}
