//! Rate limits, lost answers, outages, and issues that change while they are worked on.

use jiff::Timestamp;
use rustix::process::Signal;

use super::*;
use crate::support::github::{Fault, Issue, OWNER};

#[test]
fn nothing_is_sent_until_a_rate_limit_has_passed() {
    let (scratch, github) = project();
    github.file("One", &["hank"]);
    let reset = Timestamp::now().as_second() + 3;
    let spent = vec![
        ("x-ratelimit-remaining", "0".to_owned()),
        ("x-ratelimit-reset", reset.to_string()),
    ];
    github.hub().faults = vec![
        Fault {
            pattern: "GET /issues$",
            status: 403,
            headers: spent,
            times: 1,
            ..Fault::default()
        },
        Fault {
            pattern: "POST .*/comments",
            status: 429,
            headers: vec![("retry-after", "1".into())],
            times: 5,
            ..Fault::default()
        },
    ];
    run(&scratch, &[]).exits(0).says("rate limit");
    let requests = github.requests();
    assert!(
        requests
            .iter()
            .skip_while(|request| request.status != 403)
            .skip(1)
            .all(|request| request.at.as_second() >= reset)
    );
    assert!(github.closed() == [1] && only_comment(&github, 1).contains("finished"));
}

#[test]
fn a_signal_cuts_a_rate_limit_short() {
    let (scratch, github) = project();
    let message = "You have exceeded a secondary rate limit";
    github.hub().faults.push(Fault {
        pattern: "GET /issues$",
        status: 403,
        message,
        times: 9,
        ..Fault::default()
    });
    let mut running = start(&scratch, &[]);
    until("hank is waiting", || scratch.status()["status"] == "waiting");
    running.signal(Signal::INT);
    assert_eq!((running.wait(), github.requests().len()), (Some(130), 2));
}

#[test]
fn a_write_whose_answer_was_lost_is_not_sent_again() {
    for status in [0, 502] {
        let (scratch, github) = project();
        github.file("One", &["hank"]);
        let lost = |pattern| Fault {
            pattern,
            status,
            times: 1,
            lands: true,
            ..Fault::default()
        };
        github.hub().faults = ["POST .*/comments", "POST .*/labels", "DELETE", "PATCH /issues/1"]
            .map(lost)
            .into();
        run(&scratch, &[]).exits(0);
        let lines: Vec<_> = github.writes().into_iter().map(|request| request.line).collect();
        let each_once = [
            "POST /issues/1/labels",
            "POST /issues/1/comments",
            "DELETE /issues/1/labels/hank:in-progress",
            "PATCH /issues/1",
        ];
        assert_eq!(lines, each_once);
        assert_eq!((github.closed(), scratch.events("issue_closed").len()), (vec![1], 1));
    }
}

#[test]
fn a_close_that_github_was_down_for_is_sent_by_the_next_run() {
    let (scratch, github) = project();
    github.file("One", &["hank"]);
    scratch.script(&[[vec![held()], solving()].concat()]);
    let mut running = start(&scratch, &[]);
    meanwhile(&scratch, || github.fail("", 503, usize::MAX));
    assert_eq!(running.wait(), Some(1));
    assert!(scratch.read("../started.log").contains("has not been told"));

    github.hub().faults.clear();
    scratch.sh("rm -rf .hank && git checkout -q .hank");
    scratch.script(&[vec![finished()]]);
    run(&scratch, &["--dry-run"]).exits(0);
    assert!(github.closed().is_empty());
    let calls = scratch.calls().len();
    run(&scratch, &[]).exits(0);
    assert_eq!((github.closed(), scratch.calls().len()), (vec![1], calls));
    assert!(only_comment(&github, 1).contains("finished") && github.issue(1).labels == ["hank"]);
}

#[test]
fn a_run_outlasts_an_outage_and_goes_on_with_the_queue() {
    let (mut scratch, github) = project();
    scratch.set("RETRY_MAX_ATTEMPTS", 9);
    github.file("One", &["hank"]);
    github.file("Two", &["hank"]);
    scratch.script(&[[vec![held()], solving()].concat(), solving()]);
    let mut running = start(&scratch, &[]);
    meanwhile(&scratch, || github.fail("", 500, 8));
    assert_eq!(
        (running.wait(), github.closed(), scratch.calls().len()),
        (Some(0), vec![1, 2], 2)
    );
}

#[test]
fn a_run_that_is_killed_before_the_close_does_not_work_twice() {
    let (scratch, github) = project();
    github.file("One", &["hank"]);
    let headers = vec![("retry-after", "600".to_owned())];
    github.hub().faults.push(Fault {
        pattern: "PATCH /issues/1",
        status: 429,
        headers,
        times: 1,
        ..Fault::default()
    });
    let mut running = start(&scratch, &[]);
    until("the close is refused", || {
        github.requests().iter().any(|request| request.status == 429)
    });
    running.signal(Signal::KILL);
    running.wait();
    run(&scratch, &[]).exits(0);
    assert_eq!(
        (github.closed(), scratch.calls().len(), github.issue(1).comments.len()),
        (vec![1], 1, 1)
    );
}

#[test]
fn an_issue_that_leaves_the_queue_meanwhile_is_left_alone() {
    let changes: [fn(&mut Issue); 3] = [
        |issue| issue.closed = true,
        |issue| issue.unlabel("hank", Some(OWNER)),
        |issue| issue.transferred = true,
    ];
    for (change, last_words) in changes
        .into_iter()
        .flat_map(|change| [finished(), going_on(), blocked("no")].map(|words| (change, words)))
    {
        let (scratch, github) = project();
        github.file("One", &["hank"]);
        scratch.script(&[vec![held(), bash(&[SOLVE, COMMIT]), last_words]]);
        let mut running = start(&scratch, &[]);
        meanwhile(&scratch, || github.edit(1, change));
        assert_eq!(
            (running.wait(), scratch.calls().len(), github.writes().len()),
            (Some(0), 1, 1)
        );
    }
}

#[test]
fn a_deleted_comment_is_posted_afresh() {
    let (scratch, github) = project();
    github.file("One", &["hank"]);
    scratch.script(&[vec![going_on()], [vec![held()], solving()].concat()]);
    let mut running = start(&scratch, &[]);
    meanwhile(&scratch, || github.edit(1, |issue| issue.comments.clear()));
    assert_eq!(running.wait(), Some(0));
    assert!(only_comment(&github, 1).contains("finished"));
}

#[test]
fn a_repository_may_be_renamed_before_or_during_a_run() {
    let (scratch, github) = project();
    github.file("One", &["hank"]);
    scratch.script(&[[vec![held()], solving()].concat(), solving()]);
    let mut running = start(&scratch, &[]);
    meanwhile(&scratch, || github.hub().name = "acme/renamed".into());
    assert_eq!(running.wait(), Some(0));
    github.file("Two", &["hank"]);
    run(&scratch, &[]).exits(0);
    assert_eq!(github.closed(), [1, 2]);
}

#[test]
fn a_stopped_run_takes_its_label_off() {
    let (scratch, github) = project();
    github.file("One", &["hank"]);
    scratch.script(&[vec![held()]]);
    let mut running = start(&scratch, &[]);
    until_held(&scratch);
    running.signal(Signal::TERM);
    assert_eq!(
        (running.wait(), github.issue(1).labels),
        (Some(143), vec!["hank".to_owned()])
    );
}
