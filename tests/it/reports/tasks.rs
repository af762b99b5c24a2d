//! `--tasks`, `--diff` and the report by task, on journals that are written here and commits that are real.

use hank::model::text::digest;

use super::*;

const SHOP: &str =
    "- [x] Cart\n  - [x] Total\n- [ ] Pay\n- [x] Logo\n- [!] Bank\n- [ ] Cart icon\n- [ ] Gifts (optional)\n";

fn commit(project: &Scratch, change: &str) -> Value {
    let id = project.sh(&format!(
        "{change} && git add -A && git commit -qm work && git rev-parse HEAD"
    ));
    json!({"id": id, "subject": "work"})
}

impl Logs {
    fn attempt(&mut self, number: u32, task: &str, cost: f64) -> &mut Self {
        let about = json!({"loop": number, "worker": 1, "task": task, "key": digest(task)});
        self.event_in(number, "loop_start", about.clone())
            .call(number, Some(cost), json!({"task": task}))
            .event_in(number, "loop_complete", about)
    }

    fn about(&mut self, kind: &str, task: &str, mut details: Value) -> &mut Self {
        details["task"] = json!(task);
        details["key"] = json!(digest(task));
        self.event(kind, details)
    }

    fn fails(&mut self, number: u32, test: &str, got: u32) -> &mut Self {
        let error = json!({"category": "test_failure", "test": test, "signature": got.to_string(), "message": format!("got {got}"), "loop": number});
        self.event_in(number, "error_detected", error)
    }
}

/// Cart took two runs, with a commit of the user's between its two. Pay is set aside.
fn shop() -> Scratch {
    let project = Scratch::with_plan(SHOP);
    let first = commit(&project, &format!("echo one > cart.txt && echo note >> {PLAN}"));
    commit(&project, "echo mine > user.txt");
    let second = commit(&project, "printf '\\033[2Jtwo\\n' > 'cart two.txt'");
    project.sh("git switch -qc hank/task-pay");
    commit(&project, "echo half > pay.txt");
    project.sh("git switch -q main");
    let mut logs = Logs::new();
    logs.begin("one")
        .attempt(1, "Cart", 1.0)
        .fails(1, "a.py::test_sum", 41)
        .end("budget", 1, 1.0);
    logs.begin("two")
        .attempt(1, "Cart", 0.5)
        .fails(1, "a.py::test_sum", 42)
        .fails(1, "b.py::test_sum", 42);
    let doubts = json!([{"kind": "lost_tests", "detail": "test_old is gone"}]);
    logs.about(
        "task_closed",
        "Cart",
        json!({"proof": "reviewed", "commits": [first, second], "doubts": doubts}),
    );
    logs.attempt(2, "Pay", 0.25).fails(2, "a.py::test_sum", 43);
    logs.about(
        "task_blocked",
        "Pay",
        json!({"reason": "Which currency?", "branch": "hank/task-pay", "base": second["id"]}),
    );
    logs.end("blocked", 2, 0.75).write_in(&project, ".");
    project.sh("echo '*.jsonl' >> .git/info/exclude");
    project
}

#[test]
fn each_task_has_its_state_and_its_figures_over_all_runs() {
    let project = shop();
    let tasks = project.json(&["--tasks"]);
    assert_eq!(
        column(&tasks, "state"),
        json!(["landed", "landed", "set_aside", "done", "blocked", "open", "optional"])
    );
    let cart = &tasks[0];
    assert_eq!(
        json!([
            cart["proof"],
            cart["cost_usd"],
            cart["loops"],
            cart["errors"],
            cart["runs"]
        ]),
        json!(["reviewed", 1.5, 2, 3, ["one", "two"]])
    );
    assert_eq!(cart["commits"][1], project.sh("git rev-parse HEAD"));
    assert_eq!(
        [&tasks[2]["branch"], &tasks[2]["reason"]],
        ["hank/task-pay", "Which currency?"]
    );
    project
        .hank(&["--tasks"])
        .says("set aside")
        .says("Which currency?")
        .says("test_old is gone");

    project.write(PLAN, format!("- [ ] A new first task\n{SHOP}"));
    assert_eq!(project.json(&["--tasks"])[1]["id"], cart["id"]);
}

#[test]
fn a_diff_holds_only_the_tasks_own_project_content() {
    let project = shop();
    project.sh("git config diff.noprefix true && git config color.ui always && git config diff.external false");
    let diff = project
        .hank(&["--diff", "cart"])
        .exits(0)
        .says("+++ b/cart.txt")
        .says("+<U+001B>[2Jtwo");
    diff.never_says("user.txt")
        .never_says("IMPLEMENTATION_PLAN")
        .never_says("\x1b");
    let id = project.json(&["--tasks"])[2]["id"].clone();
    let set_aside = project.json(&["--diff", id.as_str().unwrap()]);
    assert_eq!(column(&set_aside["files"], "path"), json!(["pay.txt"]));
    assert_eq!(project.hank(&["--diff", "logo"]).exits(0).says("no changes").stdout, "");
}

#[test]
fn words_that_match_several_tasks_or_none_are_an_error_that_lists_them() {
    let project = shop();
    project
        .hank(&["--diff", "car"])
        .exits(1)
        .says("matches 2 tasks")
        .says("Cart icon");
    project.hank(&["--retry", "boat"]).exits(1).says("no task matches");
    project.hank(&["--diff", " "]).exits(1).says("--tasks");
}

#[test]
fn the_report_starts_with_what_needs_the_user_and_drops_what_they_have_settled() {
    let project = shop();
    let report = project
        .hank(&["--report"])
        .says("1 task landed, 1 set aside · $0.75")
        .stdout;
    let place = |text: &str| report.find(text).unwrap_or_else(|| panic!("{text} is not in {report}"));
    assert!(place("hank/task-pay") < place("test_old is gone") && place("test_old is gone") < place("## Landed (1)"));
    project.sh("git branch -D hank/task-pay");
    assert_eq!(project.json(&["--tasks"])[2]["state"], "open");
    for args in ["--report", "--status"] {
        project
            .hank(&[args])
            .never_says("Which currency?")
            .never_says("set aside");
    }
}

#[test]
fn a_retry_opens_a_task_in_the_plan_and_commits_that_alone() {
    let project = shop();
    project.write(PLAN, project.read(PLAN) + "An edit of the user's\n");
    project
        .hank(&["--retry", "bank", "--say", "The key is in .env"])
        .exits(0)
        .says("Run `hank`");
    project.hank(&["--retry", "pay"]).exits(0);
    assert_eq!(
        column(&project.json(&["--tasks"]), "state"),
        json!(["landed", "landed", "open", "done", "open", "open", "optional"])
    );
    assert_eq!(
        project.sh("git show --format= -U0 | grep '^[-+]- '"),
        "-- [!] Bank\n+- [ ] Bank"
    );
    assert!(project.sh("git diff").contains("+An edit of the user's"));
    project
        .hank(&["--status"])
        .says("Run `hank` to carry on with 3 open tasks");
    project.hank(&["--retry", "gifts"]).exits(1).says("optional");
    project.hank(&["--retry", "pay", "--status"]).exits(2);
}

#[test]
fn one_test_is_one_error_that_leads_to_every_run_and_task() {
    let errors = &shop().json(&["--error-catalog"])["errors"];
    assert_eq!(column(errors, "test"), json!(["a.py::test_sum", "b.py::test_sum"]));
    let seen = &errors[0]["sightings"];
    assert_eq!(
        [column(seen, "run_id"), column(seen, "task")],
        [json!(["one", "two", "two"]), json!(["Cart", "Cart", "Pay"])]
    );
}

#[test]
fn tasks_of_format_1_are_known_by_title_and_keep_their_past_once_they_have_a_key() {
    let project = Scratch::with_plan("- [x] One\n- [x] Two\n");
    let made = commit(&project, "echo one > one.txt");
    let mut logs = Logs::new();
    logs.begin("old")
        .event_in(1, "loop_start", json!({"loop": 1, "worker": 1, "task": "One"}));
    logs.event_in(
        1,
        "loop_complete",
        json!({"worker": 1, "task": "One", "commits": [made]}),
    );
    logs.event("task_closed", json!({"task": "One"}))
        .work(2, "Two", "", 1.0);
    logs.begin("new")
        .attempt(1, "Two", 2.0)
        .about("task_closed", "Two", json!({"proof": "tested"}));
    logs.write_in(&project, ".");
    let tasks = project.json(&["--tasks"]);
    assert_eq!(
        [column(&tasks, "state"), column(&tasks, "cost_usd")],
        [json!(["landed", "landed"]), json!([0.0, 3.0])]
    );
    project.hank(&["--diff", "one"]).says("+one");
    project.hank(&["--undo", "one"]).exits(0);
    assert_eq!(
        column(&project.json(&["--tasks"]), "state"),
        json!(["undone", "landed"])
    );
    assert!(!project.path("one.txt").exists());
}

#[test]
fn every_report_takes_a_plan_and_uses_the_projects_name() {
    let project = shop();
    project.write("other.md", "- [ ] Elsewhere\n");
    project.write(".hankrc", "PROJECT_NAME='Corner shop'\n");
    assert_eq!(
        column(&project.json(&["--tasks", "--plan", "other.md"]), "title"),
        json!(["Elsewhere"])
    );
    assert_eq!(project.json(&["--status", "--plan", "other.md"])["tasks"]["open"], 1);
    project
        .hank(&["--report", "--plan", "other.md"])
        .says("# Corner shop")
        .says("Elsewhere");
    project.hank(&["--status"]).says("Corner shop: halted");
    project
        .hank(&["--tasks", "--plan", "missing.md"])
        .exits(1)
        .says("missing.md does not exist");
}

#[test]
fn advice_goes_once_it_has_been_followed() {
    let mut logs = Logs::new();
    logs.begin("r");
    for number in 1..=30 {
        logs.event(
            "permission_denied",
            json!({"tool": "Bash", "input": number.to_string(), "rule": format!("Bash(tool{number} *)")}),
        );
    }
    let end = json!({"exit_reason": "permission_denied", "next": "Add to EXTRA_TOOLS.", "uncommitted": ["draft.py"]});
    let project = logs.event("session_end", end).project();
    project.write("draft.py", "half");
    project.hank(&["--report"]).says("Bash(tool30 *)").says("draft.py");
    let rules: Vec<_> = (1..=30).map(|number| format!("Bash(tool{number} *)")).collect();
    project.write(".hankrc", format!("EXTRA_TOOLS='{}'\n", rules.join(",")));
    project.sh("git add draft.py && git commit -qm draft");
    for args in ["--report", "--status"] {
        project
            .hank(&[args])
            .never_says("EXTRA_TOOLS")
            .never_says("draft.py")
            .says("Run `hank`");
    }
}
