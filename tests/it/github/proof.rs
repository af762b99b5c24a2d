//! `--pr`: what a pull request says of its proof, and what a round is judged against.

use super::*;
use crate::support::github::OWNER;

/// Reports one passing test for each file in `cases/`, as `cargo test` would.
const SUITE: &str = "echo \"running $(ls cases | wc -l | tr -d ' ') tests\"; \
    for name in $(ls cases); do echo \"test $name ... ok\"; done; \
    echo \"test result: ok. $(ls cases | wc -l | tr -d ' ') passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\"";

fn project() -> (Scratch, GitHub) {
    let (mut scratch, github) = project_with_origin();
    scratch.write("suite.sh", SUITE);
    scratch.sh(
        "mkdir cases && touch cases/oak cases/elm && git add -A && git commit -qm cases && git push -q origin main",
    );
    scratch.set("VERIFY_COMMAND", "sh suite.sh");
    (scratch, github)
}

fn text(github: &GitHub) -> String {
    github.pull_requests()[0].body.clone().unwrap()
}

#[test]
fn a_pull_request_gives_its_proof_and_the_tests() {
    for (body, proof) in [("", "tested"), ("(check: `test -f solved.txt`)", "checked")] {
        let (scratch, github) = project();
        github.edit(1, |issue| issue.body = Some(body.into()));
        run(&scratch, &["--pr"]).exits(0);
        let text = text(&github);
        assert!(
            text.contains(&format!("Proof: {proof}")) && text.contains("2 passed, 0 failed"),
            "{text}"
        );
    }
}

#[test]
fn a_pull_request_names_the_doubts_that_a_second_opinion_cleared() {
    let (scratch, github) = project();
    scratch.script(&[vec![bash(&[SOLVE, "rm cases/elm", COMMIT]), finished()], no_findings()]);
    run(&scratch, &["--pr"]).exits(0);
    let text = text(&github);
    assert!(
        text.contains("Proof: reviewed") && text.contains("skipped or gone"),
        "{text}"
    );
}

#[test]
fn merging_the_base_raises_no_doubt_about_what_others_did_there() {
    let (scratch, github) = project();
    run(&scratch, &["--pr"]).exits(0);
    scratch.sh(
        "cd ../other && git pull -q && rm cases/elm && echo theirs > solved.txt && git add -A && \
         git commit -qm theirs && git push -q",
    );
    let merge = "git merge origin/main; echo both > solved.txt && git add -A && git commit -qm merged";
    scratch.script(&[solving(), vec![Step::run(merge), finished()]]);
    run(&scratch, &["--pr"]).exits(0);
    let reply = github.issue(2).comments[0].body.clone();
    assert!(
        reply.contains("Proof: tested") && reply.contains("`merged`") && !reply.contains("`work`"),
        "{reply}"
    );
    assert_eq!(scratch.calls().len(), 2);
}

#[test]
fn a_conflict_that_is_only_said_to_be_gone_goes_back_to_the_agent() {
    let (scratch, _github) = project();
    run(&scratch, &["--pr"]).exits(0);
    scratch.sh(
        "cd ../other && git pull -q && echo theirs > solved.txt && git add -A && git commit -qm theirs && git push -q",
    );
    run(&scratch, &["--pr", "--max-loops", "2"]).exits(4);
    assert!(scratch.calls()[2].prompt.contains("the conflict is still there"));
    assert_eq!(pushed(&scratch), "work");
}

#[test]
fn a_question_is_answered_in_one_call_though_the_suite_fails_or_a_review_is_asked_for() {
    for flags in [&["--verify", "false"][..], &["--review"]] {
        let (scratch, github) = project();
        run(&scratch, &["--pr"]).exits(0);
        github.edit(2, |pull| pull.comment(Some(OWNER), "Why?"));
        scratch.script(&[vec![finished()]]);
        run(&scratch, &[&["--pr"], flags].concat()).exits(0);
        assert_eq!((scratch.calls().len(), github.issue(2).comments.len()), (2, 2));
    }
}
