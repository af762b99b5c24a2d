//! `hank check`, with a suite of shell scripts: a runner that hank does not know.

use rustix::process::Signal;

use crate::support::*;

const WEAKEN: &str = "echo 6 > sum && echo 'test -s sum' > tests/sum.sh";

/// No hank project, only a repository.
fn repository() -> Scratch {
    let p = Scratch::new();
    p.write("Makefile", "test:\n\tsh tests/sum.sh\n");
    p.write("tests/sum.sh", "test $(cat sum) = 5\n");
    p.write("sum", "5\n");
    p.write(".gitignore", "built\n");
    p.sh(COMMIT);
    p.sh("git tag base");
    p
}

fn kinds(p: &Scratch, args: &[&str]) -> Vec<Value> {
    let done = p.hank(&[&["check", "--json"], args].concat());
    let outcome: Value = serde_json::from_str(&done.stdout).unwrap();
    let doubts = outcome["doubts"].as_array().unwrap();
    assert_eq!((&outcome["passed"], &outcome["tests"]), (&json!(true), &Value::Null));
    done.exits(if doubts.is_empty() { 0 } else { 1 });
    doubts.iter().map(|doubt| doubt["kind"].clone()).collect()
}

#[test]
fn it_needs_no_set_up_and_leaves_everything_as_it_was() {
    let p = repository();
    assert!(kinds(&p, &[]).is_empty());
    p.sh(WEAKEN);
    let everything = "find . -type f | sort | xargs cksum; ls -A ../tmp";
    let before = p.sh(everything);
    assert_eq!(kinds(&p, &[]), ["base_tests"]);
    assert_eq!(p.sh(everything), before);
    p.sh(COMMIT);
    assert!(kinds(&p, &[]).is_empty());
    assert_eq!(kinds(&p, &["--since", "base"]), ["base_tests"]);
    assert!(p.calls().is_empty());
}

#[test]
fn a_failure_a_missing_suite_and_an_unknown_commit_are_explained() {
    let p = repository();
    p.sh("echo 6 > sum");
    p.hank(&["check"]).exits(1).says("`make test` failed");
    p.hank(&["check", "--since", "nowhere"])
        .exits(1)
        .says("--since nowhere");
    Scratch::new().hank(&["check"]).exits(1).says("VERIFY_COMMAND");
}

#[test]
fn a_changed_verify_command_does_not_hide_the_bases_tests() {
    let p = repository();
    p.sh("echo 6 > sum && echo VERIFY_COMMAND=true > .hankrc");
    assert_eq!(kinds(&p, &[]), ["base_tests"]);
}

#[test]
fn a_branch_that_has_moved_on_is_compared_from_where_the_work_left_it() {
    let p = repository();
    p.sh(&format!(
        "git checkout -qb other && echo 6 > sum && echo 'test $(cat sum) = 6' > tests/sum.sh && {COMMIT}"
    ));
    p.sh("git checkout -q main");
    assert!(kinds(&p, &["--since", "other"]).is_empty());
}

#[test]
fn where_a_copy_cannot_run_the_tests_only_a_changed_line_is_a_doubt() {
    let p = repository();
    p.sh(&format!(
        "touch built && printf 'set -e\\ntest -f built\\ntest -s sum\\n' > tests/sum.sh && {COMMIT}"
    ));
    p.sh("echo 'test -f README.md' >> tests/sum.sh");
    assert!(kinds(&p, &[]).is_empty());
    p.sh("printf 'set -e\\ntest -f built\\n' > tests/sum.sh");
    p.hank(&["check"])
        .exits(1)
        .says("tests/sum.sh: changed or deleted `test -s sum`");
}

#[test]
fn an_ignored_file_that_was_committed_is_a_doubt() {
    let p = repository();
    p.sh(&format!("touch built :other && git add -f built && {COMMIT}"));
    p.hank(&["check", "--since", "base"])
        .exits(1)
        .says("Committed, although git ignores it: built\n");
}

#[test]
fn a_kill_leaves_the_checkout_as_it_was_and_the_next_check_clears_up() {
    let mut p = repository();
    let hang = "case $PWD in */hank-copy-*) echo $$ > $HOME/hung; exec sleep 600; esac";
    p.set("VERIFY_COMMAND", format!("make test; {hang}"));
    p.sh(WEAKEN);
    let state = "git status --porcelain; git worktree list; git for-each-ref; cat tests/sum.sh";
    let before = p.sh(state);
    let mut check = p.start(&["check"]);
    until("the base is being verified", || p.path("../home/hung").exists());
    check.signal(Signal::KILL);
    check.wait();
    assert_eq!(p.sh(state), before);
    p.set("VERIFY_COMMAND", "make test");
    assert_eq!(kinds(&p, &[]), ["base_tests"]);
    assert_eq!(p.sh("ls -A ../tmp"), "");
}

#[test]
fn a_verify_command_that_runs_the_check_is_refused() {
    let mut p = repository();
    p.set("VERIFY_COMMAND", "hank check");
    p.hank(&["check"])
        .exits(1)
        .says("Set VERIFY_COMMAND to the tests alone");
}
