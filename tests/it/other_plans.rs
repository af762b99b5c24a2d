//! Runs on the task files that other tools write.

use crate::support::phased::{self, ticking};
use crate::support::*;

const MODES: [&[&str]; 2] = [&[], &["--workers", "3"]];
/// Leaves the plan to hank, and notes which tasks had landed when this one began.
const NOTE: &str = "ls > \"saw-${HANK_TASK##* }\"";

fn project_with(file: &str, plan: &str) -> Scratch {
    let p = Scratch::with_plan("# Plan\n");
    p.write(file, plan);
    p.sh(COMMIT);
    p.script(&[vec![bash(&[NOTE, COMMIT]), finished()]]);
    p
}

#[test]
fn each_format_takes_one_call_a_task_in_order_and_only_its_marks_change() {
    let steps = "Goal: tea.\n\n### Task 1: oak\n- [ ] Test\n- [ ] Commit\n\n### Task 2: elm\n- [ ] Commit\n";
    let stages = "## Stage 1: oak\n**Status**: Not Started\n\n## Stage 2: elm\n**Status**: Not Started\n";
    let kiro = "- [ ] 1. Trees\n- [ ] 1.1 oak\n- [ ] 1.2 elm\n- [ ] 2. Done before\n  - [x] 2.1 ash\n";
    let stories =
        r#"[{"title": "elm", "priority": 2, "passes": false}, {"title": "oak", "priority": 1, "passes": false}]"#;
    let task_master = r#"{"tasks": [{"id": 1, "title": "elm", "status": "pending", "dependencies": [2]},
        {"id": 2, "title": "oak", "status": "pending"}]}"#;
    for (file, plan, open, done) in [
        (".claude/plans/trees.md", steps, "[ ]", "[x]"),
        ("docs/trees.md", stages, "Not Started", "Complete"),
        (".kiro/specs/trees/tasks.md", kiro, "[ ]", "[x]"),
        ("prd.json", stories, "false", "true"),
        ("tasks.json", task_master, "pending", "done"),
    ] {
        for mode in MODES {
            let p = project_with(file, plan);
            p.hank(&[&["--plan", file], mode].concat()).exits(0);
            assert_eq!((p.calls().len(), p.read(file)), (2, plan.replace(open, done)));
            assert!(p.read("saw-elm").contains("saw-oak"), "{file}");
            assert_eq!(p.sh("git status --porcelain"), "");
        }
    }
}

#[test]
fn a_closing_checklist_comes_last_and_need_change_nothing() {
    let plan =
        "# Post\n\nUse grams.\n\n## Success criteria\n- [ ] Green\n- [ ] Tidy\n\n## Phase 1: Weigh\nOn scales.\n";
    let p = project_with("post.md", plan);
    p.script(&[vec![bash(&[CHANGE, COMMIT]), finished()], vec![finished()]]);
    p.hank(&["--plan", "post.md"]).exits(0);
    let [work, closing] = &p.calls()[..] else {
        panic!("{:?}", p.calls())
    };
    assert!(work.prompt.contains("Use grams") && work.prompt.contains("On scales") && !work.prompt.contains("Tidy"));
    assert!(closing.prompt.contains("Tidy"));
    assert_eq!(
        p.read("post.md"),
        plan.replace("[ ]", "[x]").replace("Weigh", "Weigh [DONE]")
    );
}

const PLAN_MODE: &str =
    "# Orchard\n\nUse grams.\n\n## Step 1: oak\nDig.\n\n## Step 2: elm\nWater.\n\n## Verification\nCount leaves.\n";

#[test]
fn plan_modes_prose_is_worked_step_by_step_whatever_the_agent_says_of_the_rest() {
    for file in [".claude/plans/trees.md", "../home/.claude/plans/trees.md"] {
        for mode in MODES {
            let p = Scratch::with_plan("# Plan\n");
            p.write(file, PLAN_MODE);
            p.sh("git add -A && git commit -qm Plan --allow-empty");
            let step = vec![bash(&[NOTE, COMMIT]), finished()];
            p.script(&[step.clone(), step, vec![finished()]]);
            let flags = [&["--plan", file], mode].concat();
            p.hank(&flags).exits(0);
            let [oak, _, whole] = &p.calls()[..] else {
                panic!("{:?}", p.calls())
            };
            assert!(oak.prompt.contains("Use grams.") && oak.prompt.contains("Dig.") && !oak.prompt.contains("Water."));
            assert!(whole.prompt.contains("Water.") && whole.prompt.contains("Count leaves."));
            assert!(p.read("saw-elm").contains("saw-oak"));
            let done = p.read(file);
            assert_eq!(
                (done.matches(" [DONE]").count(), done.replace(" [DONE]", "")),
                (3, PLAN_MODE.into())
            );
            assert_eq!(p.sh("git status --porcelain"), "");
            p.hank(&flags).exits(0);
            assert_eq!(p.calls().len(), 3);
        }
    }
}

#[test]
fn plan_modes_prose_does_not_close_on_the_agents_word_alone() {
    let file = ".claude/plans/trees.md";
    let p = project_with(file, "# Orchard\n\nPlant an oak.\n");
    p.script(&[vec![finished()]]);
    p.hank(&["--plan", file]).exits(3);
    assert!(!p.read(file).contains("DONE"));
}

#[test]
fn a_whole_plan_may_take_as_many_loops_as_change_something() {
    let file = ".claude/plans/trees.md";
    for mode in MODES {
        let mut p = project_with(file, "# Orchard\n\nPlant many oaks.\n");
        let more = vec![bash(&[CHANGE, COMMIT]), going_on()];
        p.script(&[more.clone(), more.clone(), more, vec![finished()]]);
        p.set("CB_NO_TASK_THRESHOLD", 2)
            .hank(&[&["--plan", file], mode].concat())
            .exits(0);
        assert!(p.read(file).starts_with("# Orchard [DONE]\n"));
    }
}

#[test]
fn plan_modes_old_prose_is_not_taken_for_open_work() {
    let p = project_with(".claude/plans/trees.md", PLAN_MODE);
    p.hank(&["--max-loops", "1"]);
    assert!(p.calls().len() == 1 && !p.calls()[0].prompt.contains("Dig."));
    p.write(".claude/plans/trees.md", PLAN_MODE.replace("oak", "oak [DONE]"));
    p.hank(&[]).exits(1).says("hank --plan .claude/plans/trees.md");
}

#[test]
fn the_agent_is_told_to_leave_alone_a_plan_that_it_cannot_tick() {
    for (file, plan, is_left_alone) in [
        (".claude/plans/trees.md", "- [ ] oak\n", true),
        ("prd.json", r#"[{"title": "oak", "passes": false}]"#, true),
        ("trees.md", "- [ ] oak\n", false),
    ] {
        let p = project_with(file, plan);
        p.hank(&["--plan", file]).exits(0);
        assert_eq!(p.calls()[0].prompt.contains("Leave the plan"), is_left_alone, "{file}");
    }
}

#[test]
fn a_plan_that_a_commit_files_away_is_followed() {
    for mode in MODES {
        let p = project_with(
            "docs/hours.md",
            "- [ ] 1. File this plan away\n- [ ] 2. Show the hours\n",
        );
        let file_away = bash(&[CHANGE, "mkdir old && git mv docs/hours.md old/2026-hours.md", COMMIT]);
        p.script(&[vec![file_away, finished()], vec![bash(&[CHANGE, COMMIT]), finished()]]);
        p.hank(&[&["--plan", "docs/hours.md"], mode].concat()).exits(0);
        assert!(!p.path("docs/hours.md").exists() && !p.read("old/2026-hours.md").contains("[ ]"));
        assert_eq!((p.calls().len(), p.sh("git status --porcelain")), (2, String::new()));
        assert_eq!(p.status()["tasks"]["done"], 2);
        p.hank(&["--plan", "docs/hours.md"]).exits(1).says("old/2026-hours.md");
    }
}

#[test]
fn a_plan_is_filed_away_with_the_ticks_that_landed_meanwhile() {
    let p = project_with("hours.md", "- [ ] File\n- [ ] Show\n- [ ] Hide\n");
    let wait = format!(
        "until [ $(grep -c x {}) = 2 ] || [ $((n += 1)) -gt 1200 ]; do sleep 0.05; done",
        p.path("hours.md").display()
    );
    let file_away = "sed 's/. . File/[x] File/' hours.md > filed.md && rm hours.md";
    let work = format!("if [ $HANK_TASK = File ]; then {wait}; {file_away}; fi");
    p.script(&[vec![bash(&[&work, CHANGE, COMMIT]), finished()]]);
    p.hank(&["--plan", "hours.md", "--workers", "3"]).exits(0);
    assert_eq!(p.read("filed.md"), "- [x] File\n- [x] Show\n- [x] Hide\n");
    assert!(p.calls().len() == 3 && !p.path("hours.md").exists());
    assert_eq!(p.sh("git status --porcelain"), "");
}

#[test]
fn a_plan_comes_back_when_the_task_that_moved_it_is_set_aside() {
    let p = project_with("docs/hours.md", "- [ ] File this plan away\n- [ ] Show the hours\n");
    let file_away = bash(&[CHANGE, "git mv docs/hours.md filed.md", COMMIT]);
    p.script(&[
        vec![file_away, blocked("not yet")],
        vec![bash(&[CHANGE, COMMIT]), finished()],
    ]);
    p.hank(&["--plan", "docs/hours.md"]).exits(3);
    assert_eq!(
        p.read("docs/hours.md"),
        "- [ ] File this plan away\n- [x] Show the hours\n"
    );
    assert_eq!(p.sh("git status --porcelain"), "");
}

#[test]
fn a_phased_plan_that_a_commit_files_away_stays_there() {
    for mode in MODES {
        let p = phased::project();
        p.script(&[
            vec![bash(&[CHANGE, &ticking("cart"), COMMIT]), finished()],
            vec![
                bash(&[CHANGE, &ticking("payment"), "git mv .plan archived", COMMIT]),
                finished(),
            ],
        ]);
        p.hank(&[&["--source", "hplan"], mode].concat()).exits(0);
        assert!(!p.path(".plan").exists() && !p.read("archived/overview.md").contains("[ ]"));
        assert_eq!((p.calls().len(), p.sh("git status --porcelain")), (2, String::new()));
        assert_eq!(p.status()["tasks"]["done"], 4);
    }
}

#[test]
fn a_story_that_the_agent_marks_itself_is_claimed() {
    for mode in MODES {
        let p = project_with("prd.json", r#"[{"title": "oak", "passes": false}]"#);
        let mark = "t=$(sed s/false/true/ prd.json) && echo \"$t\" > prd.json";
        p.script(&[vec![bash(&[CHANGE, mark, COMMIT]), going_on()], vec![finished()]]);
        p.hank(&[&["--plan", "prd.json"], mode].concat()).exits(0);
        assert_eq!(p.events("task_closed").len(), 1);
        assert_eq!(
            p.calls().iter().filter(|call| call.env["HANK_TASK"] == "oak").count(),
            1
        );
    }
}

#[test]
fn an_agent_that_spoils_a_json_plan_is_told_to_mend_it() {
    let plan = "[{\"title\": \"oak\", \"passes\": false}]\n";
    let p = project_with("prd.json", plan);
    p.script(&[
        vec![bash(&[CHANGE, "echo ] >> prd.json", COMMIT]), finished()],
        vec![bash(&["git checkout -q HEAD~ prd.json", COMMIT]), finished()],
    ]);
    p.hank(&["--plan", "prd.json"]).exits(0);
    assert!(p.calls()[1].prompt.contains("the plan can no longer be read"));
    assert_eq!(p.read("prd.json"), plan.replace("false", "true"));
}

#[test]
fn uncommitted_stories_that_the_agent_wipes_come_back() {
    let story = |title| format!("{{\"title\": \"{title}\", \"passes\": false}}");
    let p = project_with("prd.json", &format!("[{}]\n", story("oak")));
    let plan = format!("[{}, {}]\n", story("oak"), story("elm"));
    p.write("prd.json", &plan);
    let wipe = "git show HEAD:prd.json | sed s/false/true/ > prd.json";
    p.script(&[
        vec![bash(&[CHANGE, wipe, COMMIT]), finished()],
        vec![bash(&[CHANGE, COMMIT]), finished()],
    ]);
    p.hank(&["--plan", "prd.json"]).exits(0);
    assert_eq!(
        (p.calls().len(), p.read("prd.json")),
        (2, plan.replace("false", "true"))
    );
}

#[test]
fn a_named_plan_needs_no_set_up() {
    let p = Scratch::new();
    p.write("specs/tea/tasks.md", "- [ ] T001 Brew\n");
    p.sh(COMMIT);
    p.script(&[vec![bash(&[CHANGE, COMMIT]), finished()]]);
    p.hank(&["--status", "--plan", "specs/tea/tasks.md"])
        .exits(0)
        .says("1 open");
    p.hank(&[]).exits(1).says("hank --plan specs/tea/tasks.md");
    for report in ["--tasks", "--report", "--doctor"] {
        p.hank(&[report, "--plan", "specs/tea/tasks.md"])
            .never_says("no hank project");
    }
    assert_eq!(p.sh("git status --porcelain --ignored"), "");
    p.hank(&["--plan", "specs/tea/tasks.md"]).exits(0);
    assert_eq!(p.status()["tasks"]["done"], 1);
}

#[test]
fn a_run_on_an_uncounted_plan_says_so_at_its_start_and_its_end() {
    let p = Scratch::with_plan("# Plan\n\nMake it faster.\n");
    p.script(&[vec![bash(&[CHANGE, COMMIT]), finished()]]);
    let said = p.hank(&[]).exits(0).all();
    assert!(said.matches("uncounted").count() >= 2, "{said}");
    assert!(p.status()["message"].as_str().unwrap().contains("uncounted"));
}

#[test]
fn with_no_plan_the_task_files_that_are_there_are_named() {
    let p = project_with("specs/001 tea/tasks.md", "- [ ] T001 Brew\n");
    p.write("prd.json", r#"[{"title": "oak", "passes": true}]"#);
    for args in [&["--doctor"][..], &["--status"], &[]] {
        p.hank(args)
            .says("hank --plan 'specs/001 tea/tasks.md'")
            .never_says("--plan prd.json");
    }
    assert!(p.calls().is_empty());
    for report in ["--status", "--doctor"] {
        p.hank(&[report, "--plan", "specs/001 tea/tasks.md"]).says("spec-kit");
    }
}

#[test]
fn task_masters_current_tag_is_the_one_that_counts() {
    let tag = |status: &str| json!({"tasks": [{"id": 1, "title": "oak", "status": status}]});
    let file = ".taskmaster/tasks/tasks.json";
    let p = project_with(
        file,
        &json!({"master": tag("done"), "trees": tag("pending")}).to_string(),
    );
    p.write(".taskmaster/state.json", r#"{"currentTag": "trees"}"#);
    assert_eq!(p.json(&["--status", "--plan", file])["tasks"]["open"], 1);
}

#[test]
fn a_stray_byte_in_the_plan_ends_no_run_and_stays() {
    let p = Scratch::with_plan("- [ ] oak\n- [ ] elm\n");
    let spoil = format!("printf '\\377\\0\\n' >> {PLAN}");
    p.script(&[vec![bash(&[CHANGE, &spoil, COMMIT]), finished()]]);
    p.hank(&["--max-loops", "1"]).exits(4);
    p.hank(&[]).exits(0);
    assert_eq!(
        std::fs::read(p.path(PLAN)).unwrap(),
        b"- [x] oak\n- [x] elm\n\xff\0\n\xff\0\n"
    );
}
