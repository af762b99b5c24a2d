//! `hank-enable` in a real pseudo-terminal.

use crate::support::pty::*;
use crate::support::*;

const QUESTIONS: [&str; 9] = [
    "(make test)",
    "Try it now?",
    "Use the sandbox?",
    "More tools",
    "Where do the tasks",
    "Budget",
    "Time limit",
    "Notify when",
    "planning hooks",
];

fn setting(p: &Scratch, key: &str) -> (Value, Value) {
    let entry = &p.json(&["--show-config"])[key];
    (entry["value"].clone(), entry["source"].clone())
}

/// A project whose detected verify command runs this script, with no need for `make` itself.
fn project(test: &str) -> Scratch {
    let p = Scratch::new();
    p.write("Makefile", "test:\n");
    p.write("../bin/make", format!("#!/bin/sh\n{test}\n"));
    p.write("../bin/bwrap", "#!/bin/sh\n");
    p.sh("cp ../bin/bwrap ../bin/socat && chmod +x ../bin/make ../bin/bwrap ../bin/socat");
    p
}

#[test]
fn enter_alone_accepts_what_was_detected() {
    let p = project("test \"$CI\" = true");
    let mut terminal = p.terminal(&["enable"]);
    for question in QUESTIONS {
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
    terminal.shows("Use the sandbox?").press(ENTER);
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
        .shows("Time limit")
        .press(ENTER)
        .shows("Notify when")
        .press(ENTER);
    terminal
        .shows("planning hooks")
        .press("y\r")
        .exits(0)
        .shows("2 tasks imported");
    let values = ["VERIFY_COMMAND", "EXTRA_TOOLS", "MAX_COST_USD"].map(|key| setting(&p, key).0);
    assert_eq!(values, [json!("true"), json!(["Bash(jq *)"]), json!(12)]);
    assert!(p.read(PLAN).ends_with("- [ ] Add\n- [ ] Subtract\n") && p.path(".claude/settings.json").exists());
}

const OTHER_ANSWERS: [&str; 9] = [
    "enable",
    "--verify",
    "true",
    "--no-try",
    "--from",
    "none",
    "--budget",
    "5",
    "--no-hooks",
];

#[test]
fn the_sandbox_a_time_limit_and_a_webhook_are_saved_and_the_webhook_stays_out_of_the_project() {
    let p = project("true");
    p.write("../home/.config/hank/config.toml", "max_loops = 7");
    let mut terminal = p.terminal(&OTHER_ANSWERS);
    terminal
        .shows("Use the sandbox?")
        .press("y\r")
        .shows("Time limit")
        .press("90m\r");
    terminal
        .shows("Notify when")
        .press("https://hooks.example/s3cret\r")
        .exits(0);
    assert_eq!(setting(&p, "HANK_SANDBOX"), (json!(true), json!(".hankrc")));
    assert_eq!(
        [setting(&p, "MAX_LOOPS").0, setting(&p, "NOTIFY_WEBHOOK").1],
        [json!(7), json!("config.toml")]
    );
    let hankrc = p.read(".hankrc");
    assert!(
        hankrc.contains("\nMAX_TIME=\"90m") && !hankrc.contains("s3cret"),
        "{hankrc}"
    );
    assert!(p.sh("ls -l ~/.config/hank/config.toml").starts_with("-rw-------"));
}

#[test]
#[cfg(target_os = "linux")]
fn tests_that_fail_only_in_the_sandbox_can_be_let_out() {
    let p = project("true");
    p.write(
        "../bin/bwrap",
        "#!/bin/sh\ncase $* in *make*) echo 'error: no database'; exit 1;; esac\n",
    );
    let flags = "enable --try --from none --budget 5 --max-time 1h --notify none --no-hooks";
    let mut terminal = p.terminal(&flags.split(' ').collect::<Vec<_>>());
    terminal.shows("(make test)").press(ENTER);
    terminal.shows("Use the sandbox?").press("y\r");
    terminal.shows("Let it out").press("jjj\r").exits(0);
    assert_eq!(
        [setting(&p, "HANK_SANDBOX").0, setting(&p, "VERIFY_SANDBOX").0],
        [true, false]
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_sandbox_that_cannot_start_is_not_offered() {
    let p = project("true");
    p.write("../bin/bwrap", "#!/bin/sh\nexit 1\n");
    let mut terminal = p.terminal(&OTHER_ANSWERS);
    terminal
        .shows("More tools")
        .press(ENTER)
        .shows("Time limit")
        .press(ENTER);
    terminal.shows("Notify when").press("desktop\r").exits(0);
    assert!(p.read(".hankrc").contains("NOTIFY_COMMAND=\"notify-send"));
    assert_eq!(setting(&p, "HANK_SANDBOX").1, "default");
}

#[test]
fn flags_answer_every_question() {
    for flags in [
        "--verify true --no-try --extra-tools WebSearch --from none --budget 5 --max-time 1h --notify none --no-sandbox --no-hooks",
        "--non-interactive",
    ] {
        let args: Vec<_> = ["enable"].into_iter().chain(flags.split(' ')).collect();
        project("false").terminal(&args).exits(0);
    }
}

#[test]
fn ctrl_c_at_any_question_writes_nothing_and_gives_the_cursor_back() {
    let p = project("true");
    for answered in 0..QUESTIONS.len() {
        let mut terminal = p.terminal(&["enable"]);
        QUESTIONS[..answered]
            .iter()
            .for_each(|question| _ = terminal.shows(question).press(ENTER));
        terminal
            .shows(QUESTIONS[answered])
            .press(CTRL_C)
            .exits(130)
            .shows("Nothing was written");
        assert!(!terminal.screen().hide_cursor());
        assert_eq!(p.sh("ls -A"), ".git\nMakefile\nREADME.md");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_server_that_a_tried_command_starts_is_ended() {
    let p =
        project("setsid sh -c 'echo $$ >> ~/pids; touch ~/up; exec sleep 300' & until rm ~/up; do sleep 0.05; done");
    p.hank(&["enable", "--try", "--verify", "make test"]).exits(0);
    p.sh(COMMIT);
    p.hank(&["--doctor", "--workers", "2"]).says("2 can work side by side");
    let pids: Vec<_> = p.read("../home/pids").lines().map(|pid| pid.parse().unwrap()).collect();
    assert_eq!(pids.len(), 2);
    assert_ended(&pids);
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
