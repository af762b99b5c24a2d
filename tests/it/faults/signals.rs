//! However a run is ended, nothing is left running, the cost is recorded and the status is true.

use std::sync::Arc;

use rustix::process::Signal;

use super::*;

fn assert_stopped_in_good_order(p: &Scratch, pids: &[i32]) {
    assert_ended(pids);
    assert_eq!((&p.status()["status"], charged(p)), (&json!("stopped"), vec![2]));
    assert_eq!(
        serde_json::from_str::<Value>(&p.read(".hank/status.json")).unwrap()["status"],
        "stopped"
    );
}

#[test]
fn a_signal_during_a_tool_call_leaves_no_process_and_loses_no_cost() {
    // Under `nohup` the runs would inherit SIGHUP ignored. A handler, unlike that, is not inherited.
    signal_hook::flag::register_conditional_default(signal_hook::consts::SIGHUP, Arc::new(true.into())).unwrap();
    for (signal, code) in [(Signal::HUP, 129), (Signal::INT, 130), (Signal::TERM, 143)] {
        let (p, mut run, pids) = hung_run();
        run.signal(signal);
        assert_eq!(run.wait(), Some(code));
        assert_stopped_in_good_order(&p, &pids);
    }
}

#[test]
fn closing_the_terminal_stops_the_run_in_good_order() {
    let p = hanging_project();
    assert_eq!(
        p.close_terminal_when(&["--live"], || p.path("../home/pids").exists()),
        129
    );
    assert_stopped_in_good_order(&p, &p.hanging());
}

#[test]
fn ctrl_c_at_a_terminal_stops_the_run_in_good_order() {
    let p = hanging_project();
    let mut terminal = p.terminal(&[]);
    let pids = p.hanging();
    terminal
        .shows("of $100.00 · Loop 1")
        .press(pty::CTRL_C)
        .shows("Stopped by Ctrl-C")
        .exits(130);
    assert_stopped_in_good_order(&p, &pids);
}

#[test]
fn the_run_after_a_signal_finishes_the_plan_in_a_new_session() {
    let (p, mut run, _) = hung_run();
    run.signal(Signal::INT);
    run.wait();
    p.hank(&[]).exits(0);
    assert_eq!((charged(&p), p.calls()[1].resumed), (vec![2, 2], false));
}

#[test]
fn a_signal_during_verification_ends_it_and_is_no_test_failure() {
    let p = Scratch::with_tasks(1);
    let mut run = p.start(&["--verify", &format!("if ls work-*; then {HANG}; fi")]);
    let pids = p.hanging();
    run.signal(Signal::TERM);
    assert_eq!(run.wait(), Some(143));
    assert_stopped_in_good_order(&p, &pids);
    assert_eq!(p.events("error_detected"), Vec::<Value>::new());
}

#[test]
fn a_child_that_ignores_signals_is_killed() {
    let p = one_task_after(&format!("trap '' INT TERM HUP && {HANG}"));
    let mut run = p.start(&[]);
    let pids = p.hanging();
    run.signal(Signal::TERM);
    assert_eq!(run.wait(), Some(143));
    assert_ended(&pids);
}

#[test]
#[cfg(target_os = "linux")]
fn a_daemon_without_the_environment_is_ended_too_even_after_a_kill() {
    for signal in [Signal::TERM, Signal::KILL] {
        let p = one_task_after(&HANG.replace("nohup", "env -i setsid"));
        let run = p.start(&[]);
        let pids = p.hanging();
        until("it has shed its environment", || {
            std::fs::read(format!("/proc/{}/environ", pids[0])).unwrap().is_empty()
        });
        run.signal(signal);
        until("it has gone", || !alive(pids[0]));
    }
}

#[test]
fn a_second_ctrl_c_gives_the_agent_no_more_time() {
    let mut p = Scratch::with_tasks(1);
    let traps = "trap 'touch \"$HOME/int\"' INT; trap 'sleep 2; touch \"$HOME/term\"' TERM";
    let stubborn =
        format!("{traps}; echo $$ > \"$HOME/new\"; mv \"$HOME/new\" \"$HOME/pids\"; while :; do sleep 0.1; done");
    p.write(
        "../stubborn",
        format!("case \"$*\" in *--session-id*) {stubborn};; esac"),
    );
    let command = format!("sh {}", p.base.join("stubborn").display());
    let mut run = p.set("CLAUDE_CODE_CMD", command).start(&[]);
    let pids = p.hanging();
    run.signal(Signal::INT);
    until("the agent was interrupted", || p.path("../home/int").exists());
    run.signal(Signal::INT);
    assert_eq!(run.wait(), Some(130));
    until("the agent has gone", || !alive(pids[0]));
    assert!(!p.path("../home/term").exists());
    assert_eq!(p.status()["status"], "stopped");
}

#[test]
fn a_git_command_that_is_left_running_may_finish() {
    // git answers at the end of its input, which comes when `sleep` is ended.
    let hash = "{ sleep 300 2>&- | GIT_TRACE=~/started git hash-object --stdin > ~/hash 2>&1 & }";
    let p = one_task_after(&format!("{hash} && until test -s ~/started; do sleep 0.05; done"));
    p.hank(&[]).exits(0);
    assert_eq!(p.sh("cat ~/hash"), p.sh("git hash-object /dev/null"));
}

#[test]
fn nothing_that_a_loop_started_is_there_in_the_next_one() {
    let p = Scratch::with_tasks(2);
    let daemon = |name: &str| format!("{{ nohup sleep 300 >/dev/null 2>&1 & echo $! >> \"$HOME/{name}\"; }}");
    let mut turns = honest(2);
    turns[0].insert(0, bash(&[&daemon("left")]));
    turns[1].insert(0, bash(&[AWAIT_RELEASE]));
    p.script(&turns);
    let mut run = p.start(&["--verify", &daemon("left")]);
    until("the second call", || p.calls().len() == 2);
    let pids: Vec<i32> = p.read("../home/left").lines().map(|pid| pid.parse().unwrap()).collect();
    assert_eq!(pids.len(), 3);
    assert_ended(&pids);
    p.release();
    assert_eq!(run.wait(), Some(0));
}

#[test]
fn a_second_run_is_refused_with_the_first_ones_pid() {
    let (p, run, pids) = hung_run();
    p.hank_in(".hank", &[], "").exits(1).says(&run.0.id().to_string());
    assert!(p.calls().len() == 1 && pids.into_iter().all(alive));
    assert_eq!(p.status()["status"], "running");
}

#[test]
fn stop_ends_one_run_or_all_of_them_and_status_lists_them() {
    let mut projects = [hanging_project(), hanging_project(), hanging_project()];
    let state = projects[0].base.join("state");
    let mut runs = projects
        .each_mut()
        .map(|p| (p.set("XDG_STATE_HOME", state.display()).start(&[]), p.hanging()));
    let listed = || {
        let listing = projects[0]
            .hank_in("..", &["--status", "--all", "--json"], "")
            .exits(0)
            .stdout;
        projects.each_ref().map(|p| listing.contains(p.root.to_str().unwrap()))
    };
    assert_eq!(listed(), [true; 3]);

    projects[0]
        .hank(&["--stop", projects[1].root.to_str().unwrap()])
        .exits(0);
    assert_stopped_in_good_order(&projects[1], &runs[1].1);
    assert_eq!(listed(), [true, false, true]);
    assert!(runs[0].1.iter().chain(&runs[2].1).all(|&pid| alive(pid)));

    projects[0].hank_in("..", &["--stop"], "").exits(0);
    for (p, (run, pids)) in projects.iter().zip(&mut runs) {
        assert_stopped_in_good_order(p, pids);
        assert_eq!(run.wait(), Some(143));
    }
    projects[0].hank(&["--stop"]).exits(0);
}
