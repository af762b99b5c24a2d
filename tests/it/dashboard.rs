//! `hank dash`: the server. The page is tested in a browser, by `tests/browser`.

use std::net::TcpListener;
use std::process::Stdio;

use hank::system::project::control::Control;

use crate::support::dashboard::{Dashboard, Reply};
use crate::support::staged::{COST_LOG, JOURNAL};
use crate::support::*;

#[track_caller]
fn assert_agrees_with_status(scratch: &Scratch, data: &Value) {
    for (field, value) in scratch.status().as_object().unwrap() {
        // Before any run, the timestamp is the present.
        assert!(
            data[field] == *value || field == "timestamp",
            "{field}: {} is not {value}",
            data[field]
        );
    }
}

fn titles(list: &Value) -> Vec<&str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item["title"].as_str().unwrap())
        .collect()
}

#[test]
fn a_real_run_is_streamed_and_its_figures_are_those_of_status() {
    let scratch = Scratch::with_tasks(2);
    let dashboard = Dashboard::start(&scratch, &[]);
    let mut events = dashboard.get("/api/events");
    let before = events.message_with("idle");
    assert_eq!(titles(&before["history"]["plan"]), ["Build part 1", "Build part 2"]);
    assert_agrees_with_status(&scratch, &before);

    scratch.hank(&[]).exits(0);
    events.message_with("project_complete");
    let data = dashboard.json("/api/data");
    assert_agrees_with_status(&scratch, &data);
    assert_eq!(data["history"]["recent_spend"][1]["cumulative_usd"], data["cost_usd"]);
    assert_eq!(dashboard.json("/api/runs")["runs"][0]["id"], data["run_id"]);
    let run = dashboard.json(&format!("/api/run?id={}", data["run_id"].as_str().unwrap()));
    assert!(run["report"].to_string().contains("Build part 2") && run["events"].to_string().contains("Loop 2"));
    assert_eq!(dashboard.get("/api/run?id=none").status, 404);
}

#[test]
fn only_this_machine_may_ask_and_reading_changes_nothing() {
    let scratch = Scratch::with_tasks(1);
    let mut dashboard = Dashboard::start(&scratch, &[]);
    assert!(dashboard.host.starts_with("127.0.0.1:"));
    for path in ["/", "/js/main.js", "/api/projects", "/api/data", "/api/events"] {
        let Reply { status, headers, .. } = dashboard.get(path);
        assert!(status == 200 && headers.contains("default-src 'none'") && !headers.contains("access-control"));
        assert_eq!(dashboard.ask(&format!("GET {path}"), "other.example").status, 403);
        assert_eq!(dashboard.ask(&format!("POST {path}"), "localhost").status, 405);
    }
    for path in [
        "/.hankrc",
        "/../.hankrc",
        "/js/../../.hankrc",
        "/api/data?project=..",
        "/api/events?project=/",
    ] {
        assert_eq!(dashboard.get(path).status, 404, "{path}");
    }
    dashboard.process.signal(rustix::process::Signal::TERM);
    assert_eq!(dashboard.process.wait(), Some(0));
    assert_eq!(
        scratch.sh("git status --porcelain --ignored; ls .git | grep hank || true"),
        ""
    );
}

#[test]
fn a_busy_port_and_a_path_that_is_no_project_are_clear_errors() {
    let scratch = Scratch::with_tasks(1);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    scratch
        .hank(&["dash", "--no-open", "--port", &port])
        .exits(1)
        .says(&port)
        .says("--port");
    scratch
        .hank(&["dash", "--no-open", "missing"])
        .exits(1)
        .says("missing does not exist");
    scratch.sh("git init -q ../plain");
    scratch
        .hank(&["dash", "--no-open", "../plain"])
        .exits(1)
        .says("no hank project");
}

#[test]
fn projects_with_one_name_are_told_apart_and_no_other_is_served() {
    let scratch = Scratch::new();
    for folder in ["a/app", "b/app", "c/secret"] {
        scratch.enable(folder, &format!("- [ ] Work in {folder}\n"));
    }
    let dashboard = Dashboard::start(&scratch, &["a/app", "b/app", "a/app/.hank"]);
    let projects = dashboard.json("/api/projects");
    assert_eq!(
        projects
            .as_array()
            .unwrap()
            .iter()
            .map(|each| &each["name"])
            .collect::<Vec<_>>(),
        ["app", "app-2"]
    );
    assert_eq!(
        titles(&dashboard.json("/api/data?project=app-2")["history"]["plan"]),
        ["Work in b/app"]
    );
    assert_eq!(
        dashboard
            .get(&format!("/api/data?project={}", scratch.path("c/secret").display()))
            .status,
        404
    );

    let mut overview = dashboard.get("/api/overview");
    let _run = scratch.stage("b/app", json!({}));
    assert_eq!(overview.message_with("running")["name"], "app-2");
}

#[test]
fn logs_that_are_deleted_replaced_or_rewritten_are_followed() {
    let scratch = Scratch::with_tasks(1);
    let mut run = scratch.stage(".", json!({}));
    run.whole_loop(1, "First", 1.0);
    let dashboard = Dashboard::start(&scratch, &[]);
    let mut events = dashboard.get("/api/events");
    events.message_with("First");

    scratch.sh("cp -R .hank ../saved && rm -rf .hank && cp -R ../saved .hank");
    run.whole_loop(2, "Second", 2.0);
    events.message_with("Second");
    let figures =
        || ["/cost_usd", "/totals/cost_usd"].map(|at| dashboard.json("/api/data").pointer(at).unwrap().as_f64());
    assert_eq!(figures(), [Some(3.0); 2]);

    // The same files, and longer than before.
    drop(events);
    [JOURNAL, COST_LOG]
        .into_iter()
        .for_each(|log| scratch.write(log, scratch.read(log).replace(":1.0", ":11.25")));
    assert_eq!(figures(), [Some(13.25); 2]);

    drop(run);
    scratch.sh(&format!("rm {JOURNAL} {COST_LOG}"));
    assert_eq!(figures(), [Some(0.0); 2]);
}

#[test]
fn an_update_does_not_grow_with_the_history() {
    let sizes = [3, 3000].map(|loops| {
        let scratch = Scratch::with_tasks(1);
        let mut run = scratch.stage(".", json!({}));
        (1..=loops).for_each(|number| run.whole_loop(number, "Earlier", 0.5));
        let dashboard = Dashboard::start(&scratch, &[]);
        let mut events = dashboard.get("/api/events");
        assert_eq!(events.message_with("Earlier")["totals"]["loops"], loops);
        run.event("notice", json!({"message": "Something new"}));
        events.message_with("Something new").to_string().len()
    });
    assert!(sizes[1] < sizes[0] + 200, "{sizes:?}");
}

#[test]
fn a_listener_that_stops_reading_holds_nobody_up_and_can_catch_up() {
    let scratch = Scratch::with_tasks(1);
    let run = scratch.stage(".", json!({}));
    let dashboard = Dashboard::start(&scratch, &[]);
    let (mut stalled, mut reading) = (dashboard.get("/api/events"), dashboard.get("/api/events"));
    // About 11 MB in all, which is more than a socket's buffers hold.
    for round in 0..100 {
        (0..99).for_each(|row| run.activity(1, None, &format!("{round}.{row} {}", "🧱".repeat(280))));
        run.activity(1, None, &format!("Round {round} is over"));
        reading.message_with(&format!("Round {round} is over"));
    }
    stalled.message_with("Round 99 is over");
}

#[test]
fn a_stalling_run_is_warned_of_with_its_errors_and_its_issues_costs() {
    let scratch = Scratch::with_tasks(1);
    let mut run = scratch.stage(".", json!({}));
    for (number, task, cost) in [
        (1, "#7 Login", 0.5),
        (2, "#7 Login", 0.5),
        (3, "#8 Logout", 0.4),
        (4, "", 0.5),
        (5, "", 4.0),
    ] {
        run.whole_loop(number, task, cost);
    }
    (0..2).for_each(|_| {
        run.event(
            "error_detected",
            json!({"category": "test_failure", "signature": "a", "message": "boom"}),
        )
    });
    run.event(
        "circuit_breaker_state_change",
        json!({"to_state": "HALF_OPEN", "reason": "idle"}),
    );
    let dashboard = Dashboard::start(&scratch, &[]);
    let history = &dashboard.json("/api/data")["history"];
    assert_eq!(
        titles(&history["warnings"]),
        ["No progress", "Repeated error", "Cost spike"]
    );
    assert_eq!(history["circuit"][0]["text"], "Circuit breaker half-open: idle");
    assert_eq!(
        (&history["issues"][0]["task"], &history["issues"][0]["cost_usd"]),
        (&json!("#7 Login"), &json!(1.0))
    );
    assert_eq!(dashboard.json("/api/errors")["errors"][0]["count"], 2);
}

#[test]
fn a_process_that_outlives_its_run_is_an_orphan_and_is_left_alone() {
    let scratch = Scratch::with_tasks(1);
    let run = scratch.stage(".", json!({}));
    // The scripted agent, waiting for its prompt. macOS hides the environment of its own programs, such as `sleep`.
    let words = shlex::split(&scratch.env["CLAUDE_CODE_CMD"]).unwrap();
    let mut command = scratch.command(HANK, &[&words[1], &words[2], "--session-id", "s"]);
    let mut agent = Running(
        command
            .env("HANK_RUN", &run.id)
            .env("HANK_LOOP", "1")
            .stdin(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let dashboard = Dashboard::start(&scratch, &[]);
    let roles = || {
        Value::from_iter(
            dashboard
                .json("/api/processes")
                .as_array()
                .unwrap()
                .iter()
                .map(|p| p["role"].clone()),
        )
    };
    assert_eq!(roles(), json!(["run", "agent"]));
    drop(run);
    assert_eq!(roles(), json!(["orphan"]));
    assert!(agent.0.try_wait().unwrap().is_none());
}

#[test]
fn logs_written_by_bash_hank_show() {
    let scratch = Scratch::with_tasks(1);
    let event = |second: u32, kind: &str, details: Value| {
        let timestamp = format!("2026-02-01T10:00:{second:02}+00:00");
        format!(
            "{}\n",
            json!({"timestamp": timestamp, "event_type": kind, "session_id": "", "details": details})
        )
    };
    let (mut journal, mut costs) = (event(0, "session_start", json!({"mode": "build"})), String::new());
    for (number, running_total) in [(1, 0.25), (2, 0.75)] {
        journal += &event(number * 10, "loop_start", json!({"loop": number}));
        journal += &event(
            number * 10 + 5,
            "loop_complete",
            json!({"files_changed": 1, "cost_usd": 0}),
        );
        let row = json!({
            "timestamp": format!("2026-02-01T10:00:{number}6+00:00"), "loop": number, "cost_usd": 0,
            "total_cost_usd": running_total, "output_tokens": 100, "session_id": "",
        });
        costs += &format!("{row}\n");
    }
    scratch.write(JOURNAL, journal + "{\"torn");
    scratch.write(COST_LOG, costs);
    let data = Dashboard::start(&scratch, &[]).json("/api/data");
    assert_agrees_with_status(&scratch, &data);
    assert_eq!(
        (&data["totals"]["cost_usd"], &data["totals"]["estimated"]),
        (&json!(0.75), &json!(true))
    );
    assert_eq!(data["history"]["recent_spend"][1]["cost_usd"], 0.5);
    assert_eq!(data["history"]["timeline"][1]["outcome"], "progress");
}

#[test]
fn a_real_orchestration_is_followed_into_its_repositories() {
    let scratch = Scratch::with_plan("");
    scratch.sh("git init -q ../api");
    scratch.enable("../api", "- [ ] Add the endpoint\n");
    scratch.write(
        ".hank/.repos.json",
        r#"[{"name": "api", "path": "../api", "deps": []}]"#,
    );
    let wait = bash(&["until test -f ../go || test ! -d ../home; do sleep 0.05; done"]);
    scratch.script(&[vec![
        Step::Say("Looking around".into()),
        wait,
        bash(&[CHANGE, TICK, COMMIT]),
        finished(),
    ]]);
    let dashboard = Dashboard::start(&scratch, &[]);
    let mut events = dashboard.get("/api/events");
    let mut run = scratch.start(&["--orchestrate"]);
    events.message_with("Looking around");
    let data = dashboard.json("/api/data");
    assert_eq!(
        [&data["history"]["jobs"][0]["task"], &data["processes"][0]["role"]],
        ["Add the endpoint", "run"]
    );
    scratch.write("../go", "");
    assert_eq!(run.wait(), Some(0));
    assert_agrees_with_status(&scratch, &dashboard.json("/api/data"));
}

#[test]
fn a_hub_shows_its_repositories() {
    let scratch = Scratch::with_plan("");
    ["core", "api"]
        .into_iter()
        .for_each(|folder| scratch.enable(folder, "- [ ] Build it\n"));
    let repos = json!([{"name": "api", "path": "api", "deps": ["core"]}, {"name": "core", "path": "core", "deps": []}]);
    scratch.write(".hank/.repos.json", repos.to_string());
    let dashboard = Dashboard::start(&scratch, &[]);
    let hub = scratch.stage(".", json!({"mode": "orchestrate"}));
    hub.event("repo_completed", json!({"repo": "core", "loops": 2, "cost_usd": 1.5}));
    hub.event("repo_started", json!({"repo": "api"}));
    let api = scratch.stage("api", json!({}));
    api.begin_loop(1, 1, "Build it");
    let history = &dashboard.json("/api/data")["history"];
    assert_eq!(
        [&history["repos"][0]["status"], &history["repos"][1]["status"]],
        ["completed", "in_progress"]
    );
    assert_eq!(history["jobs"][0]["who"], "api");
}

#[test]
fn diffs_and_actions_need_the_secret_and_actions_refuse_other_sites() {
    let scratch = Scratch::with_tasks(1);
    let run = scratch.stage(".", json!({}));
    let control = Control::of(&run.project);
    let dashboard = Dashboard::start(&scratch, &[]);
    let host = format!("Host: {}", dashboard.host);
    let wrong = format!("{host}\r\nAuthorization: Bearer {}0", dashboard.secret);
    let foreign = format!(
        "{host}\r\nAuthorization: Bearer {}\r\nOrigin: http://localhost:1",
        dashboard.secret
    );
    for headers in [&host, &wrong, &foreign] {
        for action in ["pause", "unpause", "stop", "say", "retry", "undo"] {
            assert_eq!(
                dashboard
                    .send(&format!("POST /api/actions/{action}"), headers, r#"{"text":"x"}"#)
                    .status,
                403
            );
        }
        assert_eq!(dashboard.send("POST /api/secret", headers, "").status, 403);
    }
    assert_eq!(dashboard.send("GET /api/diff?task=part", &wrong, "").status, 403);
    assert!(!control.pause_requested() && control.messages().is_empty());
    for path in ["/", "/api/server", "/api/projects", "/api/data", "/api/tasks"] {
        assert!(!dashboard.get(path).text().contains(&dashboard.secret));
    }

    assert_eq!(dashboard.as_page("GET /api/diff?task=part", json!({})).status, 200);
    assert_eq!(dashboard.as_page("POST /api/actions/pause", json!({})).status, 200);
    assert!(control.pause_requested());
    let refused = dashboard.as_page("POST /api/actions/retry", json!({"task": "boat"}));
    assert!(refused.status == 409 && refused.text().contains("no task matches"));
}

#[test]
fn work_that_is_verified_or_waits_to_land_is_shown_and_leaves_the_mean_alone() {
    let scratch = Scratch::with_tasks(3);
    let mut run = scratch.stage(".", json!({"workers": 2}));
    run.whole_loop(1, "Build part 1", 1.0);
    run.event("task_queued", json!({"task": "Build part 1"}));
    run.after(1).event("verification_start", json!({"worker": 0}));
    run.whole_loop(2, "Build part 2", 1.0);
    run.event("task_queued", json!({"task": "Build part 2"}));
    run.begin_loop(2, 3, "Build part 3");
    run.event("call_complete", json!({"worker": 2, "cost_usd": 5.0}));
    run.event("verification_start", json!({"worker": 2}));
    let data = Dashboard::start(&scratch, &[]).json("/api/data");
    let jobs = data["history"]["jobs"].as_array().unwrap();
    let stages: Vec<_> = jobs.iter().map(|job| json!([job["task"], job["stage"]])).collect();
    let expected = json!([
        ["Build part 3", "verifying"],
        ["Build part 1", "verifying"],
        ["Build part 2", "waiting_to_land"]
    ]);
    assert_eq!(json!(stages), expected);
    assert_eq!([&data["cost_usd"], &data["cost_per_loop_usd"]], [7.0, 1.0]);
    assert!(
        scratch
            .json(&["--tasks"])
            .as_array()
            .unwrap()
            .iter()
            .all(|task| task["state"] == "working")
    );
}

#[test]
fn a_hub_has_its_repositories_calls_errors_and_verification() {
    let scratch = Scratch::with_plan("");
    scratch.enable("api", "- [ ] Build it\n");
    scratch.write(".hank/.repos.json", r#"[{"name": "api", "path": "api", "deps": []}]"#);
    let hub = scratch.stage(".", json!({"mode": "orchestrate"}));
    let mut api = scratch.stage("api", json!({}));
    api.now = jiff::Timestamp::now();
    api.whole_loop(1, "Build it", 1.5);
    api.event(
        "error_detected",
        json!({"category": "timeout", "message": "Too slow", "loop": 1}),
    );
    hub.event("repo_completed", json!({"repo": "api", "loops": 1, "cost_usd": 1.5}));
    let dashboard = Dashboard::start(&scratch, &[]);
    let data = dashboard.json("/api/data");
    let figures = json!([
        data["calls_made_this_hour"],
        data["last_verification"]["passed"],
        data["totals"]["cost_usd"],
        data["repo_runs"]
    ]);
    assert_eq!(figures, json!([1, true, 1.5, [api.id]]));
    assert_eq!(
        dashboard.json("/api/errors")["errors"][0]["sightings"][0]["repo"],
        "api"
    );
}

#[test]
fn a_damaged_log_is_warned_of() {
    let scratch = Scratch::with_tasks(1);
    scratch.stage(".", json!({})).whole_loop(1, "First", 1.0);
    scratch.write(COST_LOG, "damaged\n");
    let warning = &Dashboard::start(&scratch, &[]).json("/api/data")["history"]["warnings"][0];
    assert!(
        warning["text"]
            .as_str()
            .unwrap()
            .contains("1 damaged line in .hank/cost_log.jsonl")
    );
}
