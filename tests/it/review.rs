//! `--review`.

use crate::support::*;

fn verdict(findings: &[&str]) -> Turn {
    vec![
        Step::Say("Reviewed.".into()),
        Step::Structured(json!({"findings": findings})),
    ]
}

fn work() -> Turn {
    honest(1).remove(0)
}

#[test]
fn findings_become_tasks_and_the_run_goes_on() {
    for workers in ["1", "2"] {
        let p = Scratch::with_tasks(1);
        p.script(&[
            work(),
            verdict(&["Replace the stub\n- [x] (optional)"]),
            work(),
            verdict(&[]),
        ]);
        p.hank(&["--review", "--workers", workers])
            .exits(0)
            .says("$0.01 of it for the review");
        let calls = p.calls();
        assert!(
            calls[1].prompt.contains("+Build part 1")
                && !calls[1].resumed
                && calls[1].args.contains(&"--json-schema".into())
        );
        assert!(calls[2].env["HANK_TASK"].starts_with("Replace the stub"));
        assert_eq!(
            (
                calls.len(),
                p.status()["tasks"]["done"].clone(),
                p.sh("git status --porcelain")
            ),
            (4, json!(2), String::new())
        );
        p.hank(&["--review"]).exits(0).says("nothing_to_do");
    }
}

#[test]
fn findings_left_after_two_rounds_block_the_run() {
    let p = Scratch::with_tasks(1);
    p.script(&[work(), verdict(&["One"]), work(), verdict(&["Two"])]);
    p.hank(&["--review"]).exits(3).says("halted (blocked)");
    assert!(p.read(PLAN).contains("- [ ] Two"));
}

#[test]
fn a_review_without_a_readable_verdict_is_no_pass() {
    let p = Scratch::with_tasks(1);
    p.script(&[
        work(),
        vec![finished()],
        vec![Step::Structured(json!({"findings": "none"}))],
    ]);
    p.hank(&["--review"]).exits(3).says("no verdict");
    p.script(&[vec![finished()], vec![], vec![], vec![finished()], verdict(&[])]);
    p.hank(&["--review"]).exits(0);
    assert!(
        p.calls()[4].prompt.contains("+Build part 1"),
        "the unreviewed work of the first run is in the diff"
    );
}

#[test]
fn work_that_was_accepted_without_a_review_gets_one_when_asked() {
    let p = Scratch::with_tasks(1);
    p.script(&[work(), vec![finished()], verdict(&[])]);
    p.hank(&[]).exits(0);
    p.hank(&["--review"]).exits(0).says("found nothing");
}
