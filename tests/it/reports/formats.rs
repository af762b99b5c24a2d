//! The formats that docs/file-formats.md describes.

use hank::model::event::Event;

#[test]
fn the_manual_lists_every_event_with_its_fields() {
    let manual = include_str!("../../../docs/file-formats.md");
    let table = manual.split("### Events").nth(1).unwrap().split("\n#").next().unwrap();
    let names =
        |cell: &'static str| cell.split('`').skip(1).step_by(2).flat_map(str::split_whitespace).collect::<Vec<_>>();
    let rows = table
        .lines()
        .filter(|line| line.starts_with("| `"))
        .skip(1)
        .map(|line| line.split('|').map(names).collect::<Vec<_>>());
    let listed: Vec<_> = rows.map(|cells| format!("{}: {}", cells[1][0], cells[2].join(" "))).collect();
    let actual = Event::KINDS.iter().map(|kind| {
        let details = serde_json::to_value(Event::parse(kind, "{}")).unwrap();
        format!("{kind}: {}", details.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" "))
    });
    assert_eq!(listed, actual.collect::<Vec<_>>());
}
