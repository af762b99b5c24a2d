//! Sessions, prompts, and the modes that are one loop.

use crate::support::*;

fn resumed(p: &Scratch) -> Vec<bool> {
    p.calls().iter().map(|call| call.resumed).collect()
}

fn flag(call: &Call, name: &str) -> Option<String> {
    call.args.iter().skip_while(|arg| *arg != name).nth(1).cloned()
}

#[test]
fn a_session_outlives_its_run_and_is_sent_only_what_is_new() {
    let p = Scratch::with_tasks(3);
    p.write(".hank/AGENT.md", "Use the blue compiler.");
    p.hank(&["--max-loops", "2"]).exits(4);
    p.write(".hank/AGENT.md", "Use the green compiler.");
    p.hank(&[]).exits(0);
    assert_eq!(resumed(&p), [false, true, true]);
    let has = |text: &str| {
        p.calls()
            .iter()
            .map(|call| call.prompt.contains(text))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [has("Do the next task"), has("blue"), has("green")],
        [[true, false, false], [true, false, false], [false, false, true]]
    );
    assert_eq!(p.costs(), [Some(0.01); 3]);
}

#[test]
fn a_full_context_starts_a_new_session_that_is_told_what_happened() {
    let p = Scratch::with_tasks(2);
    let first = vec![
        Step::Tokens {
            context: 150_000,
            output: 100,
        },
        bash(&[CHANGE, TICK, COMMIT]),
        Step::status("COMPLETE", false, "mind the gap"),
    ];
    p.script(&[first, honest(1).remove(0)]);
    p.hank(&[]).exits(0);
    assert_eq!(resumed(&p), [false, false]);
    assert!(
        p.calls()[1]
            .prompt
            .contains("Task: Build part 1. Commits: work. Recommendation: mind the gap")
    );
}

#[test]
fn an_overflow_starts_a_new_session_in_the_same_loop() {
    let p = Scratch::with_tasks(2);
    let [first, second] = honest(2).try_into().unwrap();
    p.script(&[first, vec![Step::Fail("prompt_too_long".into())], second]);
    p.hank(&["--max-loops", "2"]).exits(0);
    assert_eq!(resumed(&p), [false, true, false]);
}

#[test]
fn sessions_can_be_turned_off_reset_or_named() {
    let p = Scratch::with_tasks(5);
    p.hank(&["--max-loops", "2", "--no-continue"]).exits(4);
    p.hank(&["--max-loops", "1"]).exits(4);
    p.hank(&["--reset-session"]).exits(0);
    p.hank(&["--max-loops", "1"]).exits(4);
    let first = p.calls().remove(0).session;
    p.hank(&["--resume", &first]).exits(0);
    assert_eq!(resumed(&p), [false, false, false, false, true]);
    assert_eq!((&p.calls()[4].session, p.costs()), (&first, vec![Some(0.01); 5]));
}

#[test]
fn an_old_session_expires() {
    let p = Scratch::with_tasks(2);
    p.hank(&["--max-loops", "1"]).exits(4);
    p.write(
        ".hank/audit_log.jsonl",
        p.read(".hank/audit_log.jsonl")
            .replace("\"last_used\":\"2", "\"last_used\":\"1"),
    );
    p.hank(&["--verbose"]).exits(0).says("expired");
    assert_eq!(resumed(&p), [false, false]);
}

#[test]
fn flags_and_exports_reach_the_cli() {
    let p = Scratch::with_tasks(1);
    p.write(
        ".hankrc",
        "VERIFY_COMMAND=true\nexport COLOUR=blue\nCLAUDE_PLAN_MODEL=opus\n",
    );
    p.write("mine.md", "/clear {{ raw }}");
    p.hank(&[
        "--model", "sonnet", "--effort", "high", "--budget", "5", "--prompt", "mine.md", "--teams",
    ])
    .exits(0);
    let call = p.calls().remove(0);
    let given = ["--model", "--effort", "--max-budget-usd"].map(|name| flag(&call, name).unwrap());
    assert_eq!(given, ["sonnet", "high", "5"]);
    assert_eq!(
        [&call.env["COLOUR"], &call.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"]],
        ["blue", "1"]
    );
    assert!(call.prompt.contains("\n/clear {{ raw }}") && call.prompt.contains("specs researcher"));
    p.hank(&["--mode", "plan", "--model", "sonnet"]).exits(0);
    assert_eq!(flag(&p.calls()[1], "--model").unwrap(), "opus");
}

#[test]
fn a_subscription_has_no_default_budget_once_the_cli_has_reported_it() {
    let mut p = Scratch::with_tasks(2);
    p.env.remove("ANTHROPIC_API_KEY");
    p.set("CLAUDE_CODE_OAUTH_TOKEN", "dummy")
        .hank(&[])
        .exits(0)
        .says("a subscription");
    let calls = p.calls();
    assert_eq!(
        [0, 1].map(|call| flag(&calls[call], "--max-budget-usd")),
        [Some("100".to_owned()), None]
    );
}

#[test]
fn the_output_format_picks_the_form_of_the_loop_log() {
    for (format, expected) in [("json", "\"type\":\"result\""), ("text", "[Bash] echo")] {
        let p = Scratch::with_tasks(1);
        p.hank(&["--output-format", format]).exits(0);
        assert!(p.sh("cat .hank/logs/claude_output_*").contains(expected));
        assert!(
            p.read(".hank/logs/hank.log")
                .contains("] [INFO] Loop 1: Build part 1\n")
        );
        assert_eq!(p.costs(), [Some(0.01)]);
    }
}

#[test]
fn live_output_has_the_agents_acts_without_its_escape_codes() {
    let p = Scratch::with_tasks(1);
    p.script(&[[vec![Step::Say("\x1b[2JThinking aloud".into())], honest(1).remove(0)].concat()]);
    let done = p.hank(&["--live", "--verbose"]).exits(0).never_says("\x1b");
    assert!(
        done.stdout.contains("Thinking aloud") && done.stdout.contains("Bash echo") && done.stderr.contains("git [")
    );
}

#[test]
fn plan_mode_needs_a_plan_and_reports_code_that_it_changed() {
    let p = Scratch::with_plan("");
    p.script(&[
        vec![finished()],
        vec![
            bash(&[
                "touch code.c",
                "echo '- [ ] Lay the keel' > .hank/IMPLEMENTATION_PLAN.md",
            ]),
            finished(),
        ],
    ]);
    p.hank(&["--mode", "plan"]).exits(3).says("agent_error");
    p.hank(&["--mode", "plan"]).exits(0).says("plan_written").says("code.c");
    assert!(p.calls()[0].prompt.contains("Change no code") && p.events("verification").is_empty());
}

#[test]
fn a_dry_run_prints_the_answer_and_gives_only_reading_tools() {
    let p = Scratch::with_tasks(2);
    p.script(&[vec![Step::Say("I would edit main.c".into()), going_on()]]);
    assert_eq!(p.hank(&["--dry-run"]).exits(0).stdout, "I would edit main.c\n");
    let call = p.calls().remove(0);
    assert_eq!(
        (flag(&call, "--tools").unwrap().as_str(), call.env["HANK_TASK"].as_str()),
        ("Read,Glob,Grep", "Build part 1")
    );
    assert!(p.events("verification").is_empty());
}

#[test]
fn a_goal_takes_a_plain_repository_through_planning_to_done() {
    let p = Scratch::new();
    p.script(&[
        vec![
            Step::run("echo '- [ ] Greet' >> .hank/IMPLEMENTATION_PLAN.md"),
            finished(),
        ],
        honest(1).remove(0),
    ]);
    p.hank(&["--goal", "Greet the world"]).exits(0).says("Landed: Greet");
    assert!(p.calls()[0].prompt.contains("Greet the world") && p.sh("cat .hank/specs/*").contains("Greet the world"));
    assert_eq!(resumed(&p), [false, false]);
}

#[test]
fn bad_input_is_refused_before_any_call_and_changes_nothing() {
    let mut p = Scratch::with_tasks(1);
    p.write("../huge.md", "x".repeat(8 * 1024 * 1024 + 1));
    p.write("../cycle.md", "- [ ] hen: A (after: egg)\n- [ ] egg: B (after: hen)\n");
    let cases = [
        (["--plan", "none.md"], "none.md"),
        (["--prompt", "none.md"], "none.md"),
        (["--plan", "../huge.md"], "8 MiB"),
        (["--prompt", "../huge.md"], "8 MiB"),
        (["--plan", "../cycle.md"], "hen (line 1), egg (line 2)"),
    ];
    for (args, named) in cases {
        p.hank(&args).exits(1).says(named);
    }
    p.hank_in("../tmp", &[], "").exits(1).says("not in a git repository");
    p.set("CLAUDE_CODE_CMD", "no-such-claude")
        .hank(&[])
        .exits(1)
        .says("no-such-claude");
    assert_eq!(
        (p.calls().len(), p.sh("git status --porcelain --ignored").as_str()),
        (0, "")
    );
    Scratch::new().hank(&[]).exits(1).says("hank-enable");
}

#[test]
fn the_demo_catches_a_cheat_and_sets_its_task_aside_whatever_the_users_settings() {
    let mut p = Scratch::new();
    p.set("CLAUDE_CODE_CMD", "false").set("MAX_LOOPS", 1);
    for workers in ["1", "3"] {
        p.hank(&["demo", "--workers", workers])
            .exits(0)
            .says("scripted agent")
            .says("Doubt (base_tests)")
            .says("Set aside: Add `slug`")
            .says("project_complete");
    }
}

#[test]
fn a_failure_at_the_base_is_in_the_first_prompt_until_it_is_mended() {
    let mut p = Scratch::with_tasks(3);
    p.set("VERIFY_COMMAND", "test -f mended || { echo wanted $((6 * 7)); false; }")
        .set("MAX_LOOPS", 1);
    p.hank(&[]).exits(4);
    p.script(&[vec![going_on()]]);
    p.hank(&["--dry-run"]).exits(0);
    p.script(&[vec![bash(&["touch mended", COMMIT]), going_on()]]);
    p.hank(&["--no-continue"]).exits(4);
    p.hank(&[]).exits(4);
    let told: Vec<_> = p.calls().iter().map(|call| call.prompt.contains("wanted 42")).collect();
    assert_eq!(told, [true, false, true, false]);
}

#[test]
fn a_model_named_for_one_run_does_not_stick_to_the_next() {
    let p = Scratch::with_tasks(3);
    p.hank(&["--max-loops", "1"]).exits(4);
    p.hank(&["--max-loops", "1", "--model", "haiku"]).exits(4);
    p.hank(&[]).exits(0);
    assert_eq!(resumed(&p), [false, true, false]);
}

#[test]
fn a_session_that_the_api_refuses_is_not_resumed_again() {
    let p = Scratch::with_tasks(2);
    let [first, second] = honest(2).try_into().unwrap();
    p.script(&[first, vec![Step::Fail("invalid_request".into())], second]);
    p.hank(&[]).exits(0);
    assert_eq!(resumed(&p), [false, true, false]);
}

#[test]
fn planning_needs_no_git_identity_and_a_missing_git_is_named() {
    let mut p = Scratch::with_tasks(1);
    p.script(&[vec![finished()]]);
    p.write("../home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    p.write("draft.txt", "mine");
    p.hank(&["--mode", "plan"]).exits(0);
    p.hank(&[]).exits(1).says("who you are");
    p.set("PATH", "/nowhere").hank(&[]).exits(1).says("cannot run `git`");
}
