//! The formats that docs/file-formats.md describes.

use hank::model::event::Event;
use hank::model::record::Record;

use super::*;

#[test]
fn the_manual_lists_every_event_with_its_fields() {
    let manual = include_str!("../../../docs/file-formats.md");
    let table = manual.split("### Events").nth(1).unwrap().split("\n#").next().unwrap();
    let names = |cell: &'static str| {
        cell.split('`')
            .skip(1)
            .step_by(2)
            .flat_map(str::split_whitespace)
            .collect::<Vec<_>>()
    };
    let rows = table
        .lines()
        .filter(|line| line.starts_with("| `"))
        .skip(1)
        .map(|line| line.split('|').map(names).collect::<Vec<_>>());
    let listed: Vec<_> = rows
        .map(|cells| format!("{}: {}", cells[1][0], cells[2].join(" ")))
        .collect();
    let actual = Event::KINDS.iter().map(|kind| {
        let details = serde_json::to_value(Event::parse(kind, "{}")).unwrap();
        format!(
            "{kind}: {}",
            details
                .as_object()
                .unwrap()
                .keys()
                .cloned()
                .collect::<Vec<_>>()
                .join(" ")
        )
    });
    assert_eq!(listed, actual.collect::<Vec<_>>());
}

/// Two runs against the scripted agent wrote these logs. They stand for users' stored data: never make them again.
#[test]
fn logs_of_format_version_1_keep_opening() {
    let (journal, project) = (include_str!("version1/audit_log.jsonl"), Scratch::with_tasks(1));
    for line in journal.lines() {
        assert!(
            !matches!(Record::parse(line.as_bytes()).unwrap().event, Event::Other(_)),
            "{line}"
        );
    }
    project.write(JOURNAL, journal);
    project.write(COST_LOG, include_str!("version1/cost_log.jsonl"));
    for args in REPORTS {
        assert_eq!(project.hank(args).exits(0).stderr, "");
    }
    let runs = project.json(&["--replay", "--list"]);
    assert_eq!(column(&runs, "exit_reason"), json!(["blocked", "project_complete"]));
    insta::assert_snapshot!(
        "version_1_report",
        project.hank(&["--report", runs[0]["id"].as_str().unwrap()]).stdout
    );
    insta::assert_snapshot!("version_1_costs", project.hank(&["--cost-summary"]).stdout);
    project.hank(&[]).exits(0);
    assert!(project.read(JOURNAL).starts_with(journal));
    assert_eq!(project.json(&["--replay", "--list"]).as_array().unwrap().len(), 3);
}
