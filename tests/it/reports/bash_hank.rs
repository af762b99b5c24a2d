//! The reports on logs in bash Hank's shapes.

use super::*;

impl Logs {
    fn bash_run(&mut self, figures: &[(f64, u64)]) -> &mut Self {
        self.run.clear();
        self.event(
            "session_start",
            json!({"mode": "build", "source": "plan", "max_calls_per_hour": 100}),
        );
        for (number, &(figure, tokens)) in (1..).zip(figures) {
            let issue = if number == 2 { "7" } else { "" };
            self.event("loop_start", json!({"loop": number}));
            self.event(
                "loop_complete",
                json!({"files_changed": 1, "cost_usd": 0, "issue_number": issue}),
            );
            let timestamp = self.tick();
            self.costs.push(json!({
                "timestamp": timestamp, "loop": number, "cost_usd": 0, "total_cost_usd": figure, "input_tokens": tokens,
                "session_id": "", "issue_number": issue, "model": "",
            }));
        }
        self.event("loop_start", json!({"loop": figures.len() + 1}));
        self.event("exit_signal", json!({"reason": "completion_signals"}))
    }
}

/// One run with a cost per call, then one with running totals.
fn history() -> Logs {
    let mut logs = Logs::new();
    logs.bash_run(&[(3.0, 300), (1.0, 100)])
        .bash_run(&[(0.5, 50), (1.0, 50), (1.25, 25)]);
    logs
}

#[test]
fn each_run_has_a_stable_id_and_its_estimated_cost() {
    let project = history().project();
    let runs = project.json(&["--replay", "--list"]);
    assert_eq!(
        column(&runs, "id"),
        json!(["bash-20260301-100001", "bash-20260301-100010"])
    );
    assert_eq!(
        (column(&runs, "cost_usd"), column(&runs, "loops")),
        (json!([4.0, 1.25]), json!([2, 3]))
    );
    assert_eq!(project.json(&["--report", "bash-20260301-10000"])["cost_usd"], 4.0);
    let status = project.status();
    assert_eq!(
        [&status["run_id"], &status["cost_usd"], &status["loop_count"]],
        [&runs[1]["id"], &json!(1.25), &json!(3)]
    );
    project.hank(&["--cost-summary"]).says("$5.25 (an estimate)");
}

#[test]
fn runs_that_began_in_the_same_second_are_told_apart() {
    let mut logs = history();
    logs.events = vec![logs.events[0].clone(); 2];
    let project = logs.project();
    assert_eq!(
        column(&project.json(&["--replay", "--list"]), "id"),
        json!(["bash-20260301-100001", "bash-20260301-100001-2"])
    );
    assert_eq!(project.json(&["--report"])["run_id"], "bash-20260301-100001-2");
}

#[test]
fn a_replay_merges_the_cost_rows_in() {
    let events = history()
        .project()
        .json(&["--replay", "bash-20260301-100010", "--issue", "7"]);
    assert_eq!(
        column(&events, "event_type"),
        json!(["loop_start", "loop_complete", "loop_completed"])
    );
    assert_eq!(events[2]["data"]["cost_usd"], 0.5);
}

#[test]
fn hanks_own_rows_add_to_the_old_ones_with_or_without_a_journal() {
    let project = history()
        .begin("new")
        .work(4, "One", "7", 2.0)
        .end("project_complete", 1, 2.0)
        .project();
    let summary = project.json(&["--cost-summary"]);
    assert_eq!(
        [
            &summary["total_cost_usd"],
            &summary["issues"][0]["cost_usd"],
            &summary["cost_per_task_usd"]
        ],
        [7.25, 3.5, 2.0]
    );
    project.sh(&format!("rm {JOURNAL}"));
    assert_eq!(
        column(&project.json(&["--cost-summary"])["runs"], "cost_usd"),
        json!([5.25, 2.0])
    );
}
