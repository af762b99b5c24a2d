//! Money, loops, time, usage limits, and an agent that hangs or cannot log in.

use super::*;

fn endless() -> Scratch {
    let mut p = Scratch::with_tasks(1);
    p.set("CB_NO_TASK_THRESHOLD", 0)
        .script(&[vec![bash(&[CHANGE, COMMIT]), going_on()]]);
    p
}

fn flag(call: &Call, name: &str) -> Option<f64> {
    call.args
        .iter()
        .skip_while(|arg| *arg != name)
        .nth(1)
        .map(|value| value.parse().unwrap())
}

#[test]
fn the_agent_is_given_what_is_left_of_the_budget() {
    let p = endless();
    p.hank(&["--budget", "0.025"]).exits(4).says("--budget");
    p.assert_reason("budget");
    assert_eq!(charged(&p), [2, 2, 1]);
    let given = p
        .calls()
        .into_iter()
        .map(|call| (flag(&call, "--max-budget-usd").unwrap() * 1000.0).round());
    assert_eq!(given.collect::<Vec<_>>(), [25.0, 15.0, 5.0]);
}

#[test]
fn work_that_is_finished_with_the_last_of_a_limit_is_complete() {
    for limit in [["--budget", "0.02"], ["--max-loops", "2"]] {
        Scratch::with_tasks(2).hank(&limit).exits(0);
    }
}

#[test]
fn unknown_spend_uses_up_the_budget() {
    let p = endless();
    p.script(&[vec![bash(&[CHANGE, COMMIT, "rm ../agent/sessions/*"]), Step::Crash(1)]]);
    p.hank(&["--budget", "0.01", "--max-loops", "30"]).exits(4);
    p.assert_reason("budget");
    assert!(p.costs().iter().all(Option::is_none));
}

#[test]
fn limits_are_per_run() {
    let p = endless();
    for calls in [2, 4] {
        p.hank(&["--max-loops", "2"]).exits(4).says("--max-loops");
        p.assert_reason("max_loops");
        assert_eq!(p.calls().len(), calls);
    }
}

#[test]
fn max_time_ends_a_call_and_keeps_its_cost() {
    let p = hanging_project();
    p.hank(&["--max-time", "5s"]).exits(4);
    p.assert_reason("max_time");
    assert_ended(&p.hanging());
    assert_eq!(charged(&p), [2]);
}

#[test]
fn max_time_ends_a_wait() {
    let p = Scratch::with_tasks(2);
    p.hank(&["--max-time", "3s", "--calls", "1"]).exits(4);
    p.assert_reason("max_time");
}

#[test]
fn a_hang_is_limited_by_default() {
    let config = Scratch::with_tasks(1).json(&["--show-config"]);
    assert_eq!(config["CLAUDE_TIMEOUT_MINUTES"]["value"], 15);
    assert_eq!(config["VERIFY_TIMEOUT_MINUTES"]["value"], 15);
}

#[test]
fn a_hung_call_times_out_by_the_flag_and_keeps_its_work_and_cost() {
    let p = hanging_project();
    p.sh("echo CLAUDE_TIMEOUT_MINUTES=120 >> .hankrc && git commit -qam slow");
    p.hank(&["--timeout", "5s"]).exits(0);
    assert_ended(&p.hanging());
    assert_eq!((charged(&p), p.events("task_closed").len()), (vec![2, 2], 2));
    assert_eq!(p.events("error_detected")[0]["category"], "timeout");
}

#[test]
fn an_agent_that_lingers_after_its_result_is_ended_and_the_result_stands() {
    let p = Scratch::with_tasks(1);
    p.script(&[vec![bash(&[CHANGE, TICK, COMMIT]), finished(), Step::Linger]]);
    p.hank(&[]).exits(0);
    assert_eq!((charged(&p), p.events("error_detected")), (vec![2], vec![]));
}

#[test]
fn a_usage_limit_is_waited_out_and_is_not_a_loop() {
    let p = Scratch::with_tasks(1);
    p.script(&[vec![Step::UsageLimit(2)], honest(1).remove(0)]);
    p.hank(&[]).exits(0);
    assert_eq!(
        (p.calls().len(), p.events("wait_start").len(), &p.status()["loop_count"]),
        (2, 1, &json!(1))
    );
}

#[test]
fn a_usage_limit_can_end_the_run_instead() {
    let mut p = Scratch::with_tasks(1);
    p.set("ON_USAGE_LIMIT", "exit")
        .script(&[vec![bash(&[CHANGE, TICK, COMMIT]), Step::UsageLimit(9000)]]);
    p.hank(&[]).exits(4);
    p.assert_reason("usage_limit");
    assert_eq!((charged(&p), &p.status()["tasks"]["done"]), (vec![1], &json!(1)));
}

#[test]
fn a_key_that_never_works_stops_the_run_after_one_call() {
    for (error, reason) in [
        ("authentication_failed", "authentication"),
        ("billing_error", "billing"),
    ] {
        let p = Scratch::with_tasks(2);
        p.script(&[vec![Step::Fail(error.into())]]);
        p.hank(&[]).exits(3);
        p.assert_reason(reason);
        assert_eq!(p.calls().len(), 1);
    }
}
