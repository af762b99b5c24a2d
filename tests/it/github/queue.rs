//! Working through issues in the user's checkout.

use rustix::process::Signal;

use super::*;
use crate::support::github::OWNER;

#[test]
fn issues_are_worked_by_priority_and_only_they_are_closed() {
    let (scratch, github) = project();
    github.file("Plain, like #2", &["hank"]);
    github.file("Not ours", &[]);
    github.file("Urgent", &["hank", "hank:p1"]);
    github.file("Next", &["Hank", "hank:next"]);
    github.file("Set aside", &["hank", "hank:blocked"]);
    github.file("In review", &["hank", "hank:review"]);
    github.edit(github.file("A pull request", &["hank"]), |issue| {
        issue.pull_request = Some(("x".into(), "main".into()))
    });
    github.edit(github.file("Waiting", &["hank"]), |issue| issue.blocked_by = vec![2]);
    run(&scratch, &[]).exits(0).says("Skipped #8: blocked by an open issue");
    assert_eq!(tasks(&scratch), ["#4 Next", "#3 Urgent", "#1 Plain, like #2"]);
    assert_eq!(github.closed(), [1, 3, 4]);
    assert_eq!(scratch.events("issue_closed").len(), 3);
    assert_eq!(scratch.json(&["--cost-summary"])["issues"].as_array().unwrap().len(), 3);
    assert_eq!(scratch.status()["tasks"]["done"], 3);
}

#[test]
fn an_issue_is_taken_once_its_blocker_is_closed() {
    for omits_summaries in [false, true] {
        let (scratch, github) = project();
        github.hub().omits_summaries = omits_summaries;
        github.edit(github.file("Second", &["hank", "hank:next"]), |issue| {
            issue.blocked_by = vec![2]
        });
        github.file("First", &["hank"]);
        run(&scratch, &[]).exits(0);
        assert_eq!(tasks(&scratch), ["#2 First", "#1 Second"]);
    }
}

#[test]
fn a_server_without_dependencies_is_asked_about_them_once() {
    let (scratch, github) = project();
    github.hub().omits_summaries = true;
    github.fail("/blocked_by$", 404, usize::MAX);
    github.file("One", &["hank"]);
    github.file("Two", &["hank"]);
    run(&scratch, &[]).exits(0);
    assert_eq!(
        (
            github.closed(),
            github.requests().iter().filter(|request| request.status == 404).count()
        ),
        (vec![1, 2], 1)
    );
}

#[test]
fn an_empty_queue_costs_no_call() {
    let (scratch, github) = project();
    run(&scratch, &[]).exits(0);
    assert!(scratch.calls().is_empty() && github.writes().is_empty());
}

#[test]
fn one_comment_follows_the_work_across_runs_and_lists_its_commits() {
    let (scratch, github) = project();
    github.file("Long", &["hank"]);
    scratch.script(&[
        vec![bash(&[SOLVE, COMMIT]), going_on()],
        vec![held(), bash(&[SOLVE, COMMIT]), going_on()],
        solving(),
    ]);
    let mut first = start(&scratch, &["--max-loops", "2"]);
    meanwhile(&scratch, || {
        assert!(only_comment(&github, 1).contains("is working on this") && github.issue(1).has("hank:in-progress"));
    });
    assert_eq!(first.wait(), Some(4));
    assert!(only_comment(&github, 1).contains("stopped before") && github.issue(1).labels == ["hank"]);

    run(&scratch, &[]).exits(0);
    let comment = only_comment(&github, 1);
    assert!(
        comment.contains("not pushed yet") && comment.contains("Verification passed. 3 loops, $0.0"),
        "{comment}"
    );
    for commit in scratch.sh("git log --format=%H -- solved.txt").lines() {
        assert!(comment.contains(&commit[..10]), "{comment}");
    }
    assert_eq!(
        (github.closed(), github.issue(1).labels),
        (vec![1], vec!["hank".to_owned()])
    );
}

#[test]
fn an_issue_stays_open_while_its_work_is_red_and_the_output_is_never_posted() {
    let (scratch, github) = project();
    github.file("Hard", &["hank"]);
    run(
        &scratch,
        &["--verify", "echo error: PRIVATE-$((1 + 1)); false", "--max-loops", "2"],
    )
    .exits(4);
    assert!(github.closed().is_empty() && only_comment(&github, 1).contains("Verification failed"));
    assert!(
        github
            .writes()
            .iter()
            .all(|request| !request.body.contains("PRIVATE-2"))
    );
}

#[test]
fn an_issue_stays_open_until_its_work_is_committed() {
    let (scratch, github) = project();
    github.file("Forgetful", &["hank"]);
    scratch.script(&[
        vec![bash(&[SOLVE]), finished()],
        vec![held(), bash(&[COMMIT]), finished()],
    ]);
    let mut running = start(&scratch, &[]);
    meanwhile(&scratch, || assert!(github.closed().is_empty()));
    assert_eq!((running.wait(), github.closed()), (Some(0), vec![1]));
}

#[test]
fn a_blocked_issue_asks_its_question_and_the_answer_reaches_the_next_run() {
    let (scratch, github) = project();
    github.file("Stuck", &["hank"]);
    github.file("Easy", &["hank"]);
    scratch.script(&[vec![blocked("Which database?")], solving()]);
    run(&scratch, &[]).exits(3).says("Which database?");
    assert_eq!(
        (github.closed(), github.issue(1).labels),
        (vec![2], vec!["hank".to_owned(), "hank:blocked".to_owned()])
    );
    assert!(only_comment(&github, 1).contains("Which database?"));
    run(&scratch, &[]).exits(0);

    github.edit(1, |issue| {
        issue.comment(Some(OWNER), "The small one.");
        issue.unlabel("hank:blocked", Some(OWNER));
    });
    run(&scratch, &[]).exits(0);
    let prompt = &scratch.calls()[2].prompt;
    assert!(
        prompt.contains("Which database?") && prompt.contains("The small one."),
        "{prompt}"
    );
}

#[test]
fn the_plan_holds_the_queue_between_runs_and_neither_as_tasks_nor_in_a_commit() {
    let (scratch, github) = project();
    github.file("[ ] One", &["hank"]);
    github.file("Two", &["hank"]);
    scratch.script(&[vec![going_on()], solving()]);
    run(&scratch, &["--max-loops", "1"]).exits(4);
    let plan = scratch.read(PLAN);
    assert!(
        plan.starts_with("# Plan\n\nMy own notes.\n") && plan.contains("- [#1] [ ] One\n- [#2] Two\n"),
        "{plan}"
    );
    assert!(!hank::model::plan::parse(&plan).counted);
    run(&scratch, &[]).exits(0);
    assert_eq!(scratch.read(PLAN), "# Plan\n\nMy own notes.\n");
    assert_eq!(scratch.sh("git log --oneline -S hank:issues"), "");
}

#[test]
fn a_dry_run_and_plan_mode_read_the_issues_and_write_nothing_to_github() {
    let (scratch, github) = project();
    github.edit(github.file("One", &["hank"]), |issue| {
        issue.body = Some("THE-BODY".into())
    });
    scratch.script(&[
        vec![finished()],
        vec![Step::run(format!("echo '- [ ] Step' >> {PLAN}")), finished()],
    ]);
    run(&scratch, &["--dry-run"]).exits(0);
    assert_eq!(scratch.read(PLAN), "# Plan\n\nMy own notes.\n");
    run(&scratch, &["--mode", "plan"]).exits(0);
    assert!(scratch.calls().iter().all(|call| call.prompt.contains("THE-BODY")) && github.writes().is_empty());
}

#[test]
fn watching_picks_up_new_unblocked_and_reopened_issues() {
    let (scratch, github) = project();
    scratch.script(&[vec![blocked("no key")], solving()]);
    let mut running = start(&scratch, &["--watch"]);
    until("hank is watching", || scratch.status()["status"] == "waiting");
    github.file("Late", &["hank"]);
    until("it is blocked", || github.issue(1).labels == ["hank", "hank:blocked"]);
    github.edit(1, |issue| issue.unlabel("hank:blocked", Some(OWNER)));
    until("it is closed", || github.closed() == [1]);
    github.edit(1, |issue| issue.closed = false);
    until("it is closed again", || github.closed() == [1]);
    running.signal(Signal::TERM);
    assert_eq!((running.wait(), scratch.calls().len()), (Some(143), 3));
}

#[test]
fn workers_close_each_issue_after_it_lands() {
    let (scratch, github) = project();
    for n in 1..=4 {
        github.file(&format!("Part {n}"), &["hank"]);
    }
    scratch.script(&[vec![bash(&[CHANGE, COMMIT]), finished()]]);
    run(&scratch, &["--workers", "3"]).exits(0);
    assert_eq!((github.closed(), scratch.calls().len()), (vec![1, 2, 3, 4], 4));
    assert_eq!(scratch.sh("git status --porcelain"), "");
    for line in scratch.sh("git log --format=%H -- 'work-*'").lines() {
        assert_eq!(
            (1..=4)
                .filter(|&number| only_comment(&github, number).contains(&line[..10]))
                .count(),
            1
        );
    }
}

#[test]
fn an_issue_that_came_back_from_the_merge_queue_is_reviewed_afresh_on_its_own_diff() {
    let (scratch, github) = project();
    github.file("One", &["hank"]);
    scratch.sh("git config diff.noprefix true");
    let verdict = |findings: &[&str]| vec![Step::Structured(json!({"findings": findings}))];
    let change = |command| vec![bash(&[command, COMMIT]), finished()];
    let others = "(cd ~/../project && touch others && git add others && git commit -qm others) && touch broken";
    let mend = change("mv broken mended");
    scratch.script(&[
        change(others),
        verdict(&[]),
        mend,
        verdict(&["Add more"]),
        solving(),
        verdict(&[]),
    ]);
    run(
        &scratch,
        &["--workers", "2", "--review", "--verify", "test ! -f broken"],
    )
    .exits(0);
    let review = &scratch.calls()[3].prompt;
    assert!(
        review.contains("b/mended") && !review.contains("b/others") && github.closed() == [1],
        "{review}"
    );
}

#[test]
fn workers_that_run_out_of_budget_leave_no_issue_in_progress() {
    let (scratch, github) = project();
    for n in 1..=4 {
        github.file(&format!("Part {n}"), &["hank"]);
    }
    scratch.script(&[vec![bash(&[CHANGE, COMMIT]), going_on()]]);
    run(&scratch, &["--workers", "2", "--budget", "0.05"]).exits(4);
    assert!((1..=4).all(|number| github.issue(number).labels == ["hank"]) && github.closed().is_empty());
}

#[test]
fn watching_ends_once_no_more_could_be_spent() {
    for limit in [["--max-loops", "1"], ["--budget", "0.01"]] {
        let (scratch, github) = project();
        github.file("One", &["hank"]);
        assert_eq!(
            (
                start(&scratch, &["--watch", limit[0], limit[1]]).wait(),
                github.closed()
            ),
            (Some(4), vec![1])
        );
    }
}

#[test]
fn a_blocked_issue_is_queued_again_by_the_run_after_a_retry() {
    let (scratch, github) = project();
    github.file("Pay", &["hank"]);
    scratch.script(&[vec![blocked("Which currency?")], solving()]);
    run(&scratch, &[]).exits(3);
    scratch.hank(&["--retry", "1", "--say", "Use euros"]).exits(0);
    run(&scratch, &[]).exits(0);
    assert_eq!(github.closed(), [1]);
    assert!(scratch.calls()[1].prompt.contains("Use euros"));
}

#[test]
fn a_run_that_is_watching_takes_up_a_retry() {
    let (scratch, github) = project();
    github.file("Pay", &["hank"]);
    scratch.script(&[vec![blocked("Which currency?")], solving()]);
    let mut running = start(&scratch, &["--watch"]);
    until("the issue is blocked", || {
        scratch.calls().len() == 1 && scratch.status()["status"] == "waiting"
    });
    scratch.hank(&["--retry", "1", "--say", "Use euros"]).exits(0);
    until("the issue is closed", || github.closed() == [1]);
    running.signal(rustix::process::Signal::TERM);
    assert_eq!(running.wait(), Some(143));
    assert!(scratch.calls()[1].prompt.contains("Use euros"));
}
