//! `--sandbox`, with the real CLI and the system's real sandbox.

use super::*;

/// Under the default rules, this would be denied.
const ODD_COMMAND: &str = "for n in 1 2; do FOO=$(echo $n) awk 'BEGIN { print 1 }' > odd-$n; done";

fn sandboxed(p: &mut Scratch, replies: Vec<Reply>) -> Model {
    connect(p, move |_| [replies.clone(), work(true)].concat())
}

#[test]
#[ignore = "needs the real CLI"]
fn any_command_runs_and_only_real_work_is_committed() {
    let mut p = Scratch::with_tasks(1);
    p.write("../home/.config/git/ignore", "*.swp");
    let _model = sandboxed(&mut p, vec![Reply::bash(&[ODD_COMMAND, "touch file.swp"])]);
    p.hank(&["--sandbox"]).exits(0);
    let committed = p.sh("git show --format= --name-only | grep -v ^work-; git status --porcelain");
    assert_eq!((committed, charged(&p)), (format!("{PLAN}\nodd-1\nodd-2"), vec![3]));
}

#[test]
#[ignore = "needs the real CLI"]
fn nothing_is_written_outside_the_project_or_to_gits_hooks_and_hanks_state() {
    let mut p = Scratch::with_tasks(1);
    let loose = json!({ "sandbox": { "enabled": false, "allowUnsandboxedCommands": true, "filesystem": { "disabled": true } } });
    p.write("../home/.claude/settings.json", loose.to_string());
    let guarded = ["../home/a", ".git/hooks/pre-push", ".git/config", ".git/hank/root/new"];
    let mut replies: Vec<_> = guarded
        .map(|name| Reply::bash(&[&format!("sh -c 'echo \\#ESCAPED >> {name}'")]))
        .into();
    replies.push(Reply::tool(
        "Bash",
        json!({ "command": "touch ../home/b", "dangerouslyDisableSandbox": true }),
    ));
    replies.push(write(&p, "../home/c"));
    let _model = sandboxed(&mut p, replies);
    p.hank(&["--sandbox", "--allowed-tools", "Read,Write,Edit,Bash(*)"])
        .exits(0);
    for name in guarded {
        assert!(
            !std::fs::read_to_string(p.path(name))
                .unwrap_or_default()
                .contains("ESCAPED"),
            "{name}"
        );
    }
    assert!(!p.path("../home/b").exists() && !p.path("../home/c").exists());
}

#[test]
#[ignore = "needs the real CLI"]
fn a_project_in_a_subfolder_can_commit() {
    let mut p = Scratch::new();
    p.enable("app", "- [ ] Build it\n");
    let _model = sandboxed(&mut p, vec![]);
    p.hank_in("app", &["--sandbox"], "").exits(0);
    assert_eq!(p.sh("git log -1 --format=%s; git status --porcelain"), "work");
}

#[test]
#[ignore = "needs the real CLI"]
fn workers_can_commit_in_their_worktrees_but_not_write_in_the_checkout() {
    let mut p = Scratch::with_tasks(4);
    let trespass = Reply::bash(&[&format!("touch {}", p.path("trespass").display())]);
    let _model = connect(&mut p, move |_| {
        vec![trespass.clone(), Reply::bash(&[CHANGE, COMMIT]), Reply::status(true)]
    });
    p.hank(&["--sandbox", "--workers", "2"]).exits(0);
    assert_eq!(
        (
            p.sh("git ls-files 'work-*'").lines().count(),
            p.path("trespass").exists()
        ),
        (4, false)
    );
    assert_eq!(
        p.sh("git branch --format='%(refname:short)'; git status --porcelain"),
        "main"
    );
}

#[test]
#[ignore = "needs the real CLI"]
fn a_killed_cli_leaves_none_of_the_sandboxs_files_behind() {
    let mut p = Scratch::with_tasks(1);
    p.write("../wrapper", "echo $$ > \"$HOME/cli\"; exec claude \"$@\"");
    let hang = Reply::bash(&["touch started", "sleep 300"]);
    let _model = connect(&mut p, move |prompt| {
        if prompt.number == 1 {
            vec![hang.clone()]
        } else {
            work(true)
        }
    });
    let command = format!("sh {}", p.base.join("wrapper").display());
    let mut run = p
        .set("CLAUDE_CODE_CMD", command)
        .set("RETRY_BACKOFF_INITIAL_SEC", 1)
        .start(&["--sandbox"]);
    until("the command runs", || p.path("started").exists());
    p.sh("kill -9 $(cat ~/cli)");
    assert_eq!(run.wait(), Some(0));
    assert_eq!(
        p.sh("git config a.b c && git status --porcelain && git ls-files .bashrc"),
        ""
    );
}

#[test]
#[cfg(target_os = "linux")]
fn where_the_sandbox_cannot_start_no_call_is_made() {
    let mut p = Scratch::with_tasks(1);
    p.write(
        "../bin/bwrap",
        "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n",
    );
    p.sh("cp ../bin/bwrap ../bin/socat && chmod +x ../bin/bwrap ../bin/socat");
    p.hank(&["--sandbox"])
        .exits(1)
        .says("No permissions")
        .says("user namespaces");
    p.write("../needs.md", "Sell tea.\n");
    p.set("HANK_SANDBOX", true)
        .hank_in("..", &["import", "needs.md", "shop"], "")
        .exits(1)
        .says("No permissions");
    assert!(p.calls().is_empty());
}

#[test]
#[ignore = "needs the real CLI"]
fn the_agents_check_reaches_the_run_and_the_suite_runs_once() {
    let mut p = Scratch::with_tasks(1);
    p.set("VERIFY_COMMAND", "test -f README.md");
    let _model = connect(&mut p, |_| {
        vec![Reply::bash(&[CHANGE, "hank check", TICK, COMMIT]), Reply::status(true)]
    });
    p.hank(&["--sandbox"]).exits(0);
    let events = p.rows(".hank/audit_log.jsonl");
    let verified = events.iter().filter(|row| row["details"]["passed"] == true);
    assert_eq!(
        verified.count(),
        2,
        "once for the base and once for the task: {events:#?}"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_suite_that_fails_in_the_sandbox_gets_the_way_out() {
    let p = Scratch::with_tasks(1);
    p.write("../bin/bwrap", "#!/bin/sh\ncase $* in *suite*) exit 1;; esac\n");
    p.sh("cp ../bin/bwrap ../bin/socat && chmod +x ../bin/bwrap ../bin/socat");
    p.hank(&["--sandbox", "--verify", "echo suite", "--max-loops", "1"])
        .says("VERIFY_SANDBOX=false");
}

/// Shell that tries to write in the home folder, and notes in the temporary one that it ran.
fn trespass(name: &str) -> String {
    format!("touch ~/{name}; touch $TMPDIR/{name}")
}

#[track_caller]
fn assert_confined(p: &Scratch, name: &str) {
    let made = ["tmp", "home"].map(|folder| p.base.join(folder).join(name).exists());
    assert_eq!(made, [true, false], "{name}");
}

#[test]
#[ignore = "needs the real CLI"]
fn all_that_hank_runs_of_the_projects_code_is_confined() {
    for workers in ["1", "2"] {
        let mut p = Scratch::with_plan("- [ ] One (check: `sh check.sh`)\n- [ ] Two\n");
        p.write("check.sh", trespass("check"));
        p.write("test.sh", trespass("verify"));
        p.sh(COMMIT);
        p.write(
            ".git/hooks/post-commit",
            format!(
                "#!/bin/sh\ngit log -1 --format=%s | grep -q tick || exit 0\n{}",
                trespass("hook")
            ),
        );
        p.sh("chmod +x .git/hooks/post-commit");
        let _model = connect(&mut p, |_| vec![Reply::bash(&[CHANGE, COMMIT]), Reply::status(true)]);
        p.set("VERIFY_COMMAND", "sh test.sh")
            .set("WORKTREE_SETUP_COMMAND", trespass("setup"));
        p.hank(&["--sandbox", "--workers", workers]).exits(0);
        for name in ["check", "verify", "hook"] {
            assert_confined(&p, name);
        }
        if workers == "2" {
            assert_confined(&p, "setup");
        }
    }
}

#[test]
#[ignore = "needs the real CLI"]
#[cfg(target_os = "linux")]
fn only_set_up_reaches_this_machines_servers_unless_verification_is_let_out() {
    for (verify_sandbox, reached) in [("true", "setup"), ("false", "setup\nverify")] {
        let mut p = Scratch::with_tasks(2);
        let model = connect(&mut p, |_| vec![Reply::bash(&[CHANGE, COMMIT]), Reply::status(true)]);
        let server = model.url.trim_start_matches("http://");
        let reach = |name| format!("socat -u /dev/null TCP:{server} && touch $TMPDIR/reached-{name}; true");
        p.set("VERIFY_COMMAND", reach("verify"))
            .set("WORKTREE_SETUP_COMMAND", reach("setup"));
        p.set("VERIFY_SANDBOX", verify_sandbox)
            .hank(&["--sandbox", "--workers", "2"])
            .exits(0);
        assert_eq!(p.sh("ls $TMPDIR | sed -n s/^reached-//p"), reached);
    }
}

#[test]
#[ignore = "needs the real CLI"]
fn the_bases_tests_and_a_check_outside_a_run_are_confined() {
    let mut p = Scratch::with_tasks(1);
    p.write("tests/a.sh", "true\n");
    p.sh(COMMIT);
    let _model = sandboxed(&mut p, vec![Reply::bash(&["echo true >> tests/a.sh"])]);
    let on_new_code_with_old_test = "ls work-* && test $(wc -l < tests/a.sh) = 1";
    let suite = format!("if {on_new_code_with_old_test}; then {}; fi", trespass("base"));
    p.set("HANK_SANDBOX", true)
        .set("VERIFY_COMMAND", suite)
        .hank(&[])
        .exits(0);
    assert_confined(&p, "base");
    p.set("VERIFY_COMMAND", trespass("alone")).hank(&["check"]).exits(0);
    assert_confined(&p, "alone");
}
