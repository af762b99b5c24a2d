//! What a queue costs in requests.

use super::*;
use crate::support::github::OWNER;

fn looks(github: &GitHub) -> usize {
    github
        .requests()
        .iter()
        .filter(|request| request.line == "GET /issues")
        .count()
}

#[test]
fn an_unchanged_queue_costs_only_conditional_requests_and_no_events() {
    let (scratch, github) = project();
    github.file_as(Some("eve"), "Untrusted", &["hank"]);
    for _ in 0..199 {
        github.file("In review", &["hank", "hank:review"]);
    }
    let _running = start(&scratch, &["--watch"]);
    until("hank is watching", || scratch.status()["status"] == "waiting");
    let (before, events) = (looks(&github), scratch.rows(".hank/audit_log.jsonl").len());
    github.hub().requests.clear();
    until("hank has looked twice", || looks(&github) >= 2 * before);
    assert!(
        github.requests().iter().all(|request| request.status == 304),
        "{:?}",
        github.requests()
    );
    assert_eq!(
        (scratch.rows(".hank/audit_log.jsonl").len(), scratch.calls().len()),
        (events, 0)
    );
}

#[test]
fn an_issue_that_appears_after_a_full_last_page_is_noticed() {
    let (scratch, github) = project();
    github.file("Old", &[]);
    for _ in 0..100 {
        github.file("In review", &["hank", "hank:review"]);
    }
    let _running = start(&scratch, &["--watch"]);
    until("hank is watching", || scratch.status()["status"] == "waiting");
    github.edit(1, |issue| issue.label("hank", Some(OWNER)));
    until("it is closed", || github.closed() == [1]);
}

#[test]
fn requests_grow_with_the_pages_and_not_with_the_issues() {
    let requests_for = |issues: usize| {
        let (scratch, github) = project();
        for n in 1..=issues {
            github.edit(github.file_as(Some(&format!("user{n}")), "Task", &[]), |issue| {
                issue.comment(Some(OWNER), "Yes, please.");
                issue.labels.extend((n == issues / 2).then(|| "hank:next".to_owned()));
                issue.label("hank", Some(OWNER));
            });
        }
        run(&scratch, &["--max-loops", "1"]).exits(4);
        assert_eq!(github.closed(), [issues / 2]);
        (github.requests().len() - looks(&github), looks(&github))
    };
    let ((others_for_few, syncs), (others_for_many, pages)) = (requests_for(50), requests_for(1000));
    assert_eq!(others_for_many, others_for_few);
    assert!(pages <= 11 * syncs, "{pages} pages in {syncs} syncs");
}
