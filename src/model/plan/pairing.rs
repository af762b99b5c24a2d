//! Follows tasks from one version of a plan to another.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use super::{checks, marks};
use crate::model::task::Task;

/// Titles are compared by this many words at most.
const COMPARED_WORDS: usize = 40;

/// Where each earlier task is among the later ones, trying the surest likeness first.
pub fn partners(before: &[Task], after: &[Task]) -> Vec<Option<usize>> {
    Pairing::of(before, after)
}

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
            if (&old.key, &old.title, old.state, &old.heading) == (&new.key, &new.title, new.state, &new.heading) {
                this.pair(index, index);
            }
        }
        this.pair_by(|task| (&task.key, &task.title, task.state as u8, &task.heading));
        this.pair_by(|task| (&task.title, task.state as u8, &task.heading));
        this.pair_by(|task| (&task.title, &task.heading));
        this.pair_by(|task| (&task.title, task.state as u8));
        this.pair_by(|task| &task.title);
        this.pair_by(|task| checks::without_notes(&task.title));
        this.pair_extended();
        this.pair_reworded();
        this.partners
    }

    fn pair(&mut self, old: usize, new: usize) {
        self.partners[old] = Some(new);
        self.taken[new] = true;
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
