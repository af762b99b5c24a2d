//! Works out what a loop did to the plan's open tasks.

use std::collections::HashMap;

use crate::model::plan::partners;
use crate::model::task::{Board, Task, TaskState};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlanChange {
    /// Were open and are done; as they were before.
    pub ticked: Vec<Task>,
    /// Are still open, with fewer steps left; as they were before.
    pub advanced: Vec<Task>,
    /// Were open and are gone. A reworded task is not gone.
    pub vanished: Vec<Task>,
    /// Were open; as they are now.
    pub turned_optional: Vec<Task>,
    /// Were open; as they are now.
    pub turned_blocked: Vec<Task>,
    /// Are not done and have another key; as they are now, by their old keys.
    pub reworded: HashMap<String, Task>,
    /// The same for those that are done.
    pub reworded_done: HashMap<String, Task>,
}

pub fn compare(before: &Board, after: &Board) -> PlanChange {
    let mut change = PlanChange::default();
    for (old, new) in before.tasks.iter().zip(partners(&before.tasks, &after.tasks)) {
        let new = new.map(|index| &after.tasks[index]);
        if let Some(new) = new.filter(|new| new.key != old.key) {
            let reworded = match new.state {
                TaskState::Done => &mut change.reworded_done,
                _ => &mut change.reworded,
            };
            reworded.insert(old.key.clone(), new.clone());
        }
        if old.state != TaskState::Open || old.is_group {
            continue;
        }
        match new {
            None => change.vanished.push(old.clone()),
            Some(new) => match new.state {
                TaskState::Open if new.open_steps < old.open_steps => change.advanced.push(old.clone()),
                TaskState::Open => {}
                TaskState::Done => change.ticked.push(old.clone()),
                TaskState::Optional => change.turned_optional.push(new.clone()),
                TaskState::Blocked => change.turned_blocked.push(new.clone()),
            },
        }
    }
    change
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::plan::parse;

    #[test]
    fn each_open_task_is_followed_into_the_later_plan() {
        let before = parse("- [ ] Add part 1\n- [ ] Write docs\n- [x] Old");
        // Ticked | vanished | optional | blocked.
        for (after, expected) in [
            ("- [ ] Add part 1\n- [ ] Write docs", "|||"),
            ("- [x] Add part 1\n- [ ] Write docs", "Add part 1|||"),
            (
                "- [ ] Write docs\n## Done\n- [x] ~~Add part 1~~ — see a1b2",
                "Add part 1|||",
            ),
            ("- [x] Added part 1 at last\n- [ ] Write docs", "Add part 1|||"),
            ("- [ ] Write docs", "|Add part 1||"),
            ("- [ ] Write docs\n- [x] Add part 10", "|Add part 1||"),
            ("- [ ] Write docs\n- [ ] Ship", "|Add part 1||"),
            ("- [x] Add part 1\n- [ ] Write the user docs", "Add part 1|||"),
            (
                "- [ ] Add part 1\n- [ ] (optional) Write docs",
                "||(optional) Write docs|",
            ),
            (
                "- [!] Add part 1: needs a key\n## Future\n- [ ] Write docs",
                "||Write docs|Add part 1: needs a key",
            ),
            ("- [ ] Ship", "|Add part 1,Write docs||"),
            ("", "|Add part 1,Write docs||"),
        ] {
            let PlanChange {
                ticked,
                vanished,
                turned_optional,
                turned_blocked,
                ..
            } = compare(&before, &parse(after));
            let titles = |tasks: Vec<Task>| tasks.into_iter().map(|task| task.title).collect::<Vec<_>>().join(",");
            let found = [ticked, vanished, turned_optional, turned_blocked]
                .map(titles)
                .join("|");
            assert_eq!(found, expected, "{after}");
        }
    }

    #[test]
    fn tasks_with_one_title_are_told_apart() {
        let before = parse("## A\n- [ ] Test\n- [ ] Test\n## B\n- [ ] Test");
        let lines = |tasks: Vec<Task>| tasks.iter().map(|task| task.line).collect::<Vec<_>>();
        assert_eq!(
            lines(compare(&before, &parse("## A\n- [x] Test\n- [ ] Test\n## B\n- [ ] Test")).ticked),
            [2]
        );
        assert_eq!(
            lines(compare(&before, &parse("## A\n## B\n- [ ] Test")).vanished),
            [2, 3]
        );
    }
}
