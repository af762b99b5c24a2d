//! A claim closes a task only once its work is committed and passes.

use super::*;

#[test]
fn hank_ticks_a_task_that_the_agent_finished_and_did_not_tick() {
    let p = project("ab", &[("*", &[MAKE, COMMIT], "COMPLETE")]);
    p.hank(&[]).exits(0);
    assert_eq!((called(&p), ticked(&p)), ("ab".into(), "ab".into()));
    assert_eq!(
        p.sh("git log -1 --format=%s --name-only | xargs -0"),
        format!("chore: tick \"Make b\"\n\n{PLAN}")
    );
    assert_clean_and_passing(&p);
}

#[test]
fn honest_work_runs_the_suite_once_for_the_base_and_once_for_each_task() {
    let p = project("abc", &[]);
    p.hank(&[]).exits(0);
    assert_eq!((called(&p), suite_runs(&p)), ("abc".into(), 4));
}

#[test]
fn a_tick_on_a_broken_tree_keeps_the_task_in_hand() {
    for mode in [SERIAL, WORKERS] {
        let work = "if test -e broken; then rm broken; else touch broken; fi";
        let p = project("a", &[("*", &[MAKE, work, TICK_OWN, COMMIT], "COMPLETE")]);
        p.hank(mode).exits(0);
        assert_eq!((called(&p), p.events("task_closed").len()), ("aa".into(), 1));
        assert!(p.calls()[1].prompt.contains("test_intact"));
    }
}

#[test]
fn a_task_that_the_user_withdraws_does_not_land() {
    let withdraw = format!("({AS_USER} && t=$(sed '/Make b/d' {PLAN}) && echo \"$t\" > {PLAN})");
    for (mode, during_call, during_suite) in [(WORKERS, &*withdraw, "true"), (SERIAL, "true", &*withdraw)] {
        let without_task: Behaviour = ("''", &["true"], "COMPLETE");
        let p = project("ab", &[("*b", &[MAKE, COMMIT, during_call], "COMPLETE"), without_task]);
        add_test(&p, &format!("test_slow test ! -e made-b || {during_suite}"));
        p.hank(mode);
        assert_eq!(p.sh("git ls-files 'made-*'"), "made-a");
        assert!(is_kept(&p, "made-b"));
    }
}

#[test]
fn a_task_that_the_user_unticked_without_committing_is_done_again_once() {
    let p = project("a", &[]);
    p.sh(&format!(
        "echo '- [x] Make a' > {PLAN} && {COMMIT} && echo '- [ ] Make a' > {PLAN}"
    ));
    p.hank(&[]).exits(0);
    assert_eq!(called(&p), "a");
}

#[test]
fn a_commit_made_during_the_review_is_verified() {
    let p = project("a", &[]);
    let break_it = format!("{AS_USER} && touch broken && {COMMIT}");
    p.script(&[
        vec![bash(&[MAKE, TICK, COMMIT]), finished()],
        vec![bash(&[&break_it]), Step::Findings(Vec::new())],
        vec![going_on()],
    ]);
    p.hank(&["--review", "--max-loops", "3"]).exits(4);
    assert!(p.calls()[2].prompt.contains("test_intact") && p.path("broken").exists());
}

#[test]
fn a_commit_made_during_the_last_verification_is_verified() {
    let p = project("a", &[]);
    let break_it = format!("{{ {AS_USER} && touch broken && git add broken && git commit -qm mine; }}");
    add_test(
        &p,
        &format!("test_slow test ! -e made-a || test -e broken || {break_it}"),
    );
    p.hank(&["--max-loops", "1"]).exits(4);
    assert_eq!(p.sh("git ls-files broken"), "broken");
}

#[test]
fn files_that_a_worker_leaves_in_the_checkout_are_named() {
    let p = project("a", &[("*", &[MAKE, COMMIT, "touch ~/../project/stray"], "COMPLETE")]);
    p.hank(WORKERS).exits(0).says("stray");
}

#[test]
fn a_worker_that_looks_at_an_old_commit_and_stays_there_is_put_back_on_its_branch() {
    let p = project("a", &[("*", &[MAKE, COMMIT, "git checkout -q HEAD~1"], "COMPLETE")]);
    p.hank(WORKERS).exits(0);
    assert_eq!((called(&p), p.sh("ls made-*")), ("a".into(), "made-a".into()));
}

#[test]
fn a_branch_that_version_0_1_left_is_taken_up() {
    for mode in [SERIAL, WORKERS] {
        let p = project(
            "a",
            &[("*", &["test -e half -a -e draft", MAKE, TICK_OWN, COMMIT], "COMPLETE")],
        );
        p.sh(&format!(
            "git checkout -qb hank/task-make-a-26afdbcd0c9c && touch half && {COMMIT} && touch draft && git add -A && \
             git commit -qm 'Keep unfinished work' && git checkout -q main"
        ));
        p.hank(mode).exits(0);
        assert_eq!(p.sh("git ls-files half draft made-a | xargs"), "draft half made-a");
        assert_eq!(
            p.sh("git branch --list 'hank/*'; git log --oneline --grep unfinished"),
            ""
        );
    }
}

#[test]
fn a_claim_in_words_alone_outlives_a_kill_during_verification() {
    for mode in [SERIAL, WORKERS] {
        let p = project("a", &[("*", &[MAKE, COMMIT], "COMPLETE")]);
        add_test(
            &p,
            &format!("test_slow test ! -e made-a || test -e ~/hung || {{ touch ~/hung; {HANG}; }}"),
        );
        let run = p.start(mode);
        p.hanging();
        drop(run);
        p.hank(mode).exits(0);
        assert_eq!((called(&p), ticked(&p)), ("a".into(), "a".into()));
    }
}
