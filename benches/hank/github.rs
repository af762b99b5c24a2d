//! What a queue of issues costs, in requests and in time, against the tests' stand-in for GitHub.

use crate::agent::{Script, gaps};
use crate::measure::in_turns;
use crate::peers::Peers;
use crate::runner::Repository;
use crate::support::github::{GitHub, REPOSITORY, Request, TOKEN};
use crate::support::until;
use crate::table::Unit::{Count, Seconds};
use crate::table::{Bar, Table};

const SIZES: [usize; 2] = [100, 1_000];
const SOURCE: [&str; 2] = ["--source", "github"];

pub fn run(table: &mut Table, _: &Peers) {
    let work = |issues, calls| {
        let (repository, github) = queue(issues, &["hank"]);
        let calls = repository.hank(
            calls,
            &SOURCE,
            &Script {
                completes: true,
                ..Script::default()
            },
        );
        assert_eq!(github.closed().len(), calls.notes.len());
        (calls, github.requests())
    };
    let [few, many] = SIZES.map(|issues| work(issues, 1).1);
    let count =
        |requests: &[Request], pages| requests.iter().filter(|request| is_page(request) == pages).count() as f64;
    for (what, pages, most) in [("for pages", true, 10.0), ("of other kinds", false, 1.0)] {
        let row = Count.row(
            format!("Requests {what}, closing one of 1,000 issues"),
            count(&many, pages),
        );
        table.add(row.against("100 issues", count(&few, pages)).bar(Bar::Times(most)));
    }
    let first = in_turns(5, &SIZES, |&issues| [work(issues, 1).0.until_first()]);
    table.add(
        Seconds
            .row("To the first call, 1,000 issues", first[1])
            .against("100 issues", first[0]),
    );
    let gap = in_turns(3, &SIZES, |&issues| gaps(&work(issues, 4).0.notes));
    table.add(
        Seconds
            .row("From one issue to the next, 1,000 issues", gap[1])
            .against("100 issues", gap[0]),
    );

    let (repository, github) = queue(SIZES[1], &["hank", "hank:review"]);
    let _watching = repository.scratch.start(&[SOURCE.as_slice(), &["--watch"]].concat());
    until("hank is watching", || {
        repository.scratch.status()["status"] == "waiting"
    });
    let pages = count(&std::mem::take(&mut github.hub().requests), true);
    until("hank has looked again", || count(&github.requests(), true) >= pages);
    let (looked, unchanged) = (github.requests(), |request: &&Request| request.status == 304);
    let charged = looked.len() - looked.iter().filter(unchanged).count();
    let row = Count.row(
        "Requests not answered 304, watching 1,000 unchanged issues",
        charged as f64,
    );
    table.add(row.against("all requests", looked.len() as f64).bar(Bar::AtMost(0.0)));
}

fn is_page(request: &Request) -> bool {
    request.line == "GET /issues"
}

fn queue(issues: usize, labels: &[&str]) -> (Repository, GitHub) {
    let (mut repository, github) = (Repository::of(100), GitHub::start(""));
    let scratch = &mut repository.scratch;
    scratch
        .set("GITHUB_API_URL", &github.url)
        .set("GITHUB_REPOSITORY", REPOSITORY)
        .set("GH_TOKEN", TOKEN);
    for number in 1..=issues {
        let filed = github.file(&format!("Build part {number}"), labels);
        github.edit(filed, |issue| {
            issue.body = Some("It should work as the spec says. ".repeat(20))
        });
    }
    (repository, github)
}
