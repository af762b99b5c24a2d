//! A task with nested tasks or steps, which the agent ticks one by one.

use crate::support::*;

const NESTED: &str = "- [ ] Trees\n  - [ ] oak\n  - [ ] elm\n  - [ ] ash\n  - [ ] yew\n";
const STEPS: &str = "### Task 1: Trees\n\n  - [ ] oak\n  - [ ] elm\n  - [ ] ash\n  - [ ] yew\n";

/// Does the next part, and leaves the task itself unticked.
fn next_part() -> Step {
    let tick = TICK.replace("!done &&", "!done && /^ / &&");
    bash(&[CHANGE, &tick, COMMIT])
}

/// The task needs more loops than may pass without one closing.
fn long_task(plan: &str) -> Scratch {
    let mut p = Scratch::with_plan(plan);
    p.script(&[vec![next_part(), going_on()]]);
    p.set("CB_NO_TASK_THRESHOLD", 2);
    p
}

#[test]
fn a_long_task_goes_on_while_its_parts_get_done_and_the_last_one_claims_it() {
    for plan in [NESTED, STEPS] {
        let p = long_task(plan);
        p.hank(&["--max-loops", "4"]).exits(4);
        assert_eq!(p.read(PLAN), plan.replace("[ ]", "[x]"));
        assert_eq!(p.events("task_closed").len(), 1);
    }
}

#[test]
fn a_workers_long_task_goes_on_while_its_parts_get_done() {
    for plan in [NESTED, STEPS] {
        let p = long_task(plan);
        p.hank(&["--workers", "2"]).exits(0);
        assert_eq!(p.read(PLAN), plan.replace("[ ]", "[x]"));
        assert_eq!(p.calls().len(), 4);
        assert!(p.calls()[0].prompt.contains("tick the parts"));
    }
}

#[test]
fn a_worker_gains_no_loops_by_ticking_one_part_again_and_again() {
    let mut p = Scratch::with_plan(NESTED);
    let untick = format!("sed -i.old 's/\\[x\\]/[ ]/' {PLAN} && rm {PLAN}.old");
    let forward = vec![next_part(), going_on()];
    let back = vec![bash(&[CHANGE, &untick, COMMIT]), going_on()];
    p.script(&[forward.clone(), back.clone(), forward.clone(), back, forward]);
    p.set("CB_NO_TASK_THRESHOLD", 3).hank(&["--workers", "2"]).exits(3);
    assert_eq!((p.calls().len(), p.read(PLAN)), (3, NESTED.into()));
}

#[test]
fn the_ticks_of_parts_stay_with_the_work_at_a_limit_and_go_with_it_when_it_is_set_aside() {
    for plan in [NESTED, STEPS] {
        let p = Scratch::with_plan(plan);
        p.script(&[vec![next_part(), going_on()], vec![next_part(), blocked("no spade")]]);
        p.hank(&["--max-loops", "1"]).exits(4);
        assert_eq!(p.read(PLAN), plan.replace("[ ] oak", "[x] oak"));
        p.hank(&[]).exits(3);
        assert_eq!(
            (p.read(PLAN), p.sh("git status --porcelain")),
            (plan.into(), String::new())
        );
    }
}

#[test]
fn a_part_that_is_ticked_without_any_work_is_opened_again_at_a_limit() {
    for plan in [NESTED, STEPS] {
        let p = Scratch::with_plan(plan);
        let tick = TICK.replace("!done &&", "!done && /^ / &&");
        p.script(&[vec![bash(&[&tick, COMMIT]), going_on()]]);
        p.hank(&["--max-loops", "1"]).exits(4);
        assert_eq!(p.read(PLAN), plan);
    }
}
