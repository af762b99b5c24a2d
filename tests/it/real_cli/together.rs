//! Several agents: workers, the reviewer and teams.

use super::*;

#[test]
#[ignore = "needs the real CLI"]
fn workers_commit_in_their_worktrees_under_the_default_rules_and_all_land() {
    let mut p = Scratch::with_tasks(3);
    let model = connect(&mut p, |prompt| {
        let make = format!("touch made-{}", prompt.number);
        vec![Reply::bash(&[&make]), Reply::bash(&[COMMIT]), Reply::status(true)]
    });
    p.hank(&["--workers", "3"]).exits(0);
    assert_eq!(
        p.sh("git ls-files 'made-*'; git status --porcelain"),
        "made-1\nmade-2\nmade-3"
    );
    assert_eq!(
        (charged(&p), model.answered(), p.events("permission_denied")),
        (vec![3; 3], 9, vec![])
    );
}

fn is_review(prompt: &Prompt) -> bool {
    prompt.tools().contains(&"StructuredOutput")
}

#[test]
#[ignore = "needs the real CLI"]
fn a_reviewer_cannot_write_and_its_findings_become_tasks() {
    let (p, model) = project(1, |prompt| {
        let findings = if prompt.number == 2 {
            json!([FINDING])
        } else {
            json!([])
        };
        let verdict = Reply::tool("StructuredOutput", json!({ "findings": findings }));
        if is_review(prompt) {
            vec![Reply::bash(&["touch tampered"]), verdict, Reply::text("Done.")]
        } else {
            work(true)
        }
    });
    p.hank(&["--review"]).exits(0);
    assert_eq!(
        model.prompts().iter().map(is_review).collect::<Vec<_>>(),
        [false, true, false, true]
    );
    assert!(model.prompts()[2].text.contains("Replace the stub") && !p.path("tampered").exists());
    assert_eq!(charged(&p).iter().sum::<u32>() as usize, model.answered());
}

const FINDING: &str = "Replace the stub";

#[test]
#[ignore = "needs the real CLI"]
fn a_review_that_never_gives_its_verdict_is_not_a_pass() {
    let (p, _model) = project(1, |prompt| {
        if is_review(prompt) {
            vec![Reply::text("Looks fine.")]
        } else {
            work(true)
        }
    });
    p.hank(&["--review"]).exits(3);
}

#[test]
#[ignore = "needs the real CLI"]
fn a_team_can_name_its_members_message_them_and_keep_a_task_list() {
    let message =
        |to: &str, text: &str| Reply::tool("SendMessage", json!({ "to": to, "message": text, "summary": text }));
    let mut p = Scratch::with_tasks(1);
    let model = connect(p.set("EXTRA_TOOLS", "Bash(sh *)"), move |prompt| match prompt.number {
        1 => vec![
            Reply::tool("TaskCreate", json!({ "subject": "Part 1", "description": "Build it" })),
            Reply::tool(
                "Agent",
                json!({ "name": "builder", "description": "Build", "prompt": "Build it." }),
            ),
            message("builder", "Mind the tests"),
            Reply::text("Waiting for the builder."),
        ],
        _ if prompt.text == "Build it." => {
            vec![
                Reply::bash(&["sh ../work.sh"]),
                message("main", "Built"),
                Reply::text("I have finished."),
            ]
        }
        _ => vec![Reply::status(true)],
    });
    p.write("../work.sh", ["sleep 2", CHANGE, TICK, COMMIT].join(" && "));
    p.hank(&["--teams"]).exits(0);
    let seen = json!(model.requests()).to_string();
    assert!(seen.contains("Task #1 created") && seen.contains("queued for delivery to builder"));
    assert!(seen.contains(r#"<agent-message from=\"builder\">"#) && !seen.contains("tool_use_error"));
    assert_eq!(
        (charged(&p), p.events("permission_denied")),
        (vec![model.answered() as u32], vec![])
    );
}
