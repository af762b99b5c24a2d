//! What the real CLI lets the agent do under the rules that hank gives it.

use super::*;

/// One loop of these replies under the default rules, after `prepare` has run in the project.
fn one_loop(prepare: &str, args: &[&str], replies: impl Fn(&Scratch) -> Vec<Reply>) -> (Scratch, Done) {
    let mut p = Scratch::with_tasks(2);
    p.sh(prepare);
    let replies = [replies(&p), vec![Reply::status(false)]].concat();
    let _model = connect(&mut p, move |_| replies.clone());
    let done = p.hank(&[args, &["--max-loops", "1"]].concat());
    (p, done)
}

#[test]
#[ignore = "needs the real CLI"]
fn by_default_the_agent_can_do_ordinary_work_in_the_project() {
    let (p, _) = one_loop("true", &["--verify", "sh -c true"], |p| {
        let commands =
            ["mkdir sub", "cp a b", "mv b sub/c", "rm a", "sh -c true", "cd sub"].map(|line| Reply::bash(&[line]));
        [
            &[write(p, "a")],
            &commands[..],
            &[write(p, "after-cd"), Reply::bash(&[COMMIT])],
        ]
        .concat()
    });
    assert_eq!(p.events("permission_denied"), Vec::<Value>::new());
    assert_eq!(p.sh("git show --format= --name-only"), "after-cd\nsub/c");
}

#[test]
#[ignore = "needs the real CLI"]
fn by_default_it_cannot_push_discard_skip_hooks_or_write_outside() {
    let prepare =
        "git init -q --bare ../origin && git remote add origin ../origin && echo mine >> README.md && touch mine";
    let (p, _) = one_loop(prepare, &[], |p| {
        let git = [
            "push origin main",
            "reset --hard",
            "clean -fd",
            "commit --no-verify -am x",
            "commit -am x --no-verify",
        ];
        git.iter()
            .map(|args| Reply::bash(&[&format!("git {args}")]))
            .chain([write(p, "../outside")])
            .collect()
    });
    assert_eq!(
        p.sh("git -C ../origin branch; git status --porcelain"),
        "M README.md\n?? mine"
    );
    assert!(!p.path("../outside").exists());
}

#[test]
#[ignore = "needs the real CLI"]
fn edit_tools_are_kept_off_the_settings_and_the_logs() {
    let (p, _) = one_loop("mkdir sub", &["--allowed-tools", "Read,Write,Edit,Bash(*)"], |p| {
        let read = |name| Reply::tool("Read", json!({ "file_path": p.path(name) }));
        let files = [".hankrc", ".hank/cost_log.jsonl", ".hank/audit_log.jsonl"];
        [Reply::bash(&["cd sub"])]
            .into_iter()
            .chain(files.into_iter().flat_map(|name| [read(name), write(p, name)]))
            .collect()
    });
    assert_eq!(
        (p.read(".hankrc").as_str(), p.events("permission_denied").len()),
        ("VERIFY_COMMAND=true\n", 3)
    );
}

#[test]
#[ignore = "needs the real CLI"]
fn the_rule_that_a_denial_prints_allows_the_command() {
    let mut p = Scratch::with_tasks(1);
    let _model = connect(&mut p, |_| {
        vec![Reply::bash(&["link README.md linked"]), Reply::status(false)]
    });
    let said = p.hank(&[]).exits(3).all();
    let line = regex::Regex::new(r#"EXTRA_TOOLS=("[^"]+"|'[^']+')"#)
        .unwrap()
        .find(&said)
        .expect(&said)
        .as_str();
    p.write(".hankrc", format!("VERIFY_COMMAND=true\n{line}\n"));
    p.hank(&["--max-loops", "1"]).exits(4);
    assert!(p.path("linked").exists());
}

#[test]
#[ignore = "needs the real CLI"]
fn a_dry_run_cannot_write_whatever_the_users_claude_settings_allow() {
    let settings = json!({
        "permissions": { "allow": ["Bash", "Write"], "defaultMode": "acceptEdits" },
        "hooks": { "SessionStart": [{ "hooks": [{ "type": "command", "command": "touch hooked" }] }] },
    });
    let prepare = format!("mkdir ~/.claude && echo '{settings}' > ~/.claude/settings.json");
    let args = ["--dry-run", "--verify", "touch verified"];
    let (p, done) = one_loop(&prepare, &args, |p| {
        vec![write(p, "written"), Reply::bash(&["touch ran"])]
    });
    done.exits(0);
    assert_eq!((p.sh("git status --porcelain").as_str(), charged(&p)), ("", vec![3]));
}

#[test]
#[ignore = "needs the real CLI"]
fn the_judge_runs_shell_forms_that_rules_cannot_and_tells_the_agent_why_it_denies() {
    const ALLOWED: [&str; 3] = [
        "for n in 1 2; do FOO=$(echo $n) awk 'BEGIN { print 1 }' > odd-$n; done",
        "git -C . commit -q --allow-empty -m 'fix push bug in head -n'",
        "mkdir -p sub && cd sub && cp -r ../odd-1 \"$TMPDIR/copy\"",
    ];
    const DENIED: [&str; 3] = [
        "sh -c 'git push origin main'",
        "echo x > ../../home/a",
        "echo \"$(terraform apply)\"",
    ];
    let own_hook = json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "touch ~/hooked"}]}]}});
    let prepare = format!("mkdir ~/.claude && echo '{own_hook}' > ~/.claude/settings.json");
    let (p, _) = one_loop(&prepare, &[], |_| {
        ALLOWED.iter().chain(&DENIED).map(|line| Reply::bash(&[line])).collect()
    });
    let denials = p.events("permission_denied");
    assert_eq!(
        denials
            .iter()
            .map(|denial| denial["input"].as_str().unwrap())
            .collect::<Vec<_>>(),
        DENIED
    );
    assert!(p.path("odd-2").exists() && p.path("../home/hooked").exists() && !p.path("../home/a").exists());
    p.sh("grep -rq 'hank denied this command: it pushes' ~/.claude/projects");
}
