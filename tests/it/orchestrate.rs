//! `--orchestrate` over several repositories.

use crate::support::*;

/// Each repository has one task, and notes its name when its agent runs.
fn fleet(repos: Value) -> Scratch {
    let p = Scratch::new();
    let mut listed = repos;
    for repo in listed.as_array_mut().unwrap() {
        let folder = format!("../{}", repo["name"].as_str().unwrap());
        p.sh(&format!("git init -q {folder}"));
        p.enable(&folder, "- [ ] Build it\n");
        repo["path"] = folder.into();
    }
    p.write(".hank/.repos.json", listed.to_string());
    let commit = "git add -A && git commit -qm \"Finish ${PWD##*/}\"";
    p.script(&[vec![
        bash(&["basename $PWD >> ~/order", CHANGE, TICK, commit]),
        finished(),
    ]]);
    p
}

fn chain() -> Scratch {
    fleet(
        json!([{"name": "api", "deps": ["core"]}, {"name": "docs", "deps": []}, {"name": "core", "deps": [], "priority": 1}]),
    )
}

fn statuses(p: &Scratch) -> Vec<String> {
    let row = |repo: &Value| format!("{} {} {}", repo["name"], repo["status"], repo["loops"]).replace('"', "");
    p.json(&["--repos"])["repos"]
        .as_array()
        .unwrap()
        .iter()
        .map(row)
        .collect()
}

#[test]
fn dependants_follow_and_are_told_what_changed_and_a_second_run_is_free() {
    let p = chain();
    p.hank(&["--orchestrate"]).exits(0).says("[api] ");
    assert_eq!(p.read("../home/order"), "core\napi\ndocs\n");
    assert_eq!(
        p.calls()
            .iter()
            .map(|call| call.prompt.contains("Finish core"))
            .collect::<Vec<_>>(),
        [false, true, false]
    );
    assert_eq!(p.status()["cost_usd"], 0.03);
    p.hank(&["--orchestrate"]).exits(0).says("already complete");
    assert_eq!(
        (p.calls().len(), statuses(&p)),
        (
            3,
            ["core completed 1", "api completed 1", "docs completed 1"]
                .map(String::from)
                .to_vec()
        )
    );
}

#[test]
fn a_failure_blocks_only_its_dependants_and_gives_the_exit_code() {
    let p = chain();
    p.write("../core/.hankrc", "VERIFY_COMMAND=false\nMAX_LOOPS=1\n");
    p.hank(&["--orchestrate"]).exits(4).says("Not complete: core, api");
    assert_eq!(statuses(&p), ["core blocked 1", "api blocked 0", "docs completed 1"]);
}

#[test]
fn the_budget_and_the_call_limit_are_shared() {
    let p = chain();
    p.hank(&["--orchestrate", "--budget", "0.02"])
        .exits(4)
        .says("halted (budget)");
    assert_eq!(p.calls().len(), 2);
    let mut run = p.start(&["--orchestrate", "--calls", "2"]);
    p.await_status("waiting");
    p.hank(&["--pause"]).exits(0);
    p.await_status("paused");
    let copy = || serde_json::from_str::<Value>(&p.read(".hank/status.json")).unwrap();
    until("status.json says so too", || {
        p.path(".hank/status.json").exists() && copy()["status"] == "paused"
    });
    for field in ["last_action", "loop_count", "cost_usd", "tasks", "outcome"] {
        assert_eq!(copy()[field], p.status()[field], "{field}");
    }
    p.hank(&["--stop", "."]).exits(0);
    assert_eq!((run.wait(), p.calls().len()), (Some(143), 2));
}

#[test]
fn independent_repositories_run_together_with_workers() {
    let p = fleet(json!([{"name": "a", "deps": []}, {"name": "b", "deps": []}]));
    let meet = "echo >> ~/met && until test $(wc -l < ~/met) -ge 2; do sleep 0.05; done";
    p.script(&[vec![bash(&[meet, CHANGE, TICK, COMMIT]), finished()]]);
    p.hank(&["--orchestrate", "--workers", "2"]).exits(0);
    assert!(p.calls().iter().all(|call| call.dir.parent() == Some(&p.base)));
}

#[test]
fn projects_that_share_a_work_tree_run_in_turn() {
    let p = Scratch::new();
    ["a", "b"]
        .iter()
        .for_each(|folder| p.enable(folder, "- [ ] Build it\n"));
    p.write(
        ".hank/.repos.json",
        json!([{"name": "a", "path": "a"}, {"name": "b", "path": "b"}]).to_string(),
    );
    p.script(&honest(1));
    p.hank(&["--orchestrate", "--workers", "2"]).exits(0);
    let steps = p
        .rows(".hank/audit_log.jsonl")
        .into_iter()
        .filter(|row| row["details"]["repo"].is_string());
    let repos: Vec<_> = steps.map(|row| row["details"]["repo"].clone()).collect();
    assert_eq!(repos, ["a", "a", "b", "b"]);
}

#[test]
fn plan_mode_and_a_dry_run_apply_to_each_repository() {
    let p = chain();
    p.script(&[vec![finished()]]);
    p.hank(&["--orchestrate", "--mode", "plan"])
        .exits(0)
        .says("Every repository has its plan");
    p.hank(&["--orchestrate", "--dry-run"]).exits(0).says("dry run");
    assert_eq!(p.calls().len(), 6);
}

#[test]
fn a_bad_list_is_refused_by_name_before_any_call() {
    let p = chain();
    let cases = [
        (json!([{"name": "core", "path": "../core", "deps": ["croe"]}]), "croe"),
        (json!([{"name": "core", "path": "../gone", "deps": []}]), "gone"),
        (json!([{"name": "hub", "path": ".", "deps": []}]), "this project itself"),
    ];
    for (repos, named) in cases {
        p.write(".hank/.repos.json", repos.to_string());
        p.hank(&["--orchestrate"]).exits(1).says(named);
    }
    assert!(p.calls().is_empty());
}
