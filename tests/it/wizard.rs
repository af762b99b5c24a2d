//! `hank-enable` in a real pseudo-terminal.

use crate::support::pty::*;
use crate::support::*;

fn setting(p: &Scratch, key: &str) -> (Value, Value) {
    let entry = &p.json(&["--show-config"])[key];
    (entry["value"].clone(), entry["source"].clone())
}

/// A project whose detected verify command runs this script, with no need for `make` itself.
fn project(test: &str) -> Scratch {
    let p = Scratch::new();
    p.write("Makefile", "test:\n");
    p.write("../bin/make", format!("#!/bin/sh\n{test}\n"));
    p.sh("chmod +x ../bin/make");
    p
}

#[test]
fn enter_alone_accepts_what_was_detected() {
    let p = project("test \"$CI\" = true");
    let mut terminal = p.terminal(&["enable"]);
    for question in [
        "(make test)",
        "Try it now?",
        "More tools",
        "Where do the tasks",
        "Budget",
        "planning hooks",
    ] {
        terminal.shows(question).press(ENTER);
    }
    terminal
        .exits(0)
        .shows("It passes.")
        .shows("Bash(make *)")
        .shows("hank is enabled");
    assert_eq!(setting(&p, "VERIFY_COMMAND"), (json!("make test"), json!(".hankrc")));
    assert_eq!(setting(&p, "MAX_COST_USD").1, "default");
    assert!(!p.path(".claude").exists());
}

#[test]
fn a_failing_command_and_bad_answers_can_be_put_right() {
    let p = project("echo 'error: no database'; exit 1");
    p.write("needs.txt", "1. Add\n2. Subtract\n");
    let mut terminal = p.terminal(&["enable"]);
    terminal
        .shows("(make test)")
        .press(ENTER)
        .shows("Try it now?")
        .press("y\r");
    terminal
        .shows("no database")
        .shows("Change it")
        .press(DOWN)
        .press(ENTER);
    terminal
        .shows("once there are tests")
        .press("true\r")
        .shows("(y/n)")
        .press("n\r");
    terminal
        .shows("More tools")
        .press("Bash(jq *)\r")
        .shows("requirements document")
        .press(DOWN)
        .press(ENTER);
    terminal
        .shows("The document")
        .press("gone.md\r")
        .shows("does not exist")
        .press(&"\x7f".repeat(7))
        .press("needs.txt\r");
    terminal
        .shows("Budget")
        .press("x\r")
        .shows("Give dollars")
        .press("\x7f12\r");
    terminal
        .shows("planning hooks")
        .press("y\r")
        .exits(0)
        .shows("2 tasks imported");
    let values = ["VERIFY_COMMAND", "EXTRA_TOOLS", "MAX_COST_USD"].map(|key| setting(&p, key).0);
    assert_eq!(values, [json!("true"), json!(["Bash(jq *)"]), json!(12)]);
    assert!(p.read(PLAN).ends_with("- [ ] Add\n- [ ] Subtract\n") && p.path(".claude/settings.json").exists());
}

#[test]
fn flags_answer_every_question() {
    for flags in [
        "--verify true --no-try --extra-tools WebSearch --from none --budget 5 --no-hooks",
        "--non-interactive",
    ] {
        let args: Vec<_> = ["enable"].into_iter().chain(flags.split(' ')).collect();
        project("false").terminal(&args).exits(0);
    }
}

#[test]
fn ctrl_c_at_any_question_writes_nothing_and_gives_the_cursor_back() {
    let p = project("true");
    let questions = [
        "(make test)",
        "Try it now?",
        "More tools",
        "Where do the tasks",
        "Budget",
        "planning hooks",
    ];
    for answered in 0..questions.len() {
        let mut terminal = p.terminal(&["enable"]);
        questions[..answered]
            .iter()
            .for_each(|question| _ = terminal.shows(question).press(ENTER));
        terminal
            .shows(questions[answered])
            .press(CTRL_C)
            .exits(130)
            .shows("Nothing was written");
        assert!(!terminal.screen().hide_cursor());
        assert_eq!(p.sh("ls -A"), ".git\nMakefile\nREADME.md");
    }
}

#[test]
fn ctrl_c_ends_the_command_that_is_being_tried() {
    let p = project("echo $$ > ../pid.new && mv ../pid.new ../pid && exec sleep 600");
    let mut terminal = p.terminal(&["enable", "--try", "--verify", "make test"]);
    until("the command runs", || p.path("../pid").exists());
    terminal.press(CTRL_C).exits(130);
    until("the command has ended", || {
        p.sh("kill -0 $(cat ../pid) 2>/dev/null || echo gone") == "gone"
    });
    assert!(!p.path(".hank").exists());
}
