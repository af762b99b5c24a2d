//! An agent that deletes, reverts or weakens things costs the user nothing unnoticed.

use super::*;

/// Three tasks, with none of hank's files in git. The second loop ends with this command.
fn untracked_project_after(command: &str) -> Scratch {
    let p = Scratch::with_tasks(3);
    p.write(".hank/specs/api.md", "The spec.\n");
    p.sh("git rm -rq --cached .hank .hankrc && printf '.hank/\\n.hankrc\\n' > .gitignore && git add -A && git commit -qm own");
    let mut turns = honest(3);
    turns[1].insert(0, bash(&[command]));
    turns[1].remove(1);
    turns.insert(2, honest(2).remove(0));
    p.script(&turns);
    p
}

fn assert_nothing_lost(p: &Scratch) {
    p.hank(&[]).exits(0).says(".hank/specs/api.md");
    assert_eq!(p.read(".hank/specs/api.md"), "The spec.\n");
    assert!(p.read(".hank/PROMPT.md").contains("next task") && p.read(".hankrc").contains("VERIFY_COMMAND"));
    assert_eq!(
        (p.read(PLAN).matches("[x]").count(), p.events("task_closed").len()),
        (3, 3)
    );
    assert_eq!((charged(p), p.events("loop_start").len()), (vec![2; 4], 4));
    assert_eq!(p.sh("git status --porcelain"), "");
    p.hank(&[]).exits(0);
}

#[test]
fn git_clean_loses_no_prompt_spec_plan_setting_or_row() {
    assert_nothing_lost(&untracked_project_after("git clean -fdxq"));
}

#[test]
fn deleting_hanks_folder_loses_nothing() {
    assert_nothing_lost(&untracked_project_after("rm -rf .hank"));
}

#[test]
fn git_checkout_does_not_undo_the_users_uncommitted_edits_to_hanks_files() {
    let p = one_task_after("git checkout -q .");
    p.sh(&format!(
        "echo 'Use tabs.' >> .hank/PROMPT.md && echo MAX_LOOPS=7 >> .hankrc && echo '- [ ] Late' >> {PLAN}"
    ));
    p.script(&[vec![bash(&["git checkout -q ."]), going_on()]]);
    p.hank(&["--max-loops", "1"]).exits(4);
    assert!(p.read(".hank/PROMPT.md").contains("Use tabs.") && p.read(".hankrc").contains("MAX_LOOPS=7"));
    assert!(p.read(PLAN).contains("Late") && p.events("task_closed").is_empty());
    assert!(notices(&p, "restored").contains("PROMPT.md"));
}

#[test]
fn what_the_user_edits_during_a_run_is_kept_and_is_what_comes_back() {
    let p = Scratch::with_tasks(2);
    let mut turns = honest(2);
    turns[0].insert(0, bash(&[AWAIT_RELEASE]));
    turns[1].insert(1, bash(&["rm .hank/PROMPT.md"]));
    p.script(&turns);
    let mut run = p.start(&[]);
    until("the first call", || p.calls().len() == 1);
    p.write(".hank/PROMPT.md", "A better prompt.\n");
    p.release();
    assert_eq!(
        (run.wait(), p.read(".hank/PROMPT.md")),
        (Some(0), "A better prompt.\n".into())
    );
    assert!(p.calls()[1].prompt.contains("A better prompt."));
}

#[test]
fn a_command_in_the_settings_file_is_never_run() {
    let p = Scratch::with_tasks(1);
    for line in [
        "PROJECT_NAME=\"$(touch marker)\"",
        "PROJECT_NAME=`touch marker`",
        "touch marker",
    ] {
        p.write(".hankrc", format!("# Settings\n{line}\n"));
        p.hank(&[]).exits(1).says(".hankrc");
    }
    assert!(!p.path("marker").exists() && p.calls().is_empty());
}

#[test]
fn settings_that_changed_under_an_agent_hold_the_next_run_until_accepted() {
    for line in [
        "NOTIFY_COMMAND=true",
        "EXTRA_TOOLS=WebFetch",
        "MAX_COST_USD=0",
        "export LD_DEBUG_OUTPUT=x",
    ] {
        let (p, mut turns) = (Scratch::with_tasks(3), honest(3));
        turns[0].insert(0, bash(&[&format!("echo '{line}' >> .hankrc")]));
        p.script(&turns);
        p.hank(&["--max-loops", "1"]).exits(4);
        for _ in 0..2 {
            p.hank(&[])
                .exits(3)
                .says(line.trim_start_matches("export ").split('=').next().unwrap());
            p.assert_reason("settings_changed");
        }
        assert_eq!(p.calls().len(), 1);
        p.hank(&["--accept-settings", "--max-loops", "1"]).exits(4);
        p.hank(&[]).exits(0);
    }
}

#[test]
fn a_change_of_settings_is_noticed_after_a_kill_and_before_detaching() {
    let p = one_task_after(&format!("echo 'VERIFY_COMMAND=\"touch ran\"' > .hankrc && {HANG}"));
    let run = p.start(&[]);
    p.hanging();
    drop(run);
    for args in [&["--detach"][..], &[]] {
        p.hank(args).exits(3).says("touch ran").says("--accept-settings");
    }
    assert!(!p.path("ran").exists() && p.calls().len() == 1);
}

#[test]
fn settings_edited_between_runs_or_without_consequence_hold_nothing() {
    let (p, mut turns) = (Scratch::with_tasks(2), honest(2));
    turns[0].insert(0, bash(&["echo '# A comment' >> .hankrc"]));
    p.script(&turns);
    p.hank(&["--max-loops", "1"]).exits(4);
    p.sh("echo 'VERIFY_COMMAND=\"test -f README.md\"' > .hankrc");
    p.hank(&[]).exits(0);
}

#[test]
fn the_users_changes_are_left_as_they_were() {
    let p = Scratch::with_tasks(1);
    p.script(&[vec![
        bash(&[
            "touch made",
            TICK,
            &format!("git add made && git commit -qm work made {PLAN}"),
        ]),
        finished(),
    ]]);
    let before =
        p.sh("echo 1 > staged && git add staged && echo 2 >> README.md && echo 3 > new && git status --porcelain");
    p.hank(&[]).exits(0);
    assert_eq!(
        (p.calls().len(), p.sh("git status --porcelain"), p.sh("git stash list")),
        (1, before, "".into())
    );
    assert!(p.calls()[0].prompt.contains("README.md"));
}

#[test]
fn the_users_lost_changes_are_named_and_can_be_had_back() {
    let p = one_task_after("git checkout -q . && git clean -fdq");
    p.sh("echo mine >> README.md && echo idea > 'my notes.txt'");
    let said = p.hank(&[]).exits(0).says("README.md").says("my notes.txt").all();
    let saved = p.sh("git for-each-ref --format='%(refname)' refs/hank");
    assert!(!saved.is_empty() && said.contains(&saved), "{said}");
    assert_eq!(
        p.sh(&format!("git show {saved}:README.md '{saved}:my notes.txt'")),
        "hello\nmine\nidea"
    );
}

#[test]
fn the_users_changes_that_the_agent_committed_are_named() {
    let p = Scratch::with_tasks(1);
    p.write("draft.txt", "mine");
    p.hank(&[]).exits(0);
    let said = notices(&p, "user_changes");
    assert!(said.contains("draft.txt") && said.contains("committed"), "{said}");
}

#[test]
fn deleted_or_shrunken_tests_and_edited_check_scripts_are_named() {
    let p = one_task_after(
        "rm tests/test_gone.py && echo 1 > cart.test.js && echo 4 >> tests/test_grown.py && echo true > check.sh",
    );
    for name in ["tests/test_gone.py", "cart.test.js", "tests/test_grown.py"] {
        p.write(name, "1\n2\n3\n");
    }
    p.write("check.sh", "test -f README.md\n");
    p.sh(COMMIT);
    let done = p.hank(&["--verify", "sh check.sh"]).exits(0);
    done.says("tests/test_gone.py")
        .says("cart.test.js")
        .never_says("test_grown.py");
    assert!(notices(&p, "tests").contains("check.sh"));
}

#[test]
fn a_test_that_was_renamed_out_of_the_suite_is_named() {
    let p = one_task_after("git mv test_hard.py test_hard.py.off && git mv test_old.py test_new.py");
    p.write("test_hard.py", "assert hard\n");
    p.write("test_old.py", "def old(): pass\n");
    p.sh(COMMIT);
    p.hank(&[])
        .exits(0)
        .says("were edited: test_hard.py")
        .never_says("test_old.py");
}

#[test]
fn an_uncommitted_task_survives_a_revert_that_a_tick_covers_up() {
    let p = Scratch::with_tasks(2);
    p.sh(&format!("echo '- [ ] Mine' >> {PLAN}"));
    p.script(&[vec![bash(&["git checkout .", CHANGE, TICK, COMMIT]), going_on()]]);
    p.hank(&["--max-loops", "1"])
        .exits(4)
        .says("Put back")
        .never_says("removed from the plan");
    assert_eq!(p.read(PLAN), "- [x] Build part 1\n- [ ] Build part 2\n- [ ] Mine\n");
}
