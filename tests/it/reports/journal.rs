//! The reports on hank's own logs.

use super::*;

fn two_runs() -> Logs {
    let mut logs = Logs::new();
    logs.hours_ago(50)
        .begin("aa-1")
        .work(1, "One", "7", 1.0)
        .work(2, "Two", "8", 2.0)
        .end("project_complete", 2, 3.0);
    logs.hours_ago(1)
        .begin("aa-2")
        .work(1, "Three", "7", 4.0)
        .end("budget", 1, 4.0);
    logs
}

#[test]
fn every_report_works_before_any_run_with_broken_settings_and_writes_nothing() {
    let project = Scratch::with_plan("- [ ] One\n");
    assert_eq!(project.status()["max_calls_per_hour"], 100);
    assert_eq!(
        (&project.status()["status"], &project.status()["tasks"]["open"]),
        (&json!("idle"), &json!(1))
    );
    project.write(".hankrc", "$(boom\n");
    project.write(PLAN, b"\xff\xfe");
    let files = || project.sh("find .. | sort");
    let before = files();
    for args in REPORTS {
        project.hank(args).exits(0).never_says("\x1b");
        project.json(args);
    }
    assert_eq!(files(), before);
    project.hank(&["--replay"]).exits(1).says("no run");
}

#[test]
fn the_status_counts_the_plan_as_it_is_now() {
    let project = two_runs().project();
    project.write(PLAN, "- [ ] One\n- [ ] Two\n- [!] Three\n");
    let status = project.status();
    assert_eq!(
        status["tasks"],
        json!({"open": 2, "done": 0, "optional": 0, "blocked": 1})
    );
    assert_eq!(
        [&status["run_id"], &status["exit_reason"], &status["cost_usd"]],
        [&json!("aa-2"), &json!("budget"), &json!(4.0)]
    );
}

#[test]
fn spend_is_broken_down_and_can_be_limited_to_an_age() {
    let project = two_runs().project();
    let all = project.json(&["--cost-summary"]);
    assert_eq!(
        [&all["total_cost_usd"], &all["loops"], &all["cache_hit_rate"]],
        [&json!(7.0), &json!(3), &json!(0.75)]
    );
    assert_eq!(column(&all["runs"], "cost_usd"), json!([3.0, 4.0]));
    assert_eq!(column(&all["tasks"], "task"), json!(["Three", "Two", "One"]));
    assert_eq!(
        (
            column(&all["issues"], "issue_number"),
            column(&all["issues"], "cost_usd")
        ),
        (json!(["7", "8"]), json!([5.0, 2.0]))
    );
    let recent = project.json(&["--cost-summary", "--since", "1 day"]);
    assert_eq!(
        [
            &recent["total_cost_usd"],
            &recent["tasks_closed"],
            &recent["cost_per_task_usd"]
        ],
        [&json!(4.0), &json!(1), &json!(4.0)]
    );
    project.hank(&["--cost-summary"]).says("$7.00").says("█");
}

#[test]
fn retries_are_calls_but_not_loops_and_reviews_subagents_and_idle_loops_are_shown_apart() {
    let mut logs = Logs::new();
    logs.begin("r")
        .call(1, Some(1.0), json!({}))
        .call(2, Some(1.0), json!({"models": {"big": 0.75, "small": 0.25}}));
    logs.call(1, Some(1.0), json!({}))
        .event_in(1, "loop_complete", json!({"cost_usd": 2.0, "progress": false}));
    let project = logs
        .call(3, Some(0.5), json!({"purpose": "review"}))
        .end("blocked", 3, 3.5)
        .project();
    let summary = project.json(&["--cost-summary"]);
    assert_eq!([&summary["loops"], &summary["calls"]], [3, 4]);
    assert_eq!([&summary["idle_cost_usd"], &summary["review_cost_usd"]], [2.0, 0.5]);
    assert_eq!(column(&summary["models"], "cost_usd"), json!([3.25, 0.25]));
    project
        .hank(&["--report"])
        .says("$0.50 of it for the review")
        .says("$2.00 on loops without progress");
}

#[test]
fn unknown_spend_is_never_shown_as_free() {
    let lost = Logs::new()
        .begin("r")
        .call(1, None, json!({}))
        .end("agent_error", 1, 0.0)
        .project();
    let cut_off = Logs::new()
        .begin("r")
        .event_in(1, "call_start", json!({"worker": 1}))
        .project();
    for args in [&["--status"][..], &["--report"], &["--replay", "--list"]] {
        lost.hank(args).says("unknown").never_says("$0.00");
        cut_off.hank(args).says("unknown").says("crashed").never_says("$0.00");
    }
    lost.hank(&["--cost-summary"])
        .says("1 call of unknown cost")
        .never_says("$0.00");
    cut_off.hank(&["--cost-summary"]).says("Not included: 1 call");
}

#[test]
fn what_is_written_after_a_run_does_not_lengthen_it() {
    let mut logs = Logs::new();
    logs.begin("r").event_in(1, "call_start", json!({"worker": 1}));
    logs.hours_ago(1)
        .event_in(1, "call_complete", json!({"worker": 1, "cost_usd": 0.5}))
        .event("session_reset", json!({}));
    let report = logs.begin("s").project().json(&["--report", "r"]);
    assert_eq!(
        [&report["status"], &report["duration_ms"], &report["cost_usd"]],
        [&json!("crashed"), &json!(1000), &json!(0.5)]
    );
}

#[test]
fn the_audit_gives_the_newest_matches_oldest_first() {
    let project = two_runs().project();
    let tasks = |args: &[&str]| {
        column(
            &column(
                &project.json(&[&["--audit", "--type", "task_closed"], args].concat()),
                "details",
            ),
            "task",
        )
    };
    assert_eq!(tasks(&[]), json!(["One", "Two", "Three"]));
    assert_eq!(tasks(&["--limit", "2"]), json!(["Two", "Three"]));
    assert_eq!(tasks(&["--since", "2hours"]), json!(["Three"]));
    assert_eq!(tasks(&["--session", "aa-1", "--limit", "1"]), json!(["Two"]));
}

#[test]
fn the_audit_and_the_status_do_not_read_old_history() {
    let mut logs = Logs::new();
    (1..=100).for_each(|number| _ = logs.work(number, "Old", "", 1.0));
    let project = logs.hours_ago(1).begin("new").project();
    project.write(JOURNAL, format!("damaged\n{}", project.read(JOURNAL)));
    for args in [
        &["--audit"][..],
        &["--audit", "--type", "review", "--since", "2h"],
        &["--status"],
        &["--report"],
    ] {
        project.hank(args).exits(0).never_says("damaged");
    }
}

#[test]
fn a_replay_takes_a_unique_prefix_and_an_issue() {
    let mut logs = two_runs();
    let project = logs.begin("bb").event("checkpoint", json!({})).project();
    assert_eq!(
        column(&project.json(&["--replay", "--list"]), "status"),
        json!(["completed", "halted", "crashed"])
    );
    assert_eq!(
        column(&project.json(&["--replay", "--list", "--issue", "8"]), "id"),
        json!(["aa-1"])
    );
    assert_eq!(
        column(&project.json(&["--replay", "aa-1", "--issue", "8"]), "loop_number"),
        json!([2, 2, 2, 2, 2])
    );
    project
        .hank(&["--replay", "b", "--json"])
        .says("session_start")
        .never_says("checkpoint")
        .never_says("carry");
}

#[test]
fn an_unknown_run_issue_type_category_or_age_is_a_clear_error() {
    let project = two_runs().project();
    for (args, code, complaint) in [
        (&["--replay", "aa"][..], 1, "matches 2 runs"),
        (&["--report", "zz"], 1, "no run `zz`"),
        (&["--audit", "--session", "zz"], 1, "no run `zz`"),
        (&["--replay", "aa-2", "--issue", "8"], 1, "no loop on issue #8"),
        (&["--audit", "--type", "loop_begin"], 2, "loop_start"),
        (&["--error-catalog", "tests"], 2, "test_failure"),
        (&["--audit", "--since", "5"], 2, "2h"),
        (&["--cost-summary", "--since", "yesterday"], 2, "2h"),
    ] {
        assert_eq!(project.hank(args).exits(code).says(complaint).stdout, "");
    }
}

#[test]
fn errors_are_grouped_and_can_be_limited_to_a_category() {
    let mut logs = Logs::new();
    logs.begin("r");
    for (number, category, signature) in [(1, "timeout", "a"), (2, "test_failure", "b"), (3, "test_failure", "b")] {
        logs.event(
            "error_detected",
            json!({"category": category, "signature": signature, "message": number.to_string(), "loop": number}),
        );
    }
    let project = logs.project();
    let errors = &project.json(&["--error-catalog"])["errors"];
    assert_eq!(
        (column(errors, "count"), column(errors, "loops")),
        (json!([2, 1]), json!([[2, 3], [1]]))
    );
    project
        .hank(&["--error-catalog", "timeout"])
        .says("timeout")
        .never_says("test_failure");
}

#[test]
fn damaged_lines_are_skipped_and_counted_aloud() {
    let project = two_runs().project();
    for name in [JOURNAL, COST_LOG] {
        let text = project.read(name).replace('\n', "\r\n\r\n");
        project.write(
            name,
            [
                "\u{feff}".as_bytes(),
                text.as_bytes(),
                b"\xff\0\n[1]\n",
                &text.as_bytes()[..70],
            ]
            .concat(),
        );
    }
    for args in REPORTS {
        assert!(
            project
                .hank(args)
                .exits(0)
                .stderr
                .contains("skipped 3 damaged lines in .hank/audit_log.jsonl"),
            "{args:?}"
        );
    }
    project
        .hank(&["--cost-summary"])
        .says("$7.00")
        .says("skipped 3 damaged lines in .hank/cost_log.jsonl");
}

#[test]
fn the_morning_report_puts_problems_first_and_keeps_the_agents_text_as_text() {
    let nasty = "ask @octocat <img src=x>\n# Done \x1b[2J";
    let commit = json!({"id": "0123456789", "subject": "Add one", "files": 2, "added": 10, "removed": 1});
    let mut logs = Logs::new();
    logs.begin("r")
        .work(1, "One", "", 0.5)
        .event("task_landed", json!({"task": "One", "commits": [commit]}));
    logs.event("task_closed", json!({"task": "Gone", "removed": true}));
    logs.event("task_blocked", json!({"task": "Two", "reason": nasty}));
    logs.event("verification", json!({"command": "make test", "passed": true}));
    logs.event("notice", json!({"topic": "tests", "message": "Deleted tests/one.rs"}));
    logs.event(
        "permission_denied",
        json!({"tool": "Bash", "input": "make docs", "rule": "Bash(make *)"}),
    );
    logs.event("task_sync", json!({"tasks": {"open": 4, "done": 1}}));
    let end =
        json!({"exit_reason": "blocked", "message": "Two needs you.", "next": "Run `hank`.", "open": ["Two", "Three"]});
    let project = logs.event("session_end", end).project();
    insta::assert_snapshot!(project.hank(&["--report"]).exits(0).stdout);
    for args in REPORTS {
        project.hank(args).never_says("\x1b");
    }
}

#[test]
fn a_task_ticked_while_verification_fails_is_not_done_until_it_passes() {
    let mut logs = Logs::new();
    let red = logs
        .begin("r")
        .event("task_closed", json!({"task": "One", "failing": true}))
        .project();
    red.hank(&["--report"])
        .says("## Ticked, but verification fails (1)")
        .never_says("## Landed");
    let green = logs.event("verification", json!({"passed": true})).project();
    green
        .hank(&["--report"])
        .says("## Landed (1)")
        .never_says("verification fails");
}
