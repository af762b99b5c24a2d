//! The reports on runs of the engine.

use rustix::process::Signal;

use super::*;

/// Starts a run whose second call lasts until it is ended.
fn run_in_its_second_call(project: &Scratch) -> Running {
    project.script(&[
        honest(2).remove(0),
        vec![bash(&["touch ../busy"]), Step::PauseMs(600_000)],
    ]);
    let run = project.start(&[]);
    until("the second call is under way", || project.path("../busy").exists());
    run
}

#[test]
fn every_report_agrees_on_a_runs_cost_and_tasks() {
    let project = Scratch::with_tasks(2);
    project.script(&[
        vec![blocked("needs a key")],
        vec![
            bash(&[CHANGE, "sed -i.bak '2s/ \\]/x]/' .hank/IMPL* && rm .hank/*.bak", COMMIT]),
            finished(),
        ],
    ]);
    project.hank(&[]).exits(3);
    let (status, report) = (project.status(), project.json(&["--report"]));
    let others = [
        &report["cost_usd"],
        &project.json(&["--cost-summary"])["total_cost_usd"],
        &project.json(&["--replay", "--list"])[0]["cost_usd"],
    ]
    .map(Value::clone);
    assert_eq!(status["cost_usd"], 3.0 * REPLY_COST_USD);
    assert!(others.iter().all(|cost| *cost == status["cost_usd"]), "{others:?}");
    assert_eq!(
        status["tasks"],
        json!({"open": 0, "done": 1, "optional": 0, "blocked": 1})
    );
    assert_eq!(report["blocked"].as_array().unwrap().len(), 1);
    assert_eq!(report["blocked"][0]["task"], "Build part 1");
    assert_eq!(report["blocked"][0]["reason"], "needs a key");
    assert_eq!(report["done"], json!(["Build part 2"]));
}

#[test]
fn a_run_in_progress_is_reported_and_cannot_be_cleaned() {
    let project = Scratch::with_tasks(2);
    let mut run = run_in_its_second_call(&project);
    for args in [&["--status"][..], &["--report"], &["--replay", "--list"]] {
        project.hank(args).exits(0).says("running").never_says("unknown");
    }
    let everywhere = project
        .hank_in("../home", &["--status", "--all", "--json"], "")
        .exits(0)
        .stdout;
    assert_eq!(
        column(&serde_json::from_str(&everywhere).unwrap(), "pid"),
        json!([run.0.id()])
    );
    project
        .hank(&["--clean", "--clean-logs"])
        .exits(1)
        .says("already running");
    assert!(project.path(".hank/logs/hank.log").exists());
    run.signal(Signal::TERM);
    run.wait();
    assert_eq!(project.json(&["--status", "--all"]), json!([]));
}

#[test]
fn a_killed_run_shows_as_crashed_with_what_is_left_until_the_next_recovers_it() {
    let project = Scratch::with_tasks(2);
    let mut run = run_in_its_second_call(&project);
    run.signal(Signal::KILL);
    run.wait();
    project.hank(&["--status", "--all"]).says("crashed");
    project
        .hank(&["--report"])
        .says("1 call of unknown cost")
        .says("## Left (1)\n\n- Build part 2");
    project.script(&honest(1));
    project.hank(&[]).exits(0);
    let runs = project.json(&["--replay", "--list"]);
    assert_eq!(column(&runs, "status"), json!(["crashed", "completed"]));
    assert_eq!(
        project.json(&["--report", runs[0]["id"].as_str().unwrap()])["cost_usd"],
        runs[0]["cost_usd"]
    );
}
