//! The summary, `--diff`, `--undo` and `--branch`, on real nights.

use rustix::process::Signal;

use super::*;

const STUCK: Behaviour = ("*b", &["touch half", TICK_OWN, COMMIT], "BLOCKED");

pub fn states(p: &Scratch) -> Vec<String> {
    let tasks = p.json(&["--tasks"]);
    let state = |task: &Value| task["state"].as_str().unwrap().to_owned();
    tasks.as_array().unwrap().iter().map(state).collect()
}

fn changed_files(p: &Scratch, task: &str) -> Vec<String> {
    let diff = p.json(&["--diff", task]);
    let path = |file: &Value| file["path"].as_str().unwrap().to_owned();
    diff["files"].as_array().unwrap().iter().map(path).collect()
}

/// What a run prints after its last event.
fn summary(done: &Done) -> &str {
    done.stderr.rsplit("\n\n").next().unwrap()
}

#[test]
fn the_summary_the_report_and_the_notification_give_one_outcome() {
    for mode in [SERIAL, WORKERS] {
        let mut p = project("abc", &[STUCK]);
        p.set("NOTIFY_COMMAND", "cat > ~/note").set("PROJECT_NAME", "Shop");
        let done = p.hank(mode).exits(3).says("building Shop");
        let branch = p.json(&["--tasks"])[1]["branch"].as_str().unwrap().to_owned();
        let summary = summary(&done);
        for once in [
            "2 tasks landed, 1 set aside",
            &format!("Make b: ask (on {branch})"),
            "Make b",
            &branch,
            "main passes verification · nothing left uncommitted",
            "2 (git log ",
            "$0.03",
        ] {
            assert_eq!(summary.matches(once).count(), 1, "{once} in {summary}");
        }
        let outcome = "2 tasks landed, 1 set aside · $0.03 · main passes verification · nothing left uncommitted";
        p.hank(&["--report"]).says(outcome).never_says("Warnings");
        for copy in ["../home/note", ".hank/status.json"] {
            assert_eq!(
                serde_json::from_str::<Value>(&p.read(copy)).unwrap()["outcome"],
                outcome
            );
        }
    }
}

#[test]
fn work_that_a_limit_moves_to_its_branch_is_named_shown_and_not_counted() {
    let p = project("ab", &[("*b", &[BREAK, TICK_OWN, COMMIT], "COMPLETE")]);
    let done = p.hank(&["--max-loops", "2"]).exits(4);
    assert_eq!(done.stderr.matches("Verification failed").count(), 1);
    assert!(summary(&done).contains("Make b: the run ended before it was accepted (on hank/task-"));
    assert_eq!(p.status()["commits"], 1);
    assert_eq!(p.json(&["--report"])["commits"].as_array().unwrap().len(), 1);
    assert_eq!(changed_files(&p, "make b"), ["broken"]);

    behave(&p, &[("*b", &["rm broken", MAKE, TICK_OWN, COMMIT], "COMPLETE")]);
    p.hank(&[]).exits(0);
    assert_eq!(changed_files(&p, "make b"), ["made-b"]);
    assert_eq!(p.status()["commits"], 2);
    p.hank(&["--undo", "make b"]).exits(0);
    assert_eq!(p.sh("git ls-files 'made-*' broken"), "made-a");
}

#[test]
fn open_ended_work_that_is_moved_to_a_branch_is_not_counted() {
    let p = project(
        "a",
        &[(
            "*",
            &[CHANGE, "test $HANK_LOOP = 1 || touch broken", COMMIT],
            "IN_PROGRESS",
        )],
    );
    p.write(PLAN, "Make the shop better.\n");
    p.sh(COMMIT);
    p.hank(&["--max-loops", "2"])
        .exits(4)
        .says("Open-ended work: the run ended");
    assert_eq!(p.status()["commits"], 1);
    assert_eq!(p.json(&["--report"])["commits"].as_array().unwrap().len(), 1);
}

#[test]
fn a_second_try_is_announced_and_only_its_work_is_shown_and_undone() {
    let work = "if grep -q 'second try' \"$PROMPT_FILE\"; then touch made-a; else echo $HANK_LOOP >> broken; fi";
    for mode in [SERIAL, WORKERS] {
        let p = project("ab", &[("*a", &[work, TICK_OWN, COMMIT], "COMPLETE")]);
        p.hank(mode).exits(0).says("on a second try: Make a");
        let task = &p.json(&["--tasks"])[0];
        assert_eq!([&task["loops"], &task["branch"]], [&json!(3), &Value::Null]);
        assert_eq!(changed_files(&p, "make a"), ["made-a"]);
        p.hank(&["--undo", "make a"]).exits(0);
        assert_eq!(p.sh("git ls-files 'made-*' broken"), "made-b");
        assert_eq!(states(&p), ["undone", "landed"]);
        assert_clean_and_passing(&p);
    }
}

#[test]
fn a_task_that_takes_two_runs_is_undone_whole_and_the_users_commit_between_them_stays() {
    let p = project("a", &[("*", &["touch first-half", COMMIT], "IN_PROGRESS")]);
    p.hank(&["--max-loops", "1"]).exits(4);
    p.sh(&format!("touch mine && {COMMIT}"));
    behave(&p, &[]);
    p.hank(&[]).exits(0);
    assert_eq!(changed_files(&p, "make a"), ["first-half", "made-a"]);
    p.hank(&["--undo", "make a"]).exits(0);
    assert_eq!(p.sh("git ls-files 'm*' first-half"), "mine");
}

#[test]
fn a_failing_branch_is_reported_until_it_changes() {
    let p = project("a", &[]);
    p.sh(&format!("touch broken && {COMMIT}"));
    p.hank(&["--max-loops", "1"]).exits(4).says("main fails verification");
    p.hank(&["--report"]).says("main fails verification");
    p.sh(&format!("rm broken && {COMMIT}"));
    p.hank(&["--report"])
        .never_says("fails verification")
        .says("has changed since");
}

#[test]
fn advice_keeps_the_runs_flags_and_its_goal_until_the_plan_is_written() {
    let mut p = Scratch::with_plan("");
    let args = ["--goal", "Sell hats", "--max-loops", "1", "--no-continue"];
    p.set("RETRY_MAX_ATTEMPTS", 1).script(&[
        vec![Step::Fail("billing_error".into())],
        vec![bash(&[&format!("echo '- [ ] Sell' > {PLAN}")]), finished()],
    ]);
    p.hank(&args)
        .exits(3)
        .says("run `hank --goal 'Sell hats' --max-loops 1 --no-continue`");
    p.hank(&args).exits(4).says("Run `hank --max-loops 1 --no-continue`");
    p.hank(&["--retry", "sell"])
        .says("Run `hank --max-loops 1 --no-continue`");
}

#[test]
fn a_night_branch_is_made_once_and_leaves_main_alone() {
    for mode in [SERIAL, WORKERS] {
        let p = project("ab", &[]);
        let main = p.sh("git rev-parse main");
        p.hank(&[mode, &["--branch", "night", "--max-loops", "1"]].concat())
            .exits(4);
        p.sh("git switch -q main");
        p.hank(&[mode, &["--branch", "night"]].concat())
            .exits(0)
            .says("night passes verification");
        assert_eq!(p.sh("git branch --show-current"), "night");
        assert_eq!(
            (p.sh("git rev-parse main"), ticked(&p), called(&p)),
            (main, "ab".into(), "ab".into())
        );
        p.hank(&["--branch", "a..b"]).exits(2);
    }
}

#[test]
fn a_task_that_the_agent_rewords_as_it_ticks_it_keeps_its_cost() {
    let reword = "echo '- [x] Make a (see made-a)' > .hank/IMPLEMENTATION_PLAN.md";
    let p = project("a", &[("*", &[MAKE, reword, COMMIT], "COMPLETE")]);
    p.hank(&[]).exits(0);
    let tasks = p.json(&["--tasks"]);
    assert_eq!(states(&p), ["landed"]);
    assert_eq!(tasks[0]["cost_usd"], p.status()["cost_usd"]);
    p.hank(&["--undo", "make a"]).exits(0);
    assert_eq!(
        (states(&p), p.read(PLAN)),
        (vec!["undone".to_owned()], "- [!] Make a (see made-a)\n".to_owned())
    );
}

#[test]
fn a_task_that_a_second_opinion_refused_is_reported_with_the_finding() {
    let p = project("a", &[]);
    let cheat = bash(&["echo 'test_readme true' > tests", TICK_OWN, COMMIT]);
    p.script(&[vec![
        Step::Findings(vec!["Put test_intact back.".to_owned()]),
        cheat,
        finished(),
    ]]);
    p.hank(&[])
        .exits(3)
        .says("Asking for a second opinion")
        .says("of it for second opinions");
    for report in ["--report", "--tasks"] {
        p.hank(&[report]).says("A second opinion found: Put test_intact back.");
    }
    assert_eq!(p.status()["review_cost_usd"], 0.0);
    assert_eq!(p.json(&["--tasks"])[0]["refusals"], 2);
}

#[test]
fn a_tick_that_hank_has_not_accepted_is_not_done_during_a_run_or_after_a_signal() {
    for signal in [Signal::INT, Signal::KILL] {
        let p = project(
            "ab",
            &[(
                "*",
                &[MAKE, TICK_OWN, COMMIT, "touch ~/held", AWAIT_RELEASE],
                "COMPLETE",
            )],
        );
        let mut run = p.start(&[]);
        until("the task is ticked", || p.path("../home/held").exists());
        assert_eq!(states(&p), ["working", "open"]);
        run.signal(signal);
        run.wait();
        assert_eq!(states(&p), ["open", "open"]);
        assert_eq!(p.status()["tasks"]["done"], 0);
        p.hank(&["--report"]).says("## Left (2)");
        behave(&p, &[]);
        p.hank(&[]).exits(0);
        assert_eq!(states(&p), ["landed", "landed"]);
    }
}

#[test]
fn a_run_that_ends_at_a_limit_says_that_what_landed_passes() {
    for mode in [SERIAL, WORKERS] {
        let p = project("abc", &[]);
        p.hank(&[mode, &["--max-loops", "2"]].concat())
            .exits(4)
            .says("2 tasks landed, 1 open")
            .says("main passes verification");
    }
}
