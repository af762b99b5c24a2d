//! `--retry`, during a run and between runs.

use super::morning::states;
use super::*;

const HOLD: &str = "touch ~/held";

fn prompts_with(p: &Scratch, note: &str) -> String {
    let calls = p.calls();
    let told = calls.iter().filter(|call| call.prompt.contains(note));
    told.filter_map(|call| call.env["HANK_TASK"].chars().last()).collect()
}

#[test]
fn a_run_that_is_going_on_takes_up_a_task_that_landed_was_set_aside_or_is_blocked() {
    let ask = "test -e ~/released || exit 0";
    for mode in [SERIAL, WORKERS] {
        let p = project("abcd", &[]);
        behave(
            &p,
            &[
                ("*a", &[CHANGE, TICK_OWN, COMMIT], "COMPLETE"),
                (
                    "*b",
                    &[ask, MAKE, TICK_OWN, COMMIT],
                    "$(test -e made-b && echo COMPLETE || echo BLOCKED)",
                ),
                ("*d", &[HOLD, AWAIT_RELEASE, MAKE, TICK_OWN, COMMIT], "COMPLETE"),
            ],
        );
        p.write(PLAN, p.read(PLAN).replace("[ ] Make c", "[!] Make c"));
        p.sh(COMMIT);
        let mut run = p.start(mode);
        until("only the last task is in hand", || {
            states(&p) == ["landed", "set_aside", "blocked", "working"] && p.path("../home/held").exists()
        });
        p.hank(&["--pause"]).exits(0);
        for letter in ["a", "b", "c"] {
            let args = [
                "--retry",
                &format!("make {letter}"),
                "--say",
                &format!("note for {letter}"),
            ];
            p.hank(&args).exits(0).says("will be opened again");
        }
        until("the paused run shows all four as open", || {
            let status = p.status();
            status["set_aside"] == json!([]) && status["tasks"]["open"] == 4
        });
        p.write("../home/released", "");
        p.hank(&["--unpause"]).exits(0);
        assert_eq!(run.wait(), Some(0), "{}", p.read("../started.log"));
        assert_eq!(states(&p), ["landed"; 4]);
        assert_eq!((p.calls().len(), p.events("task_reopened").len()), (6, 3));
        for letter in ["a", "b", "c"] {
            assert_eq!(prompts_with(&p, &format!("note for {letter}")), letter);
        }
        assert_clean_and_passing(&p);
    }
}

#[test]
fn a_request_that_a_run_had_no_time_for_waits_for_the_next_that_builds() {
    let p = project("ab", &[]);
    behave(
        &p,
        &[("*b", &[HOLD, AWAIT_RELEASE, MAKE, TICK_OWN, COMMIT], "COMPLETE")],
    );
    let mut run = p.start(&[]);
    until("the second task is in hand", || p.path("../home/held").exists());
    p.hank(&["--retry", "make a", "--say", "In blue"]).exits(0);
    p.hank(&["--stop", "."]).exits(0);
    run.wait();
    assert_eq!(states(&p), ["open", "open"]);

    behave(&p, &[("*", &["true"], "COMPLETE")]);
    p.hank(&["--dry-run"]).exits(0);
    behave(&p, &[("*", &[CHANGE, TICK_OWN, COMMIT], "COMPLETE")]);
    p.hank(&[]).exits(0);
    assert_eq!((prompts_with(&p, "In blue"), ticked(&p)), ("a".into(), "ab".into()));
}

#[test]
fn between_runs_a_retry_gets_past_an_open_breaker_and_only_its_task_gets_the_note() {
    let p = project("ab", &[("*", &["true"], "IN_PROGRESS")]);
    p.hank(&[]).exits(3).says("circuit_open");
    p.hank(&["--status"]).says("--reset-circuit");
    let calls = p.calls().len();
    p.hank(&["--retry", "make b", "--say", "In blue"]).exits(0);
    assert_eq!(p.calls().len(), calls);
    p.hank(&["--status"])
        .says("Run `hank` to carry on")
        .never_says("--reset-circuit");
    behave(&p, &[]);
    p.hank(&[]).exits(0);
    assert_eq!(prompts_with(&p, "In blue"), "b");
}

#[test]
fn a_task_that_is_blocked_by_its_heading_is_refused_with_the_reason() {
    let p = Scratch::with_plan("## Blocked\n- [ ] Make a\n");
    p.hank(&["--retry", "make a"]).exits(1).says("blocked by the heading");
    assert_eq!(p.sh("git status --porcelain"), "");
}
