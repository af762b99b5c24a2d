//! `--repos`, and a hub's `--status`.

use super::*;

/// `api` depends on `core`.
fn hub() -> Scratch {
    let hub = Scratch::with_plan("");
    for name in ["core", "api"] {
        hub.sh(&format!("git init -q ../{name}"));
        hub.enable(&format!("../{name}"), "- [x] One\n");
    }
    let list =
        json!([{"name": "api", "path": "../api", "deps": ["core"]}, {"name": "core", "path": "../core", "deps": []}]);
    hub.write(".hank/.repos.json", list.to_string());
    hub
}

fn orchestration() -> Logs {
    let mut logs = Logs::new();
    logs.run = "hub".to_owned();
    logs.event("session_start", json!({"format": 1, "mode": "orchestrate"}));
    logs.event("orchestration_started", json!({"repo_count": 2}))
        .event("repo_started", json!({"repo": "core"}));
    logs
}

fn standings(hub: &Scratch) -> Value {
    let repos = hub.json(&["--repos"])["repos"].as_array().unwrap().clone();
    repos
        .iter()
        .map(|repo| json!([repo["name"], repo["status"], repo["loops"], repo["cost_usd"]]))
        .collect()
}

#[test]
fn a_repository_that_was_skipped_keeps_what_finished_it_until_it_has_new_tasks() {
    let hub = hub();
    assert_eq!(
        standings(&hub),
        json!([["core", "pending", 0, 0.0], ["api", "pending", 0, 0.0]])
    );
    let mut core = Logs::new();
    core.begin("a").work(1, "One", "", 0.5).end("project_complete", 1, 0.5);
    core.begin("b")
        .end("nothing_to_do", 0, 0.0)
        .begin("c")
        .end("dry_run", 1, 0.1)
        .write_in(&hub, "../core");
    assert_eq!(standings(&hub)[0], json!(["core", "completed", 1, 0.5]));
    hub.write(&format!("../core/{PLAN}"), "- [ ] More\n");
    assert_eq!(standings(&hub)[0][1], "pending");
}

#[test]
fn a_failure_and_what_it_holds_up_are_blocked_with_their_reasons() {
    let hub = hub();
    Logs::new()
        .begin("a")
        .work(1, "One", "", 0.5)
        .end("circuit_open", 1, 0.5)
        .write_in(&hub, "../core");
    let mut logs = orchestration();
    logs.event("repo_blocked", json!({"repo": "core", "loops": 1, "cost_usd": 0.5}));
    logs.event(
        "repo_blocked",
        json!({"repo": "api", "reason": "core did not complete"}),
    )
    .write_in(&hub, ".");
    assert_eq!(
        standings(&hub),
        json!([["core", "blocked", 1, 0.5], ["api", "blocked", 0, 0.0]])
    );
    hub.hank(&["--repos"])
        .says("core: It ended.")
        .says("api: core did not complete");
}

#[test]
fn a_hub_counts_what_a_repository_spent_before_it_finished() {
    let hub = hub();
    Logs::new().begin("a").work(1, "One", "", 0.5).write_in(&hub, "../core");
    orchestration().write_in(&hub, ".");
    assert_eq!(standings(&hub)[0], json!(["core", "crashed", 1, 0.5]));
    assert_eq!(hub.status()["cost_usd"], 0.5);
    let summary = hub.json(&["--cost-summary"]);
    assert_eq!(
        [&summary["total_cost_usd"], &summary["repos"][0]["cost_usd"]],
        [0.5, 0.5]
    );
}

#[test]
fn a_bad_list_is_named() {
    let hub = hub();
    hub.sh("rm -rf ../api");
    hub.hank(&["--repos"]).says("../api, does not exist");
    hub.write(".hank/.repos.json", r#"[{"name": "a", "path": ".", "deps": ["a"]}]"#);
    hub.hank(&["--repos"]).exits(1).says(".hank/.repos.json").says("cycle");
}
