//! Works out what a loop did to the plan's open tasks.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use crate::model::plan::marks;
use crate::model::task::{Board, Task, TaskState};

/// Titles are compared by this many words at most.
const COMPARED_WORDS: usize = 40;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlanChange {
    /// Were open and are done; as they were before.
    pub ticked: Vec<Task>,
    /// `vanished` if the number of open tasks fell, which makes them closed; otherwise none.
    pub removed: Vec<Task>,
    /// Were open and are gone. A reworded task is not gone.
    pub vanished: Vec<Task>,
    /// Were open; as they are now.
    pub turned_optional: Vec<Task>,
    /// Were open; as they are now.
    pub turned_blocked: Vec<Task>,
    /// Are not done and have another key; as they are now, by their old keys.
    pub reworded: HashMap<String, Task>,
}

pub fn compare(before: &Board, after: &Board) -> PlanChange {
    let mut change = PlanChange::default();
    for (old, new) in before.tasks.iter().zip(Pairing::of(&before.tasks, &after.tasks)) {
        let new = new.map(|index| &after.tasks[index]);
        if let Some(new) = new.filter(|new| new.key != old.key && new.state != TaskState::Done) {
            change.reworded.insert(old.key.clone(), new.clone());
        }
        if old.state != TaskState::Open {
            continue;
        }
        match new {
            None => change.vanished.push(old.clone()),
            Some(new) => match new.state {
                TaskState::Open => {}
                TaskState::Done => change.ticked.push(old.clone()),
                TaskState::Optional => change.turned_optional.push(new.clone()),
                TaskState::Blocked => change.turned_blocked.push(new.clone()),
            },
        }
    }
    if after.in_state(TaskState::Open).count() < before.in_state(TaskState::Open).count() {
        change.removed.clone_from(&change.vanished);
    }
    change
}

/// Finds each earlier task among the later ones, trying the surest likeness first.
struct Pairing<'a> {
    before: &'a [Task],
    after: &'a [Task],
    partners: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    fn of(before: &'a [Task], after: &'a [Task]) -> Vec<Option<usize>> {
        let mut this = Self {
            before,
            after,
            partners: vec![None; before.len()],
            taken: vec![false; after.len()],
        };
        for (index, (old, new)) in before.iter().zip(after).enumerate() {
            if (&old.key, old.state, &old.heading) == (&new.key, new.state, &new.heading) {
                this.pair(index, index);
            }
        }
        this.pair_by(|task| (&task.key, task.state as u8, &task.heading));
        this.pair_by(|task| (&task.title, task.state as u8, &task.heading));
        this.pair_by(|task| (&task.title, &task.heading));
        this.pair_by(|task| (&task.title, task.state as u8));
        this.pair_by(|task| &task.title);
        this.pair_extended();
        this.pair_reworded();
        this.partners
    }

    fn pair(&mut self, old: usize, new: usize) {
        (self.partners[old], self.taken[new]) = (Some(new), true);
    }

    fn unpaired_by<K: Hash + Eq>(&self, key: impl Fn(&'a Task) -> K) -> HashMap<K, VecDeque<usize>> {
        let mut groups: HashMap<_, VecDeque<_>> = HashMap::new();
        for old in (0..self.before.len()).filter(|&old| self.partners[old].is_none()) {
            groups.entry(key(&self.before[old])).or_default().push_back(old);
        }
        groups
    }

    fn untaken(&self) -> Vec<usize> {
        (0..self.after.len()).filter(|&new| !self.taken[new]).collect()
    }

    fn pair_by<K: Hash + Eq>(&mut self, key: impl Fn(&'a Task) -> K) {
        let mut groups = self.unpaired_by(&key);
        for new in self.untaken() {
            if let Some(old) = groups.get_mut(&key(&self.after[new])).and_then(VecDeque::pop_front) {
                self.pair(old, new);
            }
        }
    }

    /// Pairs a title with the same words followed by more.
    fn pair_extended(&mut self) {
        let mut groups = self.unpaired_by(words);
        for new in self.untaken() {
            let words = words(&self.after[new]);
            if let Some(old) = (1..=words.len())
                .rev()
                .find_map(|length| groups.get_mut(&words[..length])?.pop_front())
            {
                self.pair(old, new);
            }
        }
    }

    /// Pairs a task with a similar new one in its place.
    fn pair_reworded(&mut self) {
        let mut place = 0;
        for old in 0..self.before.len() {
            let vacant = self.partners[old].is_none() && self.taken.get(place) == Some(&false);
            if vacant && similar(&self.before[old], &self.after[place]) {
                self.pair(old, place);
            }
            place = self.partners[old].map_or(place, |new| new + 1);
        }
    }
}

/// The title's words in lower case, without notes or punctuation.
fn words(task: &Task) -> Vec<String> {
    let mut notes: Vec<_> = marks::notes(&task.title).into_iter().map(|note| note.range).collect();
    notes.sort_by_key(|note| note.start);
    let (mut outside, mut from) = (Vec::new(), 0);
    for note in notes {
        outside.extend(task.title.get(from..note.start));
        from = from.max(note.end);
    }
    outside.push(&task.title[from..]);
    let words = outside
        .into_iter()
        .flat_map(|part| part.split(|c: char| !c.is_alphanumeric()));
    words
        .filter(|word| !word.is_empty())
        .take(COMPARED_WORDS)
        .map(str::to_lowercase)
        .collect()
}

fn similar(old: &Task, new: &Task) -> bool {
    let [old, new] = [old, new].map(|task| words(task).into_iter().collect::<HashSet<_>>());
    old.intersection(&new).count() * 2 >= old.len().max(1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::plan::parse;

    #[test]
    fn each_open_task_is_followed_into_the_later_plan() {
        let before = parse("- [ ] Add part 1\n- [ ] Write docs\n- [x] Old");
        // Ticked | vanished | removed | optional | blocked.
        for (after, expected) in [
            ("- [ ] Add part 1\n- [ ] Write docs", "||||"),
            ("- [x] Add part 1\n- [ ] Write docs", "Add part 1||||"),
            (
                "- [ ] Write docs\n## Done\n- [x] ~~Add part 1~~ — see a1b2",
                "Add part 1||||",
            ),
            ("- [x] Added part 1 at last\n- [ ] Write docs", "Add part 1||||"),
            ("- [ ] Write docs", "|Add part 1|Add part 1||"),
            ("- [ ] Write docs\n- [x] Add part 10", "|Add part 1|Add part 1||"),
            ("- [ ] Write docs\n- [ ] Ship", "|Add part 1|||"),
            ("- [x] Add part 1\n- [ ] Write the user docs", "Add part 1||||"),
            (
                "- [ ] Add part 1\n- [ ] (optional) Write docs",
                "|||(optional) Write docs|",
            ),
            (
                "- [!] Add part 1: needs a key\n## Future\n- [ ] Write docs",
                "|||Write docs|Add part 1: needs a key",
            ),
            ("- [ ] Ship", "|Add part 1,Write docs|Add part 1,Write docs||"),
            ("", "|Add part 1,Write docs|Add part 1,Write docs||"),
        ] {
            let PlanChange {
                ticked,
                removed,
                vanished,
                turned_optional,
                turned_blocked,
                ..
            } = compare(&before, &parse(after));
            let titles = |tasks: Vec<Task>| tasks.into_iter().map(|task| task.title).collect::<Vec<_>>().join(",");
            let found = [ticked, vanished, removed, turned_optional, turned_blocked]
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
            lines(compare(&before, &parse("## A\n## B\n- [ ] Test")).removed),
            [2, 3]
        );
    }
}
