//! `hank hook`, given the input that Claude Code would give it.

use std::time::{Duration, SystemTime};

use crate::support::phased::{self, OVERVIEW, OVERVIEW_FILE, checklist, tick_all};
use crate::support::*;

const EVENTS: [&str; 5] = [
    "session-start",
    "user-prompt-submit",
    "pre-tool-use",
    "post-tool-use",
    "stop",
];

/// The context that the hook adds, or its reason for refusing a stop; empty if it is silent.
#[track_caller]
fn hook_in(p: &Scratch, folder: &str, event: &str, input: Value) -> String {
    let stdout = p.hank_in(folder, &["hook", event], &input.to_string()).exits(0).stdout;
    if stdout.is_empty() {
        return stdout;
    }
    let answer: Value = serde_json::from_str(&stdout).unwrap();
    let text = if event == "stop" {
        &answer["reason"]
    } else {
        &answer["hookSpecificOutput"]["additionalContext"]
    };
    text.as_str().unwrap().to_owned()
}

#[track_caller]
fn hook(p: &Scratch, event: &str, input: Value) -> String {
    hook_in(p, ".", event, input)
}

fn speaks(p: &Scratch, event: &str, input: Value) -> bool {
    !hook(p, event, input).is_empty()
}

#[test]
fn a_prompt_and_a_new_session_bring_the_active_phase_and_no_other() {
    let p = phased::project();
    for event in &EVENTS[..2] {
        let text = hook(&p, event, json!({"session_id": "a"}));
        assert!(
            ["Sell teapots", "The spec of cart", "- [ ] Remove items"]
                .iter()
                .all(|part| text.contains(part))
        );
        assert!(!text.contains("The spec of payment"));
    }
}

#[test]
fn oversized_files_are_cut_to_the_limit_with_the_overview_and_open_items_kept() {
    let p = phased::project();
    let fitted = |wanted: &[&str]| {
        let text = hook(&p, "user-prompt-submit", json!({}));
        assert!(
            text.encode_utf16().count() <= 10_000 && wanted.iter().all(|part| text.contains(part)),
            "{text}"
        );
    };
    p.write(".plan/phases/cart/spec.md", "🫖".repeat(20_000));
    p.write(
        &checklist("cart"),
        "- [x] Something done long ago\n".repeat(2000) + "- [ ] Remove items\n",
    );
    fitted(&["## Blockers", "Remove items", "🫖", "Read .plan/phases/cart/spec.md"]);
    p.write(&checklist("cart"), "- [ ] One of very many\n".repeat(2000));
    p.write(OVERVIEW_FILE, OVERVIEW.to_owned() + &"More words\n".repeat(2000));
    fitted(&[
        "Sell teapots",
        "One of very many",
        "Read .plan/overview.md",
        "Read .plan/phases/cart/checklist.md",
    ]);
}

#[test]
fn each_conversation_gets_the_overview_at_first_on_a_change_and_every_tenth_call() {
    let p = phased::project();
    let due = |input: Value| speaks(&p, "pre-tool-use", input);
    assert_eq!(
        (1..=22).filter(|_| due(json!({"session_id": "a"}))).collect::<Vec<_>>(),
        [1, 11, 21]
    );
    assert!(due(json!({"session_id": "a", "agent_id": "sub"})) && !due(json!({"session_id": "a", "agent_id": "sub"})));
    assert!(due(json!({})) && due(json!({})) && !due(json!({"session_id": "a"})));
    p.write(OVERVIEW_FILE, OVERVIEW.replace("teapots", "kettles"));
    assert!(hook(&p, "pre-tool-use", json!({"session_id": "a"})).contains("kettles"));
    assert_eq!(p.sh("git status --porcelain --ignored"), "M .plan/overview.md");
}

#[test]
fn parallel_calls_are_each_counted_once() {
    let p = phased::project();
    let given: usize = std::thread::scope(|scope| {
        let calls = || {
            (0..5)
                .filter(|_| speaks(&p, "pre-tool-use", json!({"session_id": "../a"})))
                .count()
        };
        [(); 8]
            .map(|()| scope.spawn(calls))
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .sum()
    });
    assert_eq!(given, 4);
}

#[test]
fn idle_conversations_are_forgotten_and_a_torn_record_is_survived() {
    let p = phased::project();
    let records = || {
        std::fs::read_dir(p.base.join("home/.local/state/hank/hooks"))
            .unwrap()
            .map(|file| file.unwrap().path())
    };
    assert!(
        ["a", "b"]
            .iter()
            .all(|session| speaks(&p, "pre-tool-use", json!({"session_id": session})))
    );
    records().for_each(|file| std::fs::write(file, "{\"cal").unwrap());
    assert!(speaks(&p, "pre-tool-use", json!({"session_id": "a"})));
    let long_ago = SystemTime::now() - Duration::from_secs(30 * 86_400);
    records().for_each(|file| std::fs::File::open(file).unwrap().set_modified(long_ago).unwrap());
    let before = records().count();
    hook(&p, "pre-tool-use", json!({"session_id": "c"}));
    assert_eq!(records().count(), before - 1);
}

#[test]
fn only_edits_outside_the_plan_bring_a_reminder() {
    let mut p = phased::project();
    p.set("HPLAN_INJECT_EVERY", 2);
    let reminds = |tool: &str, file: &str| {
        let input = json!({"session_id": "a", "tool_name": tool, "tool_input": {"file_path": file}});
        hook(&p, "post-tool-use", input).contains(".plan/phases/cart/checklist.md")
    };
    assert!(!reminds("Read", "a.txt") && !reminds("Edit", ".plan/errors.md") && !reminds("Edit", "src/../.plan/a"));
    assert_eq!(
        [".plan/../a.txt", "b.txt", ".planet/c"].map(|file| reminds("Write", file)),
        [true, false, true]
    );
}

#[test]
fn a_stop_is_refused_again_only_after_a_tick_or_a_new_prompt() {
    let p = phased::project();
    let stop = |again: bool| hook(&p, "stop", json!({"session_id": "a", "stop_hook_active": again}));
    let reason = stop(false);
    assert!(
        ["Remove items", "payment", "waiting for the user"]
            .iter()
            .all(|part| reason.contains(part)),
        "{reason}"
    );
    assert!(stop(true).is_empty() && !stop(false).is_empty());
    tick_all(&p, "cart");
    assert!(stop(true).contains("hank plan advance") && stop(true).is_empty());
    assert!(!speaks(&p, "stop", json!({"stop_hook_active": true})));
}

#[test]
fn a_stop_sees_a_tick_in_a_checklist_that_it_has_read_before() {
    let p = phased::project();
    let reason = || hook(&p, "stop", json!({}));
    let backdate = "find .plan -name checklist.md -exec touch -t 202001010000 {} +";
    p.sh(&format!("mkdir -p ~/.local/state/hank/hooks && {backdate}"));
    let first = reason();
    assert!(first.contains("Remove items") && reason() == first);
    assert_eq!(
        p.sh("grep -l 'Remove items' ~/.local/state/hank/hooks/plan-* | wc -l")
            .trim(),
        "1"
    );
    tick_all(&p, "cart");
    p.sh(backdate);
    assert!(!reason().contains("Remove items"));
}

#[test]
fn a_stop_is_allowed_for_a_blocker_for_background_work_and_inside_a_loop() {
    let mut p = phased::project();
    assert!(!speaks(
        &p,
        "stop",
        json!({"background_tasks": [{"status": "running"}]})
    ));
    assert!(speaks(
        &p,
        "stop",
        json!({"background_tasks": [{"status": "completed"}]})
    ));
    p.write(OVERVIEW_FILE, OVERVIEW.replace("None", "Awaiting approval"));
    assert!(!speaks(&p, "stop", json!({})));
    p.write(OVERVIEW_FILE, OVERVIEW);
    assert!(!speaks(p.set("HANK_RUN", "r1"), "stop", json!({})));
}

#[test]
fn hooks_speak_until_every_box_is_ticked_unless_they_are_off() {
    let mut p = phased::project();
    let speaking = |p: &Scratch| EVENTS.iter().filter(|event| speaks(p, event, json!({}))).count();
    p.write(OVERVIEW_FILE, OVERVIEW.replace("[ ]", "[x]"));
    tick_all(&p, "cart");
    assert_eq!(speaking(&p), 5);
    assert_eq!(speaking(p.set("HANK_HOOKS", "off")), 0);
    tick_all(&p, "payment");
    assert_eq!(speaking(p.set("HANK_HOOKS", "on")), 0);
}

#[test]
fn the_plan_is_found_from_a_subfolder_and_a_worktree_but_not_from_another_repository() {
    let p = phased::project();
    p.sh("git rm -rq --cached .plan && git commit -qm untrack && git worktree add -q ../tree");
    p.sh("mkdir -p src/deep ../tree/src && git init -q inner");
    let found = |folder: &str| hook_in(&p, folder, "pre-tool-use", json!({})).contains("Sell teapots");
    assert_eq!(
        ["src/deep", "../tree/src", "inner", ".."].map(found),
        [true, true, false, false]
    );
}

#[test]
fn bad_input_and_a_foreign_plan_bring_silence_and_success() {
    let p = phased::project();
    let silent = |args: &[&str], stdin: &str| assert_eq!(p.hank_in(".", args, stdin).exits(0).stdout, "", "{args:?}");
    for stdin in ["", "not json", "[]", "null", "{\"session_id\": \"a\""] {
        EVENTS.iter().for_each(|event| silent(&["hook", event], stdin));
    }
    for args in [
        &["hook"][..],
        &["hook", "nope"],
        &["hook", "stop", "--nope"],
        &["hook", "--help"],
    ] {
        silent(args, "{}");
    }
    for overview in [&b"# Notes\n- [ ] Buy milk\n"[..], b"# Notes\n\xff"] {
        p.write(OVERVIEW_FILE, overview);
        EVENTS.iter().for_each(|event| silent(&["hook", event], "{}"));
    }
}

#[test]
fn a_phase_id_reaches_nothing_outside_the_phases_folder() {
    let p = phased::project();
    p.write("private/spec.md", "Not for the model");
    p.write(OVERVIEW_FILE, OVERVIEW.replace("cart", "../../private"));
    let text = hook(&p, "user-prompt-submit", json!({}));
    assert!(text.contains("Sell teapots") && !text.contains("Not for the model"));
    p.hank(&["plan", "validate"]).exits(1).says("cannot name a folder");
}

#[test]
fn the_judge_allows_denies_or_leaves_a_command_even_with_the_planning_hooks_off() {
    let mut p = Scratch::with_tasks(1);
    p.set("HANK_HOOKS", "off");
    p.sh("git config alias.up push && ln -s ../home away");
    let judge = hank::policy::permissions::Rules::default().judge(&p.root);
    let judge = serde_json::to_string(&judge).unwrap();
    for (command, decision) in [
        ("for f in *.md; do wc -l $f > count; done", json!("allow")),
        ("git up", json!("deny")),
        ("touch away/file", json!("deny")),
        ("terraform apply", Value::Null),
    ] {
        let input = json!({"cwd": p.root, "tool_name": "Bash", "tool_input": {"command": command}});
        let done = p.hank_in(".", &["hook", "judge", &judge], &input.to_string()).exits(0);
        let answer: Value = serde_json::from_str(&done.stdout).unwrap();
        assert_eq!(
            answer["hookSpecificOutput"]["permissionDecision"], decision,
            "{command}"
        );
    }
}
