//! `--detach`, `--pause`, `--unpause` and `--say`, and stopping a run that is waiting.

use super::*;

/// Three tasks, the first of which waits for [`Scratch::release`].
fn held_project() -> Scratch {
    let (p, mut turns) = (Scratch::with_tasks(3), honest(3));
    turns[0].insert(0, bash(&[AWAIT_RELEASE]));
    p.script(&turns);
    p
}

fn held_run() -> (Scratch, Running) {
    let p = held_project();
    let run = p.start(&[]);
    until("the first call", || p.calls().len() == 1);
    (p, run)
}

fn times_told(p: &Scratch, text: &str) -> Vec<usize> {
    p.calls().iter().map(|call| call.prompt.matches(text).count()).collect()
}

#[test]
fn detach_returns_with_the_run_holding_the_lock() {
    let p = held_project();
    p.hank(&["--detach"]).exits(0);
    p.hank(&["--detach"]).exits(1).says("already running");
    p.release();
    p.await_status("completed");
    assert_eq!(p.calls().len(), 3);
}

#[test]
fn detach_reports_a_run_that_cannot_start() {
    let mut p = Scratch::with_tasks(1);
    p.hank(&["--detach", "--prompt", "missing.md"])
        .exits(1)
        .says("missing.md");
    p.set("CLAUDE_CODE_CMD", "no-such-claude")
        .hank(&["--detach"])
        .exits(1)
        .says("no-such-claude");
}

#[test]
fn a_pause_lets_the_loop_finish_and_holds_the_next() {
    let (p, mut run) = held_run();
    p.hank(&["--pause"]).exits(0);
    p.release();
    p.await_status("paused");
    assert_eq!((p.calls().len(), p.events("loop_complete").len()), (1, 1));
    p.hank(&["--say", "While paused"]).exits(0);
    p.hank(&["--unpause"]).exits(0);
    assert_eq!((run.wait(), times_told(&p, "While paused")), (Some(0), vec![0, 1, 0]));
}

#[test]
fn a_paused_run_can_be_stopped_and_the_pause_ends_with_it() {
    let (p, mut run) = held_run();
    p.hank(&["--pause"]).exits(0);
    p.release();
    p.await_status("paused");
    p.hank(&["--stop"]).exits(0);
    assert_eq!(run.wait(), Some(143));
    assert_eq!(p.start(&[]).wait(), Some(0));
}

#[test]
fn what_is_said_arrives_once_in_order_and_as_typed() {
    let (p, mut run) = held_run();
    let (first, second) = ("--prefer {{ tabs }} $(true)", "and 日本語\non two lines");
    p.hank(&["--say", first]).exits(0);
    p.hank(&["--say", second]).exits(0);
    p.release();
    assert_eq!(
        (run.wait(), times_told(&p, first), times_told(&p, second)),
        (Some(0), vec![0, 1, 0], vec![0, 1, 0])
    );
    assert!(p.calls()[1].prompt.find(first) < p.calls()[1].prompt.find(second));
}

#[test]
fn what_is_said_outlasts_a_call_that_never_reached_the_model() {
    let p = Scratch::with_tasks(1);
    p.script(&[vec![Step::Fail("authentication_failed".into())], honest(1).remove(0)]);
    p.hank(&["--say", "Prefer tabs"]).exits(0);
    p.hank(&[]).exits(3);
    p.hank(&[]).exits(0);
    assert_eq!(times_told(&p, "Prefer tabs"), [1, 1]);
}

#[test]
fn what_is_said_during_a_wait_is_in_the_call_after_it() {
    let p = Scratch::with_tasks(1);
    p.script(&[vec![Step::UsageLimit(4)], honest(1).remove(0)]);
    let mut run = p.start(&[]);
    p.await_status("waiting");
    p.hank(&["--say", "Prefer tabs"]).exits(0);
    assert_eq!((run.wait(), times_told(&p, "Prefer tabs")), (Some(0), vec![0, 1]));
}

#[test]
fn a_long_wait_can_be_paused_and_stopped() {
    for (turn, args) in [
        (vec![Step::UsageLimit(9000)], &[][..]),
        (honest(2).remove(0), &["--calls", "1"]),
    ] {
        let p = Scratch::with_tasks(2);
        p.script(&[turn]);
        let mut run = p.start(args);
        p.await_status("waiting");
        p.hank(&["--pause"]).exits(0);
        p.await_status("paused");
        p.hank(&["--unpause"]).exits(0);
        p.await_status("waiting");
        p.hank(&["--stop", "."]).exits(0);
        assert_eq!((run.wait(), p.calls().len()), (Some(143), 1));
    }
}

#[test]
fn what_the_user_edits_during_a_wait_is_theirs_and_the_work_before_it_still_counts() {
    let p = Scratch::with_tasks(1);
    p.script(&[
        vec![bash(&[CHANGE, TICK, COMMIT]), Step::UsageLimit(2)],
        vec![finished()],
    ]);
    let mut run = p.start(&[]);
    p.await_status("waiting");
    p.hank(&["--pause"]).exits(0);
    p.write("draft.txt", "mine");
    p.hank(&["--unpause"]).exits(0);
    assert_eq!((run.wait(), p.calls().len()), (Some(0), 2));
    assert!(p.calls()[1].prompt.contains("not yours: draft.txt"));
    let done = p.events("loop_complete").remove(0);
    assert_eq!(
        (&done["files_changed"], &done["commits"][0]["subject"]),
        (&json!(1), &json!("work"))
    );
}
