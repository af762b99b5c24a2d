//! `kill -9` of hank, at a chosen moment and at random ones.

use std::time::Duration;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rustix::process::Signal;

use super::*;

fn killed_run() -> Scratch {
    let (p, mut run, pids) = hung_run();
    run.signal(Signal::KILL);
    run.wait();
    until("the agent and its children have gone", || {
        !pids.iter().any(|&pid| alive(pid))
    });
    p
}

#[test]
fn after_a_kill_nothing_stays_running_and_the_status_is_crashed() {
    assert_eq!(killed_run().status()["status"], "crashed");
}

#[test]
fn the_run_after_a_kill_finishes_the_plan() {
    let p = killed_run();
    p.hank(&[]).exits(0);
    assert_eq!(
        (
            p.calls().len(),
            &p.status()["tasks"]["done"],
            p.sh("git status --porcelain")
        ),
        (2, &json!(2), "".into())
    );
}

#[test]
fn the_spend_of_the_killed_call_is_recorded_once() {
    let p = killed_run();
    p.hank(&[]).exits(0);
    p.hank(&[]).exits(0);
    assert_eq!(charged(&p), [2, 2]);
}

#[test]
fn spend_that_cannot_be_recovered_is_unknown_and_not_zero() {
    let p = killed_run();
    assert_eq!(p.sh("cat ../agent/sessions/*"), "2");
    p.sh("rm ../agent/sessions/*");
    p.hank(&[]).exits(0);
    assert_eq!(p.costs()[0], None);
}

#[test]
fn the_next_run_ends_leftovers_of_the_killed_one_and_no_other_process() {
    let p = killed_run();
    let sleeper = |run_id: &str| Running(p.command("sleep", &["300"]).env("HANK_RUN", run_id).spawn().unwrap());
    let (mut leftover, mut stranger) = (sleeper(&p.calls()[0].env["HANK_RUN"]), sleeper("another-run"));
    p.hank(&[]).exits(0);
    assert_eq!((leftover.wait(), stranger.0.try_wait().unwrap()), (None, None));
}

#[test]
fn a_kill_after_the_agent_deleted_everything_loses_nothing() {
    let p = Scratch::with_tasks(2);
    let [first, last] = honest(2).try_into().unwrap();
    // `rm` fails if hank writes to its log at that very moment.
    p.script(&[
        first,
        vec![bash(&["until rm -rf .hank .hankrc; do :; done", HANG])],
        last,
    ]);
    let mut run = p.start(&[]);
    p.hanging();
    run.signal(Signal::KILL);
    run.wait();
    p.hank(&[]).exits(0);
    assert_eq!((charged(&p), p.read(PLAN).matches("[x]").count()), (vec![2, 1, 2], 2));
    assert_eq!(p.read(".hankrc"), "VERIFY_COMMAND=true\n");
}

#[test]
fn a_plan_that_was_cut_off_while_being_rewritten_is_put_back_and_closes_no_task() {
    for signal in [Signal::KILL, Signal::TERM] {
        let p = Scratch::with_tasks(2);
        // The pause lets hank's periodic copying see the empty file.
        p.script(
            &[
                vec![vec![bash(&[CHANGE, &format!(": > {PLAN}"), "sleep 1.5", HANG])]],
                honest(2),
            ]
            .concat(),
        );
        let mut run = p.start(&[]);
        p.hanging();
        run.signal(signal);
        run.wait();
        p.hank(&[]).exits(0);
        assert_eq!(
            (p.read(PLAN).matches("[x]").count(), p.events("task_closed").len()),
            (2, 2)
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_next_run_waits_for_the_killed_ones_own_git_commands() {
    let p = Scratch::with_tasks(1);
    p.script(&[vec![bash(&["echo call >> ~/order", CHANGE, COMMIT]), finished()]]);
    let hold = format!("test -e ~/held || {{ touch ~/held; {AWAIT_RELEASE}; echo git >> ~/order; }}");
    let git = p.sh("command -v git");
    p.write(
        "../bin/git",
        format!("#!/bin/sh\ncase \"$*\" in *'worktree add'*) {hold};; esac\n{git} \"$@\"\n"),
    );
    p.sh("chmod +x ../bin/git");
    let killed = p.start(&["--workers", "2"]);
    until("git is held", || p.path("../home/held").exists());
    drop(killed);
    p.await_status("crashed");
    let mut next = p.start(&["--workers", "2"]);
    // Time for a run that does not wait to make its call.
    std::thread::sleep(Duration::from_secs(1));
    p.release();
    assert_eq!(
        (next.wait(), p.read("../home/order").as_str()),
        (Some(0), "git\ncall\n")
    );
}

const TASKS: usize = 12;

/// Kills ten runs, each at a random point, lets an eleventh finish, and checks the books.
fn survive_random_kills(args: &[&str], work: &str) {
    for seed in 0..std::env::var("HANK_TEST_SEEDS").map_or(2, |count| count.parse().unwrap()) {
        println!("seed {seed}");
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let mut p = Scratch::with_tasks(TASKS);
        let turn = vec![bash(&["echo >> \"$HOME/paid\"", work]), Step::PauseMs(10), finished()];
        p.set("MAX_CALLS_PER_HOUR", 1000).script(&[turn]);
        let journal = || std::fs::read(p.path(".hank/audit_log.jsonl")).unwrap_or_default();
        let events = || memchr::memchr_iter(b'\n', &journal()).count();
        for _ in 0..10 {
            // Counting events spreads the kills over a run's steps however fast the machine is.
            let (target, mut run) = (events() + random.next_u32() as usize % 16, p.start(args));
            while events() < target && run.0.try_wait().unwrap().is_none() {
                std::thread::sleep(Duration::from_micros(200));
            }
            std::thread::sleep(Duration::from_micros(u64::from(random.next_u32() % 8).pow(5)));
            drop(run);
            // A child that has been forked but not yet executed holds the lock a moment longer.
            until("the status is true", || {
                let status = p.status();
                if let Some(lock) = named_lock(status["message"].as_str().unwrap()) {
                    let _ = std::fs::remove_file(lock);
                    return true;
                }
                ["idle", "crashed", "completed"].contains(&status["status"].as_str().unwrap())
            });
        }
        p.hank_after_kill(args).exits(0);
        assert_books_balance(&p);
    }
}

fn assert_books_balance(p: &Scratch) {
    let totals = p.sh("for file in ../agent/sessions/*; do cat \"$file\"; echo; done");
    let spent: u32 = totals
        .split_whitespace()
        .map(|replies| replies.parse::<u32>().unwrap())
        .sum();
    let recorded = p.costs().into_iter().flatten().sum::<f64>() / REPLY_COST_USD;
    assert!(
        (recorded - f64::from(spent)).abs() < 1e-6,
        "spent {spent} replies, recorded {:?}",
        p.costs()
    );
    assert!(
        spent as usize >= p.read("../home/paid").len(),
        "an agent died without saving its total"
    );
    assert_eq!(p.read(PLAN).matches("[x]").count(), TASKS);
    assert_eq!(
        p.sh("git status --porcelain; git branch --format='%(refname:short)'"),
        "main"
    );
    for log in [".hank/audit_log.jsonl", ".hank/cost_log.jsonl"] {
        assert_eq!(p.rows(log).len(), p.read(log).lines().count(), "{log} is torn");
    }
}

#[test]
fn kills_at_random_points_lose_no_cost_and_double_none() {
    survive_random_kills(&[], &[CHANGE, TICK_OWN, COMMIT].join(" && "));
}

#[test]
fn kills_at_random_points_of_a_parallel_run_leave_no_branch_behind() {
    survive_random_kills(&["--workers", "3"], &[CHANGE, COMMIT].join(" && "));
}
