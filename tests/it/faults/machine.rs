//! What a run does about the machine that it is on.

use rustix::process::Signal;

use super::*;

/// As on macOS, where the environment of Apple's programs is hidden.
fn by_lineage_alone(p: &mut Scratch) -> &mut Scratch {
    p.set("HANK_PROCESS_SEARCH", "lineage")
}

#[test]
fn without_marks_what_left_the_process_group_is_still_ended_and_a_stranger_is_not() {
    // bash's job control gives each job a process group of its own. The second shell is gone before hank looks again.
    let daemon = |pause| format!("bash -c 'set -m; sleep 300 >/dev/null 2>&1 & echo $! >> ~/left; sleep {pause}'");
    let mut p = one_task_after(&daemon(1));
    let mut stranger = p.command("sleep", &["300"]).spawn().unwrap();
    let done = by_lineage_alone(&mut p).hank(&["--verify", &daemon(0)]);
    let stranger_lives = alive(stranger.id() as i32);
    stranger.kill().and_then(|()| stranger.wait()).unwrap();
    done.exits(0);
    let pids: Vec<i32> = p.read("../home/left").lines().map(|pid| pid.parse().unwrap()).collect();
    assert!(stranger_lives && pids.len() >= 2);
    assert_ended(&pids);
}

#[test]
#[cfg(target_os = "linux")]
fn without_marks_a_daemon_in_its_own_session_is_ended_even_after_a_kill() {
    for signal in [Signal::TERM, Signal::KILL] {
        let daemon = "sh -c 'setsid sleep 300 >/dev/null 2>&1 & echo $! > ~/pids.new; sleep 1'";
        let mut p = one_task_after(&format!("{daemon} && mv ~/pids.new ~/pids && sleep 300"));
        let run = by_lineage_alone(&mut p).start(&[]);
        let pids = p.hanging();
        run.signal(signal);
        until("it has gone", || !alive(pids[0]));
    }
}

#[test]
fn a_low_soft_limit_on_open_files_ends_no_run() {
    let p = Scratch::with_tasks(3);
    p.script(&honest(3));
    p.sh("ulimit -S -n 12 && hank --workers 3");
    p.assert_reason("project_complete");
}

#[test]
fn the_machine_is_kept_awake_until_the_run_ends_even_by_a_kill() {
    for signal in [Signal::TERM, Signal::KILL] {
        let p = hanging_project();
        let inhibitor =
            "#!/bin/sh\necho \"$$ $*\" > ~/awake.new; mv ~/awake.new ~/awake; for last; do :; done; exec $last\n";
        p.write("../bin/caffeinate", inhibitor);
        p.sh("chmod +x ../bin/caffeinate && cp ../bin/caffeinate ../bin/systemd-inhibit");
        let run = p.start(&[]);
        p.hanging();
        until("sleep is held off", || p.path("../home/awake").exists());
        let awake = p.read("../home/awake");
        let pid = awake.split(' ').next().unwrap().parse().unwrap();
        assert!(
            alive(pid) && (awake.contains("--what=idle") || awake.contains(" -i ")),
            "{awake}"
        );
        run.signal(signal);
        until("the machine may sleep again", || !alive(pid));
    }
}

#[test]
fn a_cli_too_old_to_give_right_costs_is_ended_as_it_starts() {
    let mut p = Scratch::with_tasks(2);
    let init = json!({"type": "system", "subtype": "init", "claude_code_version": "2.1.276"});
    p.write("../old", format!("echo '{init}'; sleep 300"));
    let command = format!("sh {}", p.base.join("old").display());
    p.set("CLAUDE_CODE_CMD", command)
        .hank(&[])
        .exits(3)
        .says("2.1.276 is older than 2.1.277");
    assert_eq!((p.costs().len(), &p.status()["tasks"]["open"]), (1, &json!(2)));
}

#[test]
fn an_ignored_repository_is_named_at_the_start() {
    let p = Scratch::with_tasks(1);
    p.sh(&format!("echo billing > .gitignore && {COMMIT} && git init -q billing"));
    p.hank(&[]).exits(0).says("neither verified nor saved: billing");
}
