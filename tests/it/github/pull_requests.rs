//! `--pr`: a branch and a pull request for each issue, and claims that several runners share.

use rustix::process::Signal;

use super::*;
use crate::support::github::{Fault, OWNER};

const LONG_AGO: &str = "2020-01-01T00:00:00Z";

fn step_forward() -> Turn {
    vec![bash(&[SOLVE, COMMIT]), going_on()]
}

#[test]
fn an_issue_becomes_one_pull_request_and_the_checkout_is_left_alone() {
    let (scratch, github) = project_with_origin();
    scratch.sh("cd ../other && touch newer && git add -A && git commit -qm newer && git push -q");
    scratch.sh("git switch -qc mine && touch mine && git add -A && git commit -qm mine && echo draft >> README.md");
    let checkout = "git status --porcelain --branch && git rev-parse HEAD && git branch && git worktree list";
    let before = scratch.sh(checkout);
    github.edit(1, |issue| issue.title = "Fixes #7".into());
    let commit = "git add -A && git commit -qm 'Closes octo/demo#8 for @octo'";
    scratch.script(&[
        step_forward(),
        vec![bash(&[SOLVE, commit]), Step::status("COMPLETE", true, "resolves #9")],
    ]);
    run(&scratch, &["--pr"]).exits(0).says("/pull/2");

    assert_eq!(scratch.sh(checkout), before);
    assert_eq!(pushed(&scratch), "Closes octo/demo#8 for @octo\nwork");
    assert_eq!(
        scratch.sh("git -C ../origin.git diff --name-only main hank/issue-1"),
        "solved.txt"
    );
    let [pull] = &github.pull_requests()[..] else {
        panic!("not one pull request")
    };
    assert_eq!(pull.pull_request, Some(("hank/issue-1".into(), "main".into())));
    let text = format!("{} {}", pull.title, pull.body.as_ref().unwrap());
    assert!(
        text.contains("Closes #1\n") && ["#7", "#8", "#9", "@octo"].iter().all(|word| !text.contains(word)),
        "{text}"
    );
    assert!(github.closed().is_empty() && github.issue(1).labels == ["hank", "hank:review"]);
    assert!(only_comment(&github, 1).contains("/pull/2"));
    run(&scratch, &["--pr"]).exits(0);
    assert_eq!(scratch.calls().len(), 2);
}

#[test]
fn prompts_and_specs_that_origin_lacks_are_there_to_read_but_stay_out_of_the_pull_request() {
    let (scratch, _github) = project_with_origin();
    scratch.write(".hank/specs/unpushed.md", "Committed");
    scratch.sh(COMMIT);
    scratch.write(".hank/specs/[draft].md", "Untracked");
    scratch.write(PLAN, "Edited");
    let read = "cat .hank/specs/unpushed.md '.hank/specs/[draft].md'";
    scratch.script(&[vec![bash(&[read, SOLVE, COMMIT]), finished()]]);
    run(&scratch, &["--pr"]).exits(0);
    assert_eq!(
        scratch.sh("git -C ../origin.git diff --name-only main hank/issue-1"),
        "solved.txt"
    );
}

#[test]
fn two_machines_with_two_workers_each_never_take_the_same_issue() {
    let (scratch, github) = project_with_origin();
    for n in 2..=8 {
        github.file(&format!("Part {n}"), &["hank"]);
    }
    let mut first = start(&scratch, &["--pr", "--workers", "2"]);
    scratch
        .hank_in("../other", &["--source", "github", "--pr", "--workers", "2"], "")
        .exits(0);
    assert_eq!(first.wait(), Some(0), "{}", scratch.read("../started.log"));
    assert_eq!((scratch.calls().len(), github.pull_requests().len()), (8, 8));
    assert_eq!(
        scratch.sh("git -C ../origin.git show hank/issue-3:solved.txt"),
        "#3 Part 3"
    );
}

#[test]
fn a_live_claim_is_skipped_and_a_killed_runner_takes_its_own_back() {
    let (scratch, github) = project_with_origin();
    scratch.script(&[step_forward(), vec![bash(&[SOLVE, COMMIT]), held()], solving()]);
    let mut running = start(&scratch, &["--pr"]);
    until_held(&scratch);
    running.signal(Signal::KILL);
    running.wait();
    run_other(&scratch).exits(0).says("another runner has hank/issue-1");
    run(&scratch, &["--pr"]).exits(0);
    assert_eq!(
        (pushed(&scratch), github.pull_requests().len()),
        ("work\nwork\nwork".to_owned(), 1)
    );
}

#[test]
fn a_dead_runners_claim_expires_and_its_pushed_work_is_picked_up() {
    let (mut scratch, github) = project_with_origin();
    scratch.script(&[step_forward(), vec![held()], solving()]);
    let mut running = start(scratch.set("GIT_COMMITTER_DATE", LONG_AGO), &["--pr"]);
    until_held(&scratch);
    running.signal(Signal::KILL);
    running.wait();
    scratch.env.remove("GIT_COMMITTER_DATE");
    run_other(&scratch).exits(0);
    assert_eq!(pushed(&scratch), "work\nwork");
    assert!(github.pull_requests().len() == 1 && only_comment(&github, 1).contains("awaits review"));
    assert!(scratch.calls()[2].prompt.contains("earlier work") && !scratch.calls()[0].prompt.contains("earlier work"));
}

#[test]
fn a_runner_that_lost_its_claim_overwrites_nothing_and_keeps_its_work() {
    let (scratch, github) = project_with_origin();
    scratch.script(&[[vec![held()], solving()].concat()]);
    let mut running = start(&scratch, &["--pr"]);
    meanwhile(&scratch, || {
        scratch.sh("cd ../other && git commit -q --allow-empty -m theirs && git push -qf origin HEAD:hank/issue-1");
    });
    assert_eq!(
        (running.wait(), pushed(&scratch), github.pull_requests().len()),
        (Some(0), "theirs".to_owned(), 0)
    );
    assert_eq!(scratch.sh("git show hank/issue-1:solved.txt"), "#1 One");

    scratch.sh(&format!(
        "cd ../other && GIT_COMMITTER_DATE={LONG_AGO} git commit -q --amend --allow-empty --no-edit"
    ));
    scratch.sh("git -C ../other push -qf origin HEAD:hank/issue-1");
    scratch.script(&[solving()]);
    run(&scratch, &["--pr"]).exits(0).says("hank/issue-1-kept-");
    assert_eq!(pushed(&scratch), "work\ntheirs");
    assert_eq!(
        scratch.sh("git show \"$(git branch --list --format='%(refname)' '*-kept-*'):solved.txt\""),
        "#1 One"
    );
}

#[test]
fn a_run_that_ends_early_hands_its_work_to_the_next_runner_at_once() {
    let (scratch, _github) = project_with_origin();
    scratch.script(&[vec![going_on()], vec![bash(&[SOLVE, COMMIT]), held()], solving()]);
    run(&scratch, &["--pr", "--max-loops", "1"]).exits(4);
    assert_eq!(
        scratch.sh("git ls-remote origin 'hank/*' && git branch --list 'hank/*'"),
        ""
    );
    let mut running = start(&scratch, &["--pr"]);
    until_held(&scratch);
    running.signal(Signal::TERM);
    assert_eq!(running.wait(), Some(143));
    run_other(&scratch).exits(0);
    assert_eq!(pushed(&scratch), "work\nwork");
}

#[test]
fn a_lost_answer_or_an_outage_never_doubles_a_pull_request_or_its_work() {
    let (mut scratch, github) = project_with_origin();
    scratch.set("GIT_COMMITTER_DATE", LONG_AGO);
    github.fail("POST /pulls", 503, usize::MAX);
    run(&scratch, &["--pr"]).exits(1).says("yet to be told about #1");
    assert!(pushed(&scratch).starts_with("chore: claim issue 1"));
    github.hub().faults.clear();
    github.hub().faults.push(Fault {
        pattern: "POST /pulls",
        status: 0,
        times: 1,
        lands: true,
        ..Fault::default()
    });
    run(&scratch, &["--pr"]).exits(0);
    assert_eq!(
        (github.pull_requests().len(), scratch.calls().len(), pushed(&scratch)),
        (1, 1, "work".to_owned())
    );
    assert!(github.issue(1).has("hank:review"));
}

#[test]
fn removing_the_review_label_adds_to_the_same_pull_request() {
    let (scratch, github) = project_with_origin();
    run(&scratch, &["--pr"]).exits(0);
    github.edit(1, |issue| issue.unlabel("hank:review", Some(OWNER)));
    run(&scratch, &["--pr"]).exits(0);
    assert_eq!(
        (github.pull_requests().len(), pushed(&scratch)),
        (1, "work\nwork".to_owned())
    );
}

#[test]
fn an_issue_with_nothing_to_propose_is_left_for_a_person() {
    let (scratch, github) = project_with_origin();
    github.file("Two", &["hank"]);
    let stuck = vec![bash(&[SOLVE, COMMIT]), blocked("no key")];
    scratch.script(&[vec![finished()], no_findings(), stuck]);
    run(&scratch, &["--pr"]).exits(3).says("no key (on hank/issue-2)");
    assert!(
        github.pull_requests().is_empty()
            && (1..=2).all(|number| github.issue(number).labels == ["hank", "hank:blocked"])
    );
    assert!(only_comment(&github, 1).contains("without a change") && scratch.events("task_closed").is_empty());
    assert_eq!(
        scratch.sh("git -C ../origin.git branch --list --format='%(refname:short)' 'hank/*'"),
        "hank/issue-2"
    );
}

#[test]
fn an_issue_that_was_closed_meanwhile_gets_no_pull_request_and_its_claim_is_freed() {
    for turn in [solving(), step_forward()] {
        let (scratch, github) = project_with_origin();
        scratch.script(&[[vec![held()], turn].concat()]);
        let mut running = start(&scratch, &["--pr"]);
        meanwhile(&scratch, || github.edit(1, |issue| issue.closed = true));
        assert_eq!((running.wait(), github.writes().len()), (Some(0), 1));
        assert_eq!(pushed(&scratch), "chore: release issue 1 for hank [skip ci]\nwork");
    }
}

#[test]
fn a_remote_that_refuses_the_claim_is_an_error_before_any_call() {
    let (scratch, github) = project_with_origin();
    scratch.sh("printf '#!/bin/sh\\necho no pushes; exit 1\\n' > ../origin.git/hooks/pre-receive");
    scratch.sh("chmod +x ../origin.git/hooks/pre-receive");
    run(&scratch, &["--pr"]).exits(1).says("no pushes");
    scratch.sh("git remote remove origin");
    run(&scratch, &["--pr"]).exits(1).says("git remote add origin");
    assert!(scratch.calls().is_empty() && github.writes().is_empty());
}

#[test]
fn a_remote_that_hangs_does_not_hold_up_a_stop_or_outlive_it() {
    let (mut scratch, _github) = project_with_origin();
    scratch.sh("git remote set-url origin git@example.invalid:octo/demo.git");
    scratch.set("GIT_SSH_VARIANT", "simple").set(
        "GIT_SSH_COMMAND",
        "echo $$ > ../ssh.pid; touch ~/held; exec sleep 600 #",
    );
    let mut running = start(&scratch, &["--pr"]);
    until_held(&scratch);
    running.signal(Signal::TERM);
    assert_eq!(running.wait(), Some(143));
    let ssh = scratch.read("../ssh.pid").trim().parse().unwrap();
    until("ssh has ended", || !alive(ssh));
}

#[test]
fn a_worktree_gets_its_submodules_and_then_its_setup() {
    let (mut scratch, github) = project_with_origin();
    scratch.sh("git config --global protocol.file.allow always && git submodule add -q \"$PWD/../other\" library");
    scratch.sh("echo installed > .gitignore && git add -A && git commit -qm library && git push -q origin main");
    scratch.set("WORKTREE_SETUP_COMMAND", "cp library/README.md installed");
    run(&scratch, &["--pr", "--verify", "test -f installed", "--max-loops", "1"]).exits(0);
    assert!(github.pull_requests().len() == 1 && !scratch.path("installed").exists());
}
