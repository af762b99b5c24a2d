//! `hank --source hplan`.

use crate::support::phased::{self, OVERVIEW, OVERVIEW_FILE, checklist, ticking};
use crate::support::*;

const RUN: [&str; 2] = ["--source", "hplan"];

fn finish(phase: &str, status: Step) -> Turn {
    vec![bash(&[CHANGE, &ticking(phase), COMMIT]), status]
}

#[track_caller]
fn assert_finished_and_committed(p: &Scratch) {
    assert_eq!(p.json(&["plan", "status"])["complete"], true);
    p.hank(&["plan", "validate"]).exits(0);
    assert_eq!(p.sh("git status --porcelain"), "");
}

#[test]
fn each_task_comes_with_its_own_phase_only() {
    let p = phased::project();
    p.write(".plan/phases/cart/call_chain.md", "The calls of cart\n");
    p.sh(COMMIT);
    p.script(&[finish("cart", going_on()), finish("payment", finished())]);
    p.hank(&RUN).exits(0);
    let [first, second] = &p.calls()[..] else {
        panic!("{:?}", p.calls())
    };
    assert!(
        ["Sell teapots", "The spec of cart", "The calls of cart", "Remove items"]
            .iter()
            .all(|part| first.prompt.contains(part))
    );
    assert!(!first.prompt.contains("The spec of payment") && !first.prompt.contains("Charge cards"));
    assert!(second.prompt.contains("The spec of payment") && second.prompt.contains("Charge cards"));
    assert_finished_and_committed(&p);
    assert_eq!(
        p.status()["tasks"],
        json!({"open": 0, "done": 4, "optional": 0, "blocked": 0})
    );
    p.hank(&RUN).exits(0);
    assert_eq!(p.calls().len(), 2);
}

#[test]
fn a_phase_does_not_advance_while_verification_fails() {
    let mut p = phased::project();
    p.set("VERIFY_COMMAND", "test ! -f broken");
    let breaking = vec![bash(&["touch broken", &ticking("cart"), COMMIT]), going_on()];
    let mending = vec![
        bash(&["cp .plan/overview.md ../seen", "rm broken", CHANGE, COMMIT]),
        going_on(),
    ];
    p.script(&[breaking, mending, finish("payment", finished())]);
    p.hank(&RUN).exits(0);
    assert_eq!(p.read("../seen"), OVERVIEW);
    assert!(!p.calls()[1].prompt.contains("Charge cards") && p.calls()[2].prompt.contains("Charge cards"));
    assert_finished_and_committed(&p);
}

#[test]
fn a_phase_left_red_by_an_earlier_run_is_not_advanced_by_the_next() {
    let mut p = phased::project();
    p.set("VERIFY_COMMAND", "test ! -f broken").set("MAX_LOOPS", 1);
    p.script(&[
        vec![bash(&["touch broken", &ticking("cart"), COMMIT]), going_on()],
        vec![going_on()],
    ]);
    p.hank(&RUN).exits(4);
    p.hank(&RUN).exits(4);
    assert_eq!(p.read(OVERVIEW_FILE), OVERVIEW);
    assert!(p.read(&checklist("cart")).contains("[ ] Remove items") && !p.path("broken").exists());
    assert_eq!(p.calls()[1].env["HANK_TASK"], "Remove items");
}

#[test]
fn a_phase_that_closes_on_a_failing_base_holds_up_the_next_until_that_is_mended() {
    let mut p = phased::project();
    p.set("VERIFY_COMMAND", "test -f mended");
    let mending = vec![bash(&["touch mended", COMMIT]), going_on()];
    p.script(&[finish("cart", going_on()), mending, finish("payment", finished())]);
    p.hank(&RUN).exits(0);
    let tasks: Vec<_> = p.calls().iter().map(|call| call.env["HANK_TASK"].clone()).collect();
    assert_eq!(tasks, ["Remove items", "", "Charge cards"]);
    assert_finished_and_committed(&p);
}

#[test]
fn a_stray_byte_in_any_of_the_plans_files_ends_no_run() {
    let p = phased::project();
    let spoil = bash(&["for f in .plan/*.md .plan/phases/*/*.md; do printf '\\377\\0\\n' >> $f; done"]);
    p.script(&[vec![spoil, bash(&[CHANGE, COMMIT]), finished()]]);
    p.hank(&RUN).exits(0);
    assert_eq!(p.calls().len(), 2);
    assert_finished_and_committed(&p);
}

#[test]
fn a_blocked_item_holds_up_the_later_phases() {
    let p = phased::project();
    p.script(&[vec![blocked("needs a design")]]);
    p.hank(&RUN).exits(3).says("needs a design");
    assert_eq!((p.calls().len(), p.read(OVERVIEW_FILE)), (1, OVERVIEW.to_owned()));
}

#[test]
fn a_deleted_plan_is_put_back_and_closes_nothing() {
    let mut p = phased::project();
    p.script(&[vec![bash(&[CHANGE, "rm -r .plan", COMMIT]), going_on()]]);
    p.set("MAX_LOOPS", 1).hank(&RUN).exits(4);
    assert!(p.events("task_closed").is_empty() && p.read(&checklist("cart")).contains("[ ] Remove items"));
}

#[test]
fn workers_share_a_phase_and_start_the_next_from_its_work() {
    let p = phased::project();
    p.write(&checklist("cart"), "- [ ] Add items\n- [ ] Remove items\n");
    p.sh(COMMIT);
    p.script(&[vec![bash(&["ls > \"saw-${HANK_TASK%% *}\"", COMMIT]), finished()]]);
    p.hank(&["--source", "hplan", "--workers", "3"]).exits(0);
    assert!(p.read("saw-Charge").contains("saw-Add") && p.read("saw-Charge").contains("saw-Remove"));
    assert_eq!(p.calls().len(), 3);
    assert_finished_and_committed(&p);
}

#[test]
fn plan_mode_writes_the_tree_and_build_mode_needs_one() {
    let p = Scratch::with_plan("");
    p.hank(&RUN).exits(1).says("--mode plan --source hplan");
    let planning = ["--mode", "plan", "--source", "hplan"];
    p.hank(&planning).exits(3);
    p.script(&[vec![
        bash(&[
            "hank plan init Tea brew",
            "echo '- [ ] Boil' >> .plan/phases/brew/checklist.md",
        ]),
        finished(),
    ]]);
    p.hank(&planning).exits(0);
    assert!(p.calls()[1].prompt.contains("current_phase:"));
    assert_eq!(
        (&p.status()["exit_reason"], &p.status()["tasks"]["open"]),
        (&json!("plan_written"), &json!(1))
    );
}

#[test]
fn workers_land_though_they_tick_the_same_checklist_or_git_does_not_hold_it() {
    for tracked in [true, false] {
        let p = phased::project();
        p.write(&checklist("cart"), "- [ ] Add items\n- [ ] Remove items\n");
        p.sh(if tracked {
            COMMIT
        } else {
            "git rm -rq --cached .plan && echo .plan > .gitignore && git add -A && git commit -qm out"
        });
        let tick = "for f in .plan/phases/*/checklist.md; do t=$(sed \"s/\\[ \\] $HANK_TASK/[x] $HANK_TASK/\" $f) && echo \"$t\" > $f; done; true";
        p.script(&[vec![bash(&[tick, CHANGE, COMMIT]), finished()]]);
        p.hank(&["--source", "hplan", "--workers", "2"]).exits(0);
        assert_eq!(p.calls().len(), 3);
        assert_finished_and_committed(&p);
    }
}

#[test]
fn a_reviews_findings_become_a_committed_phase() {
    let p = phased::project();
    let review = |findings: Value| vec![Step::Structured(json!({"findings": findings}))];
    let peek = bash(&["git status --porcelain > ../seen"]);
    p.script(&[
        finish("cart", going_on()),
        finish("payment", finished()),
        review(json!(["The total is a stub"])),
        [vec![peek], finish("phase4_review", finished())].concat(),
        review(json!([])),
    ]);
    p.hank(&["--source", "hplan", "--review"]).exits(0);
    assert!(p.calls()[3].env["HANK_TASK"].contains("The total is a stub"));
    assert_eq!(p.read("../seen"), "");
    assert_finished_and_committed(&p);
}
