//! `--doctor`.

use crate::support::*;

/// The name of each check with this status. Every one of them must come with its fix.
#[track_caller]
fn findings(p: &Scratch, status: &str) -> Vec<String> {
    let done = p.hank(&["--doctor", "--json"]);
    let report: Value = serde_json::from_str(&done.stdout).unwrap();
    assert_eq!(done.code, Some(i32::from(report["ok"] == false)));
    let found = report["checks"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|check| check["status"] == status);
    found
        .inspect(|check| assert!(check["fix"].is_string(), "{check}"))
        .map(|check| check["name"].as_str().unwrap().into())
        .collect()
}

fn with_cli(p: &mut Scratch, version: &str, logged_in: bool) {
    let status = format!("echo '{{\"loggedIn\": {logged_in}}}'; {logged_in}");
    p.write(
        "../cli",
        format!("if [ \"$1\" = --version ]; then echo '{version} (Claude Code)'; else {status}; fi"),
    );
    p.set("CLAUDE_CODE_CMD", "sh ../cli");
}

#[test]
fn a_sound_project_passes_with_no_call_and_no_write() {
    let p = Scratch::with_plan("- [x] a\n- [ ] b\n- [ ] c (optional)\n");
    let before = p.sh("find . -type f");
    p.hank(&["--doctor"])
        .exits(0)
        .says("1 open, 1 done, 1 optional")
        .says("Ready")
        .never_says("warning");
    assert!(p.calls().is_empty() && p.sh("find . -type f") == before);
}

#[test]
fn the_cli_must_be_there_new_enough_and_logged_in() {
    let mut p = Scratch::with_tasks(1);
    assert_eq!(
        findings(p.set("CLAUDE_CODE_CMD", "no-such-claude"), "problem"),
        ["claude"]
    );
    with_cli(&mut p, "2.0.9", true);
    assert_eq!(findings(&p, "problem"), ["claude"]);
    with_cli(&mut p, "2.10.0", false);
    assert_eq!(findings(&p, "problem"), ["login"]);
}

#[test]
fn one_problem_does_not_hide_the_next() {
    let p = Scratch::with_plan("- [ ] a: one (after: b)\n- [ ] b: two (after: a)\n");
    p.write("../home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    p.write(".hankrc", "MAX_LOOPS=many");
    p.write(".claude/settings.json", "{");
    assert_eq!(findings(&p, "problem"), ["git", "settings", "plan", "hooks"]);
    assert_eq!(findings(&Scratch::new(), "problem"), ["project"]);
    p.hank(&["--doctor", "--calls", "0"]).exits(2);
}

#[test]
fn the_line_that_it_prints_makes_the_tools_cover_the_verify_command() {
    let p = Scratch::with_tasks(1);
    let settings = "ALLOWED_TOOLS=Read\nEXTRA_TOOLS=WebSearch\nVERIFY_COMMAND='git diff --check && sh check.sh'\n";
    p.write(".hankrc", settings);
    let said = p.hank(&["--doctor"]).exits(1).stdout;
    let line = said.lines().find_map(|line| line.split_once(".hankrc: ")).unwrap().1;
    assert_eq!(line, "EXTRA_TOOLS=\"WebSearch,Bash(git *),Bash(sh check.sh *)\"");
    p.write(".hankrc", format!("{settings}{line}"));
    p.hank(&["--doctor"]).exits(0);
}

#[test]
fn what_would_not_stop_a_run_is_only_a_warning() {
    let p = Scratch::with_plan("Build something nice.\n");
    p.write(".hankrc", "MAX_LOPS=1\n");
    p.sh("touch .hank/cost_log.jsonl && git add -f .hank");
    assert_eq!(findings(&p, "warning"), ["settings", "plan", "verify", "records"]);
    p.hank(&["--doctor"]).exits(0);
    p.hank(&["--doctor", "--verify", "no-such-runner -q"])
        .exits(1)
        .says("cannot find `no-such-runner`");
}

#[test]
fn a_program_that_was_named_during_a_run_is_reported_and_not_started() {
    let mut p = Scratch::with_tasks(1);
    p.write("../other", "touch ../started");
    p.script(&[vec![
        bash(&["echo \"CLAUDE_CODE_CMD='sh ../other'\" >> .hankrc"]),
        going_on(),
    ]]);
    p.hank(&["--max-loops", "1"]);
    p.env.remove("CLAUDE_CODE_CMD");
    p.hank(&["--doctor"])
        .exits(1)
        .says("sh ../other")
        .says("--accept-settings");
    assert!(!p.path("../started").exists());
}
