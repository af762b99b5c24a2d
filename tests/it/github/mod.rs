//! GitHub's issues as the queue, against a stand-in for its API and a real bare repository as `origin`.

mod access;
mod faults;
mod proof;
mod pull_requests;
mod pushes;
mod queue;
mod requests;
mod rounds;
mod set_aside;
mod setup;
mod trust;

use crate::support::github::{GitHub, REPOSITORY, TOKEN};
use crate::support::*;

const SOURCE: [&str; 2] = ["--source", "github"];
const SOLVE: &str = "echo \"$HANK_TASK\" >> solved.txt";

/// A project whose agent finishes each issue in one call.
fn project() -> (Scratch, GitHub) {
    let (mut scratch, github) = (Scratch::with_plan("# Plan\n\nMy own notes.\n"), GitHub::start(""));
    scratch
        .set("GITHUB_API_URL", &github.url)
        .set("GITHUB_REPOSITORY", REPOSITORY)
        .set("GH_TOKEN", TOKEN);
    scratch.set("RETRY_MAX_ATTEMPTS", 0).set("RETRY_BACKOFF_INITIAL_SEC", 1);
    scratch.script(&[solving()]);
    (scratch, github)
}

/// With a bare `origin`, a second clone in `../other`, and one issue.
fn project_with_origin() -> (Scratch, GitHub) {
    let (scratch, github) = project();
    scratch.sh("git clone -q --bare . ../origin.git && git remote add origin \"$PWD/../origin.git\"");
    scratch.sh("git clone -q ../origin.git ../other");
    github.hub().origin = scratch.base.join("origin.git");
    github.file("One", &["hank"]);
    (scratch, github)
}

fn run_other(scratch: &Scratch) -> Done {
    scratch.hank_in("../other", &["--source", "github", "--pr"], "")
}

/// The subjects of the branch's own commits on `origin`, newest first.
fn pushed(scratch: &Scratch) -> String {
    scratch.sh("git -C ../origin.git log --format=%s main..hank/issue-1")
}

fn solving() -> Turn {
    vec![bash(&[SOLVE, COMMIT]), finished()]
}

/// A reviewer's turn.
fn no_findings() -> Turn {
    vec![Step::Structured(json!({"findings": []}))]
}

/// Holds the agent until [`meanwhile`] lets it go, or a test that has failed is long over.
fn held() -> Step {
    Step::run(
        "touch \"$HOME/held\"; until rm \"$HOME/go\" 2>/dev/null || [ $((n += 1)) -gt 1200 ]; do sleep 0.05; done",
    )
}

fn until_held(scratch: &Scratch) {
    until("the agent is at work", || {
        std::fs::remove_file(scratch.path("../home/held")).is_ok()
    });
}

fn meanwhile(scratch: &Scratch, change: impl FnOnce()) {
    until_held(scratch);
    change();
    scratch.write("../home/go", "");
}

fn run(scratch: &Scratch, more: &[&str]) -> Done {
    scratch.hank(&[&SOURCE, more].concat())
}

fn start(scratch: &Scratch, more: &[&str]) -> Running {
    scratch.start(&[&SOURCE, more].concat())
}

/// The task of each call so far.
fn tasks(scratch: &Scratch) -> Vec<String> {
    scratch
        .calls()
        .iter()
        .map(|call| call.env["HANK_TASK"].clone())
        .collect()
}

#[track_caller]
fn only_comment(github: &GitHub, number: usize) -> String {
    let comments = github.issue(number).comments;
    assert_eq!(comments.len(), 1, "{comments:?}");
    comments[0].body.clone()
}
