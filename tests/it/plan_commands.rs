//! `hank plan`.

use std::os::unix::fs::PermissionsExt;

use crate::support::phased::{self, OVERVIEW, OVERVIEW_FILE, checklist, tick_all};
use crate::support::*;

const SETTINGS: &str = ".claude/settings.json";
const SKILL: &str = ".claude/skills/hplan/SKILL.md";

#[test]
fn a_new_plan_is_valid_and_is_never_replaced() {
    let p = Scratch::new();
    p.hank(&["plan", "status"]).exits(1).says("hank plan init");
    p.write("src/a", "");
    p.hank_in(
        "src",
        &["plan", "init", "Tea {phases}", "brew: Make it → hot", "pour out"],
        "",
    )
    .exits(0);
    p.hank(&["plan", "validate"]).exits(0);
    let status = p.json(&["plan", "status"]);
    assert_eq!(
        (&status["title"], &status["current_phase"], &status["total"]),
        (&json!("Tea {phases}"), &json!("brew"), &json!(0))
    );
    assert_eq!(
        (&status["phases"][0]["title"], &status["phases"][1]["id"]),
        (&json!("Make it → hot"), &json!("pour_out"))
    );
    let overview = p.read(OVERVIEW_FILE);
    p.hank(&["plan", "init", "Coffee", "grind"])
        .exits(1)
        .says(".plan.archived");
    assert_eq!(p.read(OVERVIEW_FILE), overview);
}

#[test]
fn a_bad_phase_name_is_refused_before_anything_is_written() {
    let p = Scratch::new();
    for name in ["../../out", "a/b", "..", ".hidden", "", "ONE"] {
        p.hank(&["plan", "init", "Tea", "one", name]).exits(1);
    }
    assert!(!p.path(".plan").exists());
}

#[test]
fn validate_gives_each_problem_its_file_line_and_fix() {
    let p = phased::project();
    p.hank(&["plan", "validate"]).exits(0);
    p.write(
        OVERVIEW_FILE,
        OVERVIEW.replace("phase: cart", "phase: crat").replace("1/2", "0/3") + &"x\n".repeat(13),
    );
    p.write(".plan/phases/cart/spec.md", "x\n".repeat(61));
    p.write(&checklist("survey"), "- [x] Read\n- [ ] Ask (after: nobody)\n");
    p.sh("mv .plan/phases/payment .plan/phases/stray");
    p.hank(&["plan", "validate"])
        .exits(1)
        .says(".plan/overview.md:26: 26 lines")
        .says(".plan/overview.md:2: current_phase `crat`")
        .says(".plan/overview.md:8: survey is ticked, but has 1 open item")
        .says(".plan/overview.md:9: cart says (0/3), which its checklist does not. Write (1/2).")
        .says(".plan/overview.md:10: the folder phases/payment is missing")
        .says("phases/stray is orphaned")
        .says(".plan/phases/cart/spec.md:61: 61 lines")
        .says(".plan/phases/survey/checklist.md:2: `(after: nobody)`")
        .says("8 problems");
}

#[test]
fn advance_waits_for_the_checklist_and_changes_only_the_lines_concerned() {
    let p = phased::project();
    let typed = OVERVIEW
        .replace('\n', "\r\n")
        .replace('→', "->")
        .replace("- [", "* [")
        .replace("payment", "Payment");
    p.write(OVERVIEW_FILE, &typed);
    p.hank(&["plan", "advance"])
        .exits(1)
        .says("Remove items")
        .says("--force");
    assert_eq!(p.read(OVERVIEW_FILE), typed);
    tick_all(&p, "cart");
    p.hank(&["plan", "advance"]).exits(0);
    let advanced = typed
        .replace("phase: cart", "phase: Payment")
        .replace("[ ] cart", "[x] cart");
    assert_eq!(
        p.read(OVERVIEW_FILE),
        advanced
            .replace("in_progress (1/2)", "complete")
            .replace("pending", "in_progress (0/1)")
    );
    p.hank(&["plan", "advance", "--force"]).exits(0).says("whole plan");
    assert_eq!(p.read(&checklist("payment")), "- [ ] Charge cards\n");
    p.hank(&["plan", "validate"]).exits(0);
}

#[test]
fn status_shows_a_bar_for_each_phase() {
    let p = phased::project();
    let half = format!("▶ cart     {}{}   1/2  Build the cart", "█".repeat(10), "░".repeat(10));
    p.hank(&["plan", "status"])
        .exits(0)
        .says(&half)
        .says("Next: Remove items")
        .never_says("\x1b");
    let cart = json!({"id": "cart", "title": "Build the cart", "status": "in_progress", "done": 1, "total": 2, "open": ["Remove items"]});
    assert_eq!(p.json(&["plan", "status"])["phases"][1], cart);
}

#[test]
fn uninstall_gives_back_the_settings_byte_for_byte() {
    let p = Scratch::new();
    let mine =
        json!({"z": 1.5, "hooks": {"Stop": [{"hooks": [{"command": "echo"}]}], "PreToolUse": []}, "b": "é", "a": []});
    let pretty = serde_json::to_string_pretty(&mine).unwrap();
    let typed = format!("\u{feff}{}\r\n", pretty.replace("  ", "\t").replace('\n', "\r\n"));
    for settings in [&pretty, &typed, "{}\n", "{\n  \"hooks\": {}\n}\n"] {
        p.write(SETTINGS, settings);
        p.hank(&["plan", "install"]).exits(0);
        let once = p.read(SETTINGS);
        p.hank(&["plan", "install"]).exits(0).says("already");
        assert!(p.read(SETTINGS) == once && once.matches("hank hook ").count() == 5 && p.path(SKILL).exists());
        p.hank(&["plan", "uninstall"]).exits(0);
        assert!(
            p.read(SETTINGS) == settings && !p.path(".claude/skills").exists(),
            "{}",
            p.read(SETTINGS)
        );
    }
}

#[test]
fn a_user_wide_install_leaves_nothing_behind() {
    let p = Scratch::new();
    p.hank(&["plan", "install", "--user"]).exits(0);
    assert!(p.path("../home").join(SKILL).exists() && !p.path(".claude").exists());
    p.hank(&["plan", "uninstall", "--user"]).exits(0);
    assert!(!p.path("../home/.claude").exists());
}

#[test]
fn settings_that_cannot_be_parsed_are_refused_untouched() {
    let p = Scratch::new();
    for settings in ["{\n\"a\": 1,\n}", "[]", "{\"hooks\": []}", "{\"hooks\": {\"Stop\": 1}}"] {
        p.write(SETTINGS, settings);
        p.hank(&["plan", "install"]).exits(1).says("settings.json");
        p.hank(&["plan", "uninstall"]).exits(1);
        assert!(p.read(SETTINGS) == settings && !p.path(SKILL).exists());
    }
}

#[test]
fn a_skill_or_hook_that_is_the_users_own_is_left_alone() {
    let p = Scratch::new();
    p.write(
        SETTINGS,
        json!({"hooks": {"Stop": [{"hooks": [{"command": "hank", "args": ["hook", "stop"]}]}]}}).to_string(),
    );
    p.hank(&["plan", "install"]).exits(0);
    assert!(!p.read(SETTINGS).contains("hank hook stop"));
    for skill in [
        p.read(SKILL).replace("two to seven", "three"),
        "Somebody else's skill".to_owned(),
    ] {
        p.write(SKILL, &skill);
        p.hank(&["plan", "install"]).exits(0).says("alone");
        p.hank(&["plan", "uninstall"]).exits(0);
        assert!(p.read(SKILL) == skill && p.read(SETTINGS).contains("\"stop\""));
    }
}

#[test]
fn installed_hooks_are_harmless_where_hank_is_missing_or_is_another_program() {
    let p = phased::project();
    p.hank(&["plan", "install"]).exits(0);
    let settings: Value = serde_json::from_str(&p.read(SETTINGS)).unwrap();
    let command = settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap();
    let run = |path: &str| {
        Done::of(
            p.command("/bin/sh", &["-c", command]).env("PATH", p.base.join(path)),
            "{}",
        )
        .exits(0)
    };
    run("bin").says("\"block\"");
    p.write("../other/hank", "#!/bin/sh\necho Usage; exit 2\n");
    std::fs::set_permissions(p.base.join("other/hank"), PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(run("nowhere").all() + &run("other").all(), "");
}
