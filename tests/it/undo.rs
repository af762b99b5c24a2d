//! `--undo`, after real runs.

use crate::support::*;

/// Each command is one task's work, and the tasks are "Build part 1" and so on.
fn after_a_run(work: &[&str]) -> Scratch {
    let scratch = Scratch::with_tasks(work.len());
    scratch.write("notes.txt", "1\n2\n3\n4\n5\n6\n7\n8\n9\n");
    scratch.sh(COMMIT);
    let turns: Vec<_> = work
        .iter()
        .map(|work| vec![bash(&[work, TICK, COMMIT]), finished()])
        .collect();
    scratch.script(&turns);
    scratch.hank(&[]).exits(0);
    scratch
}

fn everything(scratch: &Scratch) -> String {
    scratch.sh("git rev-parse HEAD; git status --porcelain; git diff; git diff --cached; cat *.txt")
}

#[track_caller]
fn assert_refused(scratch: &Scratch, task: &str, why: &str) {
    let before = everything(scratch);
    scratch
        .hank(&["--undo", task])
        .exits(1)
        .says("nothing has changed")
        .says(why);
    assert_eq!(everything(scratch), before);
}

#[test]
fn an_undo_is_one_commit_that_leaves_later_work_and_the_users_changes_alone() {
    let first =
        "sed -i.bak 's/^1$/one/' notes.txt && rm notes.txt.bak && printf '\\0' > 'a b.bin' && git mv README.md READ.md";
    let scratch = after_a_run(&[first, "echo 10 >> notes.txt"]);
    scratch.sh(&format!(
        "echo staged > staged.txt && git add staged.txt && echo mine >> {PLAN} && echo new > new.txt"
    ));
    let (status, head) = (scratch.sh("git status --porcelain"), scratch.sh("git rev-parse HEAD"));

    scratch.hank(&["--undo", "part 1"]).exits(0).says("Verification passes");
    assert_eq!(scratch.sh("git rev-parse HEAD^"), head);
    assert_eq!(scratch.sh("git status --porcelain"), status);
    assert_eq!(
        scratch.sh("git ls-tree --name-only HEAD"),
        ".hank\n.hankrc\nREADME.md\nnotes.txt"
    );
    assert_eq!(scratch.read("notes.txt"), "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n");
    assert_eq!(
        scratch.sh(&format!("git show HEAD:{PLAN}")),
        "- [!] Build part 1\n- [x] Build part 2"
    );
    assert_eq!(scratch.json(&["--tasks"])[0]["state"], "undone");
    scratch.hank(&["--report"]).says("since undone");
    assert_refused(&scratch, "part 1", "undone already");
}

#[test]
fn a_conflict_or_uncommitted_work_in_the_way_changes_nothing() {
    let scratch = after_a_run(&["echo first > a.txt", "echo second > a.txt", "git rm -q notes.txt"]);
    assert_refused(&scratch, "part 1", "conflict");
    scratch.write("a.txt", "mine\n");
    assert_refused(&scratch, "part 2", "uncommitted changes in a.txt");
    scratch.sh("echo notes.txt >> .git/info/exclude && echo ignored > notes.txt");
    assert_refused(&scratch, "part 3", "uncommitted changes in notes.txt");
}

#[test]
fn a_refusing_hook_changes_nothing() {
    let scratch = after_a_run(&["touch a.txt"]);
    scratch
        .sh("printf '#!/bin/sh\\necho not today; exit 1\\n' > .git/hooks/pre-commit && chmod +x .git/hooks/pre-commit");
    assert_refused(&scratch, "part 1", "not today");
}

#[test]
fn only_what_passed_before_has_to_pass_after() {
    let mut scratch = after_a_run(&["touch base.txt", "touch user.txt"]);
    let suite = "echo 'running 2 tests'; echo 'test old ... FAILED'; \
                 if test ! -e user.txt || test -e base.txt; then echo 'test uses ... ok'; else echo 'test uses ... FAILED'; fi; \
                 exit 101";
    scratch.set("VERIFY_COMMAND", suite);
    assert_refused(&scratch, "part 1", "uses");
    scratch.hank(&["--undo", "part 2"]).exits(0).says("as it did before");
}

#[test]
fn an_undo_that_is_stopped_changes_nothing() {
    let mut scratch = after_a_run(&["touch a.txt"]);
    scratch.set("VERIFY_COMMAND", "touch ../verifying; sleep 60");
    let before = everything(&scratch);
    let mut undo = scratch.start(&["--undo", "part 1"]);
    until("it verifies", || scratch.path("../verifying").exists());
    scratch.hank(&["--stop", "."]).exits(0);
    assert_eq!(undo.wait(), Some(1));
    assert_eq!(everything(&scratch), before);
}

#[test]
fn a_task_is_not_undone_beside_a_run_or_on_a_branch_that_lacks_it() {
    let scratch = after_a_run(&["touch a.txt"]);
    let run = scratch.stage(".", json!({}));
    scratch.hank(&["--undo", "part 1"]).exits(1).says("a run is going on");
    drop(run);
    scratch.sh("git switch -qc earlier HEAD^");
    assert_refused(&scratch, "part 1", "not on this branch");
}
