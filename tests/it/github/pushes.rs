//! `--pr`: the user's hooks, and pushes and pull requests that are refused.

use super::*;
use crate::support::github::Fault;

fn hook(scratch: &Scratch, path: &str, script: &str) {
    scratch.write("../hook.sh", format!("#!/bin/sh\n{script}\n"));
    // Copied by another process: a file that this one had open for writing might be too busy to run.
    scratch.sh(&format!("cp ../hook.sh {path} && chmod +x {path}"));
}

/// `origin` takes claims, and refuses work in these words.
fn refuse_work(scratch: &Scratch, words: &str) {
    let script =
        format!("read old new ref; git cat-file -e $new:solved.txt 2>/dev/null || exit 0; echo '{words}'; exit 1");
    hook(scratch, "../origin.git/hooks/pre-receive", &script);
}

fn blocked_issues(github: &GitHub) -> Vec<usize> {
    let is_blocked = |number: &usize| github.issue(*number).labels == ["hank", "hank:blocked"];
    let issues = github.hub().issues.len();
    (1..=issues).filter(is_blocked).collect()
}

fn forbid_pull_requests(github: &GitHub) {
    github.hub().faults.push(Fault {
        pattern: "POST /pulls",
        status: 403,
        message: "GitHub Actions is not permitted to create or approve pull requests.",
        times: usize::MAX,
        ..Fault::default()
    });
}

#[test]
fn a_push_that_is_refused_blocks_its_issue_and_the_work_outlives_the_runner() {
    let (mut scratch, github) = project_with_origin();
    github.file("Two", &["hank"]);
    refuse_work(&scratch, "refusing to allow a GitHub App to create or update workflow");
    let temporary = scratch.base.join("tmp");
    scratch.set("RUNNER_TEMP", temporary.display());
    run(&scratch, &["--pr"]).exits(3);
    assert_eq!(blocked_issues(&github), [1, 2]);
    let comment = only_comment(&github, 1);
    assert!(
        comment.contains("update workflow") && comment.contains("bundle"),
        "{comment}"
    );
    assert_eq!(
        scratch.sh("git ls-remote origin 'hank/*'; git show hank/issue-1:solved.txt"),
        "#1 One"
    );
    let fetch = "cd ../other && git fetch -q ../tmp/hank-refused/issue-1.bundle hank/issue-1";
    assert_eq!(
        scratch.sh(&format!("{fetch} && git show FETCH_HEAD:solved.txt")),
        "#1 One"
    );
}

#[test]
fn work_that_is_refused_for_a_secret_is_not_offered_for_download() {
    let (mut scratch, github) = project_with_origin();
    refuse_work(&scratch, "GITHUB PUSH PROTECTION: Push cannot contain secrets");
    let temporary = scratch.base.join("tmp");
    scratch.set("RUNNER_TEMP", temporary.display());
    run(&scratch, &["--pr"]).exits(3);
    assert!(blocked_issues(&github) == [1] && !temporary.join("hank-refused").exists());
}

#[test]
fn a_refusal_that_would_meet_every_issue_ends_the_run() {
    for (words, blocked) in [
        ("Cannot force-push to this branch", &[1][..]),
        ("House rule 7", &[1, 2]),
    ] {
        let (scratch, github) = project_with_origin();
        github.file("Two", &["hank"]);
        github.file("Three", &["hank"]);
        refuse_work(&scratch, words);
        run(&scratch, &["--pr"]).exits(1).says("every issue would be refused");
        assert_eq!(
            (blocked_issues(&github), scratch.calls().len()),
            (blocked.to_vec(), blocked.len())
        );
    }
}

#[test]
fn a_forbidden_pull_request_is_explained_on_its_issue_and_ends_the_run() {
    let (scratch, github) = project_with_origin();
    github.file("Two", &["hank"]);
    forbid_pull_requests(&github);
    run(&scratch, &["--pr"]).exits(1).says("under Actions, General");
    assert!(blocked_issues(&github) == [1] && only_comment(&github, 1).contains("not permitted"));
    assert_eq!(
        (scratch.calls().len(), pushed(&scratch).lines().last()),
        (1, Some("work"))
    );
}

#[test]
fn in_actions_the_right_to_open_pull_requests_is_tried_before_any_call() {
    let (mut scratch, github) = project_with_origin();
    scratch.set("GITHUB_ACTIONS", "true");
    forbid_pull_requests(&github);
    run(&scratch, &["--pr"]).exits(1).says("not permitted");
    assert!(scratch.calls().is_empty() && github.issue(1).labels == ["hank"]);
    github.hub().faults.clear();
    run(&scratch, &["--pr"]).exits(0);
    assert_eq!(github.pull_requests().len(), 1);
}

#[test]
fn the_pre_push_hook_runs_where_the_work_is_and_not_for_claims() {
    let (scratch, _github) = project_with_origin();
    hook(&scratch, ".git/hooks/pre-push", "wc -l < solved.txt >> ~/pushes");
    scratch.script(&[vec![going_on()], vec![bash(&[SOLVE, COMMIT]), going_on()], solving()]);
    run(&scratch, &["--pr"]).exits(0);
    assert_eq!(
        scratch.read("../home/pushes").split_whitespace().collect::<Vec<_>>(),
        ["1", "2"]
    );
}

#[test]
fn the_pre_push_hook_sees_the_work_of_an_earlier_run_too() {
    let (scratch, github) = project_with_origin();
    scratch.script(&[[vec![held()], solving()].concat()]);
    let mut running = start(&scratch, &["--pr"]);
    meanwhile(&scratch, || drop(scratch.sh("mv ../origin.git ../away.git")));
    assert_eq!(running.wait(), Some(1));
    assert!(github.pull_requests().is_empty() && scratch.read("../started.log").contains("has not been told"));

    scratch.sh("mv ../away.git ../origin.git");
    hook(&scratch, ".git/hooks/pre-push", "cp solved.txt ~/seen");
    run(&scratch, &["--pr"]).exits(0);
    assert_eq!((github.pull_requests().len(), scratch.calls().len()), (1, 1));
    assert_eq!(scratch.read("../home/seen"), "#1 One\n");
    assert_eq!(scratch.sh("git worktree list").lines().count(), 1);
}

#[test]
fn what_the_pre_push_hook_says_is_shown_and_not_posted() {
    let (scratch, github) = project_with_origin();
    hook(
        &scratch,
        ".git/hooks/pre-push",
        "echo ON-STDOUT; echo ON-STDERR >&2; exit 1",
    );
    run(&scratch, &["--pr"]).exits(3).says("ON-STDOUT").says("ON-STDERR");
    let comment = only_comment(&github, 1);
    assert!(
        comment.contains("pre-push hook") && !comment.contains("ON-STD"),
        "{comment}"
    );
    assert_eq!(scratch.sh("git ls-remote origin 'hank/*'"), "");
}

#[test]
#[ignore = "needs the engine"]
fn uncommitted_work_is_kept_here_and_never_pushed() {
    let (scratch, _github) = project_with_origin();
    scratch.script(&[vec![bash(&[SOLVE, COMMIT, "touch unseen"]), going_on()]]);
    run(&scratch, &["--pr", "--max-loops", "1"]).exits(4);
    let files = scratch.sh("git -C ../origin.git diff --name-only main hank/issue-1");
    assert_eq!(files, "solved.txt");

    scratch.script(&[solving()]);
    run(&scratch, &["--pr"]).exits(0);
    let files = scratch.sh("git -C ../origin.git diff --name-only main hank/issue-1");
    assert_eq!(
        (files.as_str(), pushed(&scratch).as_str()),
        ("solved.txt\nunseen", "work\nwork")
    );
}
