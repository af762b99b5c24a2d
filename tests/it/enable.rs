//! `hank-enable` and `hank-enable-ci` without a terminal.

use crate::support::*;

const FILES: [&str; 5] = [
    ".hankrc",
    ".hank/PROMPT.md",
    ".hank/PROMPT_plan.md",
    PLAN,
    ".hank/AGENTS.md",
];

fn is_untouched(p: &Scratch) -> bool {
    !p.path(".hank").exists() && !p.path(".hankrc").exists()
}

#[test]
fn what_is_detected_stays_a_comment_and_still_applies() {
    let p = Scratch::new();
    p.write("Cargo.toml", "[package]\nname = 'a$b'\n");
    p.write("tests/a.rs", "");
    let result = p.json(&["enable-ci"]);
    assert_eq!(
        [&result["success"], &result["project_name"], &result["project_type"]],
        [&json!(true), &json!("a$b"), &json!("rust")]
    );
    assert!(
        FILES
            .iter()
            .all(|file| p.path(file).is_file() && result["files_created"].as_array().unwrap().contains(&json!(file)))
    );
    assert!(p.path(".hank/specs").is_dir() && hank::model::plan::is_stub(&p.read(PLAN)));
    assert!(
        p.read(".hankrc").contains("\n# VERIFY_COMMAND=\"cargo test\"\n")
            && p.read(".hank/AGENTS.md").contains("`cargo test`")
    );
    let config = p.json(&["--show-config"]);
    assert_eq!(
        [&config["VERIFY_COMMAND"]["source"], &config["PROJECT_NAME"]["value"]],
        ["detected", "a$b"]
    );
    p.sh("git check-ignore .hank/cost_log.jsonl");
}

#[test]
fn every_comment_in_the_new_settings_is_valid_once_uncommented() {
    let p = Scratch::new();
    p.hank(&["enable"]).exits(0);
    let is_setting = |line: &&str| line.contains('=') && line.split('=').next().unwrap().split(' ').count() <= 2;
    let text = p.read(".hankrc");
    let lines: Vec<_> = text
        .lines()
        .filter_map(|line| line.strip_prefix("# "))
        .filter(is_setting)
        .collect();
    p.write(".hankrc", lines.join("\n"));
    assert!(lines.len() > 8 && p.hank(&["--show-config"]).exits(0).stderr.is_empty());
}

#[test]
fn flags_become_settings() {
    let p = Scratch::new();
    let verify = "test \"$(echo `a`)\" = '\\'";
    p.hank(&[
        "enable",
        "--verify",
        verify,
        "--budget",
        "$7.5",
        "--extra-tools",
        "Bash(jq *) websearch",
        "--hooks",
    ])
    .exits(0);
    let config = p.json(&["--show-config"]);
    let values = ["VERIFY_COMMAND", "MAX_COST_USD", "EXTRA_TOOLS"].map(|key| config[key]["value"].clone());
    assert_eq!(values, [json!(verify), json!(7.5), json!(["Bash(jq *)", "WebSearch"])]);
    assert!(p.read(".claude/settings.json").contains("hank hook"));
}

#[test]
fn each_failure_has_bash_hanks_exit_code_and_changes_nothing() {
    let p = Scratch::new();
    p.write("empty.md", "\u{feff}\r\n");
    for (args, code) in [
        ("--from jira", 1),
        ("--from beads", 1),
        ("--from github", 1),
        ("--prd empty.md", 1),
        ("--actions 0", 1),
        ("--bogus", 3),
        ("--budget lots", 3),
        ("--from prd", 4),
        ("--from prd --prd gone.md", 4),
    ] {
        let done = p
            .hank(
                &["enable-ci", "--json"]
                    .into_iter()
                    .chain(args.split(' '))
                    .collect::<Vec<_>>(),
            )
            .exits(code);
        let [out, err] = [&done.stdout, &done.stderr].map(|text| serde_json::from_str::<Value>(text).unwrap());
        assert!(
            out["success"] == false && out["code"] == code && err["error"].is_string() && is_untouched(&p),
            "{args}"
        );
    }
    p.hank(&["enable", "--from", "jira"]).exits(2);
    p.hank(&["enable", "--try", "--verify", "echo it broke; false"])
        .exits(1)
        .says("it broke");
    assert!(is_untouched(&p) && p.hank(&["enable-ci", "--quiet"]).exits(0).all().is_empty());
    p.hank(&["enable-ci"]).exits(2).says("--force");
    p.hank(&["enable"]).exits(2).says("--force");
    assert_eq!(p.json(&["enable-ci", "-v"])["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn force_keeps_a_copy_of_everything_that_it_replaces_each_time() {
    let p = Scratch::new();
    for round in ["first", "second"] {
        FILES
            .iter()
            .for_each(|file| p.write(file, format!("the {round} of mine")));
        p.hank(&["enable-ci", "--force"]).exits(0).says(".hank/backups/");
    }
    for round in ["first", "second"] {
        let copies = p.sh(&format!("grep -rl 'the {round} of mine' .hank .hankrc"));
        assert_eq!(
            copies.lines().filter(|copy| copy.starts_with(".hank/backups/")).count(),
            FILES.len()
        );
        assert_eq!(copies.lines().count(), FILES.len());
    }
}

#[test]
fn a_half_made_project_is_completed_and_its_plan_is_added_to_not_shadowed() {
    let p = Scratch::new();
    p.write("fix_plan.md", "- [x] Old\r\n");
    p.write(".hank/AGENT.md", "notes");
    p.write(".hankrc", "MAX_LOOPS=3 # mine\n");
    p.write("docs/PRD.md", "- [ ] Old\n- [ ] New\n");
    p.hank(&["enable-ci", "--budget", "5"]).exits(0);
    assert_eq!(
        p.read("fix_plan.md"),
        "- [x] Old\r\n\r\n## Imported\r\n\r\n- [ ] New\r\n"
    );
    assert_eq!(p.read(".hankrc"), "MAX_LOOPS=3 # mine\nMAX_COST_USD=5\n");
    assert!(!p.path(PLAN).exists() && !p.path(".hank/AGENTS.md").exists() && p.path(".hank/specs/PRD.md").exists());
}

#[test]
fn a_write_that_fails_undoes_the_others() {
    let p = Scratch::new();
    p.write(".hank/PROMPT.md", "mine");
    p.write(".hank/AGENTS.md/in-the-way", "");
    p.hank(&["enable-ci", "--force"]).exits(1).says("AGENTS.md");
    assert_eq!(
        (p.sh("ls -A .hank").as_str(), p.read(".hank/PROMPT.md").as_str()),
        ("AGENTS.md\nPROMPT.md", "mine")
    );
}

#[test]
fn beads_are_imported_through_bd_with_the_projects_filter() {
    let p = Scratch::new();
    let issues =
        json!([{"id": "b-1", "title": "Fix\nit"}, {"id": "b-2", "title": "Old", "status": "closed"}, {"id": "b-3"}]);
    p.write(
        "../bin/bd",
        format!("#!/bin/sh\necho \"$@\" > ../asked\nprintf %s '{issues}'\n"),
    );
    p.sh("chmod +x ../bin/bd && mkdir .beads && echo 'BEADS_FILTER=status:open,label:api' > .hankrc");
    assert_eq!(p.json(&["enable-ci"])["tasks_imported"], 1);
    assert_eq!(p.read("../asked"), "list --json --limit 0 --status open --label api\n");
    assert_eq!(p.read(PLAN), "# Implementation Plan\n\n- [ ] [b-1] Fix it\n");
}

#[test]
fn a_document_is_imported_unasked_only_by_enable_ci_or_through_task_sources() {
    for (command, settings, is_imported) in [
        ("enable", "", false),
        ("enable", "TASK_SOURCES=local,prd", true),
        ("enable-ci", "", true),
    ] {
        let p = Scratch::new();
        p.write("specs/shop-prd.md", "1. Add a cart\n");
        p.write("inspect.md", "1. Not requirements\n");
        p.write(".hankrc", settings);
        p.hank(&[command]).exits(0);
        assert_eq!(
            p.read(PLAN).contains("- [ ] Add a cart"),
            is_imported,
            "{command} {settings}"
        );
    }
}

#[test]
fn a_workflow_is_added_to_a_project_without_starting_it_afresh() {
    let p = Scratch::new();
    p.hank(&["enable", "--budget", "7"]).exits(0);
    p.write(PLAN, "- [ ] Mine\n");
    p.hank(&["enable", "--actions"]).exits(0);
    p.hank(&["enable", "--actions", "3"]).exits(1).says("--force");
    p.hank(&["enable", "--actions", "3", "--force"]).exits(0);
    let workflow = p.read(".github/workflows/hank.yml");
    assert!(workflow.contains("1, 2, 3") && workflow.contains("--budget 7 ") && p.read(PLAN) == "- [ ] Mine\n");
    assert!(
        p.sh("cat .hank/backups/*/.github/workflows/hank.yml")
            .contains("[1, 2]")
    );
}
