//! Whose words reach the agent, and what the agent's words can do.

use super::*;
use crate::support::github::{Issue, OWNER};

fn approve(github: &GitHub, number: usize) {
    github.edit(number, |issue| {
        issue.unlabel("hank", Some(OWNER));
        issue.label("hank", Some(OWNER));
    });
}

fn prompts(scratch: &Scratch) -> String {
    scratch.calls().into_iter().map(|call| call.prompt).collect()
}

#[test]
fn only_trusted_people_can_queue_an_issue_or_add_to_it() {
    let (scratch, github) = project();
    github.hub().roles.insert("tess".into(), "triage");
    github.file_as(Some("eve"), "STRANGER-TITLE", &["hank"]);
    github.file_as(None, "STRANGER-DELETED", &["hank"]);
    github.edit(github.file_as(Some("tess"), "By a triager", &["hank"]), |issue| {
        issue.comment(Some("eve"), "STRANGER-NOTE");
        issue.comment(None, "STRANGER-GONE");
        issue.comment(Some("tess"), "TRIAGER-NOTE");
    });
    github.edit(github.file_as(None, "Approved", &[]), |issue| {
        issue.body = Some("Shown <!-- STRANGER-HIDDEN --> text".into());
        issue.label("hank", Some("tess"));
    });
    scratch.script(&[vec![
        Step::run(format!("cat {PLAN} >> ../plans.txt")),
        bash(&[SOLVE, COMMIT]),
        finished(),
    ]]);
    let done = run(&scratch, &[])
        .exits(0)
        .says("Skipped #1, #2: not trusted")
        .never_says("STRANGER");
    assert_eq!(
        scratch
            .events("notice")
            .iter()
            .filter(|notice| notice.to_string().contains("Skipped"))
            .count(),
        1,
        "{done:?}"
    );
    let seen = prompts(&scratch) + &scratch.read("../plans.txt");
    assert!(
        seen.contains("TRIAGER-NOTE") && seen.contains("Shown  text") && !seen.contains("STRANGER"),
        "{seen}"
    );
    assert_eq!(github.closed(), [3, 4]);
}

#[test]
fn a_strangers_issue_that_changed_after_its_labelling_needs_the_label_again() {
    let edits: [fn(&mut Issue); 2] = [
        |issue| issue.body = Some("Changed".into()),
        |issue| issue.title = "Changed".into(),
    ];
    for (edit, lacks_graphql) in [(edits[0], false), (edits[1], false), (edits[0], true)] {
        let (scratch, github) = project();
        github.hub().lacks_graphql = lacks_graphql;
        approve(&github, github.file_as(Some("eve"), "Harmless", &[]));
        github.edit(1, edit);
        run(&scratch, &[])
            .exits(0)
            .says("Skipped #1")
            .says("after the label was applied");
        assert!(scratch.calls().is_empty());
        approve(&github, 1);
        run(&scratch, &[]).exits(0);
        assert_eq!(github.closed(), [1]);
    }
}

#[test]
fn a_comment_or_another_label_after_the_labelling_leaves_the_approval_standing() {
    for prefix in ["", "/api/v3"] {
        let (mut scratch, _) = project();
        let github = GitHub::start(prefix);
        scratch.set("GITHUB_API_URL", &github.url);
        approve(&github, github.file_as(Some("eve"), "Harmless", &[]));
        github.edit(1, |issue| {
            issue.comment(Some("eve"), "Thanks");
            issue.label("hank:p1", Some(OWNER));
        });
        run(&scratch, &[]).exits(0);
        assert_eq!(github.closed(), [1]);
    }
}

#[test]
fn without_graphql_approval_outlasts_hanks_own_updates_and_a_restart_but_not_an_edit() {
    let (scratch, github) = project();
    github.hub().lacks_graphql = true;
    approve(&github, github.file_as(Some("eve"), "Harmless", &[]));
    let working = || vec![bash(&[SOLVE, COMMIT]), going_on()];
    scratch.script(&[working(), [vec![held()], working()].concat(), solving()]);
    run(&scratch, &["--max-loops", "1"]).exits(4);
    let mut running = start(&scratch, &[]);
    meanwhile(&scratch, || {
        github.edit(1, |issue| issue.body = Some("STRANGER-EDIT".into()))
    });
    assert_eq!((running.wait(), scratch.calls().len()), (Some(0), 2));
    assert!(
        !prompts(&scratch).contains("STRANGER") && github.closed().is_empty() && github.issue(1).labels == ["hank"]
    );
}

#[test]
fn a_token_that_cannot_read_access_says_so_and_trusts_only_the_owner() {
    let (scratch, github) = project();
    github.hub().roles.insert("tess".into(), "write");
    github.file_as(Some("tess"), "Unknown", &["hank"]);
    github.file("Owner's", &["hank"]);
    github.fail("/permission$", 403, usize::MAX);
    run(&scratch, &[]).exits(0).says("cannot read people's access");
    assert_eq!(github.closed(), [2]);
}

#[test]
fn a_strangers_copy_of_the_marker_is_not_taken_for_hanks_comment() {
    let (scratch, github) = project();
    github.hub().login = "github-actions[bot]".into();
    github.edit(github.file("One", &["hank"]), |issue| {
        issue.comment(Some("eve"), "<!-- hank:progress -->\nMine");
        issue.comment(
            Some("github-actions[bot]"),
            "<!-- hank:progress -->\nFrom another runner",
        );
    });
    run(&scratch, &[]).exits(0);
    let bodies: Vec<_> = github
        .issue(1)
        .comments
        .into_iter()
        .map(|comment| comment.body)
        .collect();
    assert!(
        bodies.len() == 2 && bodies[0].ends_with("Mine") && bodies[1].contains("finished"),
        "{bodies:?}"
    );
}

#[test]
fn issue_text_cannot_pull_a_file_into_the_prompt() {
    let (scratch, github) = project();
    github.edit(github.file("See @title.txt", &["hank"]), |issue| {
        issue.body = Some("@body.txt and a@b.example".into());
        issue.comment(Some(OWNER), "@\"comment file.txt\"");
    });
    github.file("Next", &["hank"]);
    run(&scratch, &["--no-continue"]).exits(0);
    let prompts = prompts(&scratch);
    assert!(
        prompts.contains("\\@body.txt and a@b.example") && !prompts.contains(" @") && !prompts.contains("\n@"),
        "{prompts}"
    );
    assert_eq!(tasks(&scratch)[0], "#1 See @title.txt");
}

#[test]
fn the_token_reaches_neither_the_agent_nor_the_verify_command_unless_gh_is_allowed() {
    let (mut scratch, github) = project();
    scratch.set("GITHUB_TOKEN", "another-token");
    github.file("One", &["hank"]);
    run(
        &scratch,
        &[
            "--verify",
            "test -z \"$GH_TOKEN$GITHUB_TOKEN\"",
            "--allowed-tools",
            "Bash(*)",
        ],
    )
    .exits(0);
    github.file("Two", &["hank"]);
    run(&scratch, &["--allowed-tools", "Bash(git *),Bash(gh issue view *)"]).exits(0);
    let has_token = |call: &Call| {
        call.env
            .values()
            .any(|value| value == TOKEN || value == "another-token")
    };
    assert_eq!(scratch.calls().iter().map(has_token).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn a_token_that_the_agent_repeats_is_neither_posted_nor_logged() {
    let (scratch, github) = project();
    github.file("One", &["hank"]);
    github.file("Two", &["hank"]);
    let words = format!("Fixes #9, thanks @octo. Use {TOKEN}");
    let commit = format!("git add -A && git commit -qm 'Use {TOKEN}'");
    scratch.script(&[
        vec![bash(&[SOLVE, &commit]), Step::status("COMPLETE", true, &words)],
        vec![blocked(&words)],
    ]);
    run(&scratch, &["--verbose", "--live", "--verify", "true"])
        .exits(3)
        .never_says(TOKEN);
    let posted: String = github.writes().into_iter().map(|request| request.body).collect();
    assert!(
        posted.contains("thanks") && [TOKEN, "@octo", "#9"].iter().all(|text| !posted.contains(text)),
        "{posted}"
    );
    assert_eq!(scratch.sh(&format!("grep -rl {TOKEN} .hank .git/hank || true")), "");
}
