//! A kill just before and just after every event of a night, in which one task lands and one is set aside.

use super::*;

const ADD_OWN: &str = "git add made-* .hank && git commit -qm work";

/// Tries every second point, from `first`, until a run outlives its point.
fn survive_a_kill_at_every_point(mode: &[&str], first: usize) {
    for point in (first..).step_by(2) {
        let finishes: Behaviour = ("*a", &[MAKE, TICK_OWN, ADD_OWN], "COMPLETE");
        let gives_up: Behaviour = ("*b", &[MAKE, "touch draft", ADD_OWN], "BLOCKED");
        let p = project("ab", &[finishes, gives_up]);
        p.sh("echo mine >> README.md");
        let mut doomed = p.command(HANK, mode);
        if Done::of(doomed.env("HANK_TEST_CRASH_AT", point.to_string()), "")
            .code
            .is_some()
        {
            assert!(point > 30, "the night was over by point {point}");
            return;
        }
        // A child that has been forked but not yet executed holds the lock a moment longer.
        until("the run is gone", || p.status()["status"] != "running");
        let last_event = p.rows(".hank/audit_log.jsonl").pop().unwrap_or_default();
        println!("killed at point {point}, after {last_event}");
        let had_finished_a =
            p.events("call_complete").len() == p.events("call_start").len() && called(&p).contains('a');
        p.hank_after_kill(mode).exits(3);
        assert_night_is_whole(&p);
        assert!(
            !had_finished_a || called(&p).matches('a').count() == 1,
            "a finished task was paid for again"
        );
    }
}

fn assert_night_is_whole(p: &Scratch) {
    assert_eq!((ticked(p), p.events("task_closed").len()), ("a".into(), 1));
    assert_eq!(
        p.sh("git status --porcelain; cat README.md"),
        "M README.md\nhello\nmine"
    );
    assert_eq!(p.sh("git log --format= --name-only -- 'made-*' draft"), "made-a");
    assert!(is_kept(p, "made-b") && is_kept(p, "draft"));
    assert_eq!(
        p.sh("git branch --list 'hank/*' | wc -l; git worktree list | wc -l")
            .replace(' ', ""),
        "1\n1"
    );
    assert_eq!(p.costs().len(), p.events("call_start").len());
}

#[test]
fn a_serial_run_survives_a_kill_before_any_event() {
    survive_a_kill_at_every_point(SERIAL, 0);
}

#[test]
fn a_serial_run_survives_a_kill_after_any_event() {
    survive_a_kill_at_every_point(SERIAL, 1);
}

#[test]
fn workers_survive_a_kill_before_any_event() {
    survive_a_kill_at_every_point(WORKERS, 0);
}

#[test]
fn workers_survive_a_kill_after_any_event() {
    survive_a_kill_at_every_point(WORKERS, 1);
}
