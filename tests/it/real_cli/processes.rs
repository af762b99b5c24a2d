//! Ending the real CLI, whose shells each have a session of their own.

use std::time::Duration;

use rustix::process::Signal;

use super::*;

fn hung_run() -> (Scratch, Model, Running, Vec<i32>) {
    let (p, model) = project(2, |prompt| match prompt.number {
        1 => vec![Reply::bash(&[CHANGE, TICK, COMMIT]), Reply::bash(&[HANG])],
        _ => work(true),
    });
    let run = p.start(&[]);
    let pids = p.hanging();
    (p, model, run, pids)
}

#[test]
#[ignore = "needs the real CLI"]
fn sigterm_leaves_no_process_and_loses_no_cost() {
    let (p, _model, mut run, pids) = hung_run();
    run.signal(Signal::TERM);
    assert_eq!((run.wait(), charged(&p)), (Some(143), vec![2]));
    assert_ended(&pids);
}

#[test]
#[ignore = "needs the real CLI"]
fn after_sigkill_the_agent_stops_and_the_next_run_recovers_its_cost_for_free() {
    let (p, model, run, pids) = hung_run();
    drop(run);
    until("the agent's shells have gone", || !pids.iter().any(|&pid| alive(pid)));
    p.hank(&[]).exits(0);
    assert_eq!((charged(&p), model.answered()), (vec![2, 2], 4));
}

#[test]
#[ignore = "needs the real CLI"]
fn a_reply_that_never_comes_times_out_and_the_loop_keeps_its_work_and_cost() {
    let (p, _model) = project(2, |prompt| match prompt.number {
        1 => vec![
            Reply::bash(&[CHANGE, TICK, COMMIT]),
            Reply::status(false).after(Duration::from_secs(600)),
        ],
        _ => work(true),
    });
    p.hank(&["--timeout", "15s"]).exits(0);
    assert_eq!((charged(&p), p.events("task_closed").len()), (vec![1, 2], 2));
}

#[test]
#[ignore = "needs the real CLI"]
fn a_background_shell_neither_holds_the_loop_nor_upsets_the_next() {
    let server = Reply::tool("Bash", json!({ "command": HANG, "run_in_background": true }));
    let (p, model) = project(2, move |prompt| match prompt.number {
        1 => [vec![server.clone()], work(false)].concat(),
        _ => work(true),
    });
    p.hank(&[]).exits(0);
    assert_ended(&p.hanging());
    assert_eq!(
        (charged(&p), model.answered(), p.events("error_detected")),
        (vec![3, 2], 5, vec![])
    );
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the real CLI"]
fn a_daemon_without_the_environment_does_not_outlive_its_loop() {
    let daemon = Reply::bash(&[&HANG.replace("nohup", "env -i setsid").replace("&& sleep 300", "")]);
    let (p, _model) = project(1, move |_| [vec![daemon.clone()], work(true)].concat());
    p.hank(&[]).exits(0);
    assert_ended(&p.hanging());
}
