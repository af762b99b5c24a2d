//! `hank-enable --from github` and `--actions`.

use super::*;
use crate::support::github::Fault;

const WORKFLOW: &str = ".github/workflows/hank.yml";

#[test]
fn enabling_creates_the_labels_imports_trusted_issues_and_makes_github_the_source() {
    let (scratch, github) = project();
    scratch.sh("git rm -rq .hank .hankrc && git commit -qm bare");
    github.hub().labels.push("Hank".into());
    github.hub().faults.push(Fault {
        pattern: "POST /labels",
        status: 502,
        times: 1,
        lands: true,
        ..Fault::default()
    });
    github.file("Ours", &["hank"]);
    github.file_as(Some("eve"), "STRANGER", &["hank"]);
    scratch
        .hank(&["enable-ci", "--from", "github"])
        .exits(0)
        .says("Skipped #2");
    let labels = [
        "Hank",
        "hank:next",
        "hank:p1",
        "hank:p2",
        "hank:in-progress",
        "hank:blocked",
        "hank:review",
    ];
    assert_eq!(github.hub().labels, labels);
    assert!(scratch.read(PLAN).contains("[#1] Ours") && !scratch.read(PLAN).contains("STRANGER"));
    scratch.hank(&[]).exits(0);
    assert_eq!(github.closed(), [1]);
}

#[test]
fn the_workflow_has_its_runners_and_budget_and_no_expression_in_a_shell_line() {
    let (scratch, _github) = project();
    let project = hank::system::project::Project::find(&scratch.root).unwrap();
    let write = |runners, budget, force| hank::setup::actions::write(&project, runners, budget, force);
    assert!(write(0, 5.0, false).is_err() && write(1, 0.0, false).is_err() && write(1, f64::NAN, false).is_err());
    scratch.write(
        ".github/workflows/a.yml",
        "\u{feff}name: C++ tests # all\r\non: push\r\n",
    );
    scratch.write(".github/workflows/b.yaml", "on: push\nname: 'Lint #1'");
    scratch.write(".github/workflows/c.yml", "jobs:\n  one:\n    name: A job\n");
    write(3, 7.5, false).unwrap();
    let workflow = scratch.read(WORKFLOW);
    let others = r#"workflows: [".github/workflows/c.yml","C\\+\\+ tests","Lint #1"]"#;
    assert!(workflow.contains(others), "{workflow}");
    assert!(workflow.contains("runner: [1, 2, 3]") && workflow.contains("--budget 7.5 ") && !workflow.contains("__"));
    for step in workflow.split("\n\n").flat_map(|part| part.split("\n      - ")) {
        assert!(
            step.split_once(" run: ")
                .is_none_or(|(_, script)| !script.contains("${{")),
            "{step}"
        );
    }
    assert!(write(2, 7.5, false).unwrap_err().to_string().contains("--force"));
    write(2, 7.5, true).unwrap();
}
