//! Decides which tasks may start.

use std::collections::{HashMap, HashSet};
use std::fmt;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use crate::model::task::{Board, Task, TaskState};
use crate::model::text::{listing, one_line};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Only `after` holds a task back: the first that is ready is taken.
    Serial,
    /// A task without `after` also waits for every unfinished task of an earlier stage.
    Staged,
}

/// Why a plan could never be finished, and the first task at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScheduleError {
    pub line: usize,
    /// The task's heading or phase: in a `.plan/` the line alone names no file.
    pub heading: String,
    /// What is wrong, then what to do.
    pub message: String,
}

/// Refuses a plan whose open tasks could never all start.
pub fn check(board: &Board) -> Result<(), ScheduleError> {
    let links = Links::of(board);
    let mut edges = Vec::new();
    for (index, task) in links.open() {
        for id in &task.after {
            let needed = links
                .only_one_named(id)
                .map_err(|message| ScheduleError::at(task, message))?;
            if board.tasks[needed].state == TaskState::Open {
                let (unit, needed_unit) = (links.unit(index), links.unit(needed));
                let (from, to) = if unit == needed_unit {
                    (index, needed)
                } else {
                    (unit, needed_unit)
                };
                edges.push((from as u32, to as u32));
            }
        }
    }
    let circle = edges
        .iter()
        .find(|(from, to)| from == to)
        .map(|&(index, _)| vec![index as usize])
        .or_else(|| {
            let groups = kosaraju_scc(&DiGraph::<(), ()>::from_edges(&edges));
            Some(
                groups
                    .into_iter()
                    .find(|group| group.len() > 1)?
                    .into_iter()
                    .map(|node| node.index())
                    .collect(),
            )
        });
    let Some(mut circle) = circle else { return Ok(()) };
    circle.sort_unstable();
    let describe = |task: &Task| {
        format!(
            "{} (line {})",
            task.names().next().unwrap_or_else(|| one_line(&task.title, 40)),
            task.line
        )
    };
    let members = listing(circle.iter().map(|&index| describe(&board.tasks[index])), 20);
    let message =
        format!("a dependency cycle keeps these from ever starting: {members}. Remove one of their dependencies.");
    Err(ScheduleError::at(&board.tasks[circle[0]], message))
}

/// The open tasks with no open ancestor that may start now, in order. `set_aside` holds keys blocked for this run.
pub fn ready<'a>(board: &'a Board, order: Order, set_aside: &HashSet<String>) -> Vec<&'a Task> {
    let (links, tasks) = (Links::of(board), &board.tasks);
    let mut aside = Vec::with_capacity(tasks.len());
    for task in tasks {
        aside.push(set_aside.contains(&task.key) || task.parent.is_some_and(|parent| aside[parent]));
    }
    let needs = links.needs();
    let free = |&index: &usize| links.units[index] == Some(index) && !aside[index] && !tasks[index].held;
    let candidates = (0..tasks.len()).filter(free).filter(|index| !needs.contains_key(index));
    if order == Order::Serial {
        return candidates.map(|index| &tasks[index]).collect();
    }
    let unfinished = || (0..tasks.len()).filter(|&index| tasks[index].is_unfinished() && !tasks[index].held);
    let earliest = unfinished().filter_map(|index| tasks[index].stage).min();
    let due = |task: &Task, stage: Option<usize>| !task.after.is_empty() || stage.is_none() || task.stage <= stage;
    let in_turn: Vec<_> = candidates
        .clone()
        .map(|index| &tasks[index])
        .filter(|task| due(task, earliest))
        .collect();
    if !in_turn.is_empty() {
        return in_turn;
    }
    // A task may name one under a later heading. Each would wait for the other, so the named one goes first.
    let stuck = unfinished().filter(|&index| aside[index] || tasks[index].state == TaskState::Blocked);
    let earliest_stuck = stuck.filter_map(|index| tasks[index].stage).min();
    let wanted = reachable(
        unfinished().filter(|&index| tasks[index].stage == earliest).collect(),
        &needs,
    );
    let wanted = candidates
        .filter(|index| wanted.contains(index))
        .map(|index| &tasks[index]);
    wanted.filter(|task| due(task, earliest_stuck)).collect()
}

fn reachable(mut from: Vec<usize>, needs: &HashMap<usize, Vec<usize>>) -> HashSet<usize> {
    let mut seen = HashSet::new();
    while let Some(index) = from.pop() {
        from.extend(
            needs
                .get(&index)
                .into_iter()
                .flatten()
                .filter(|&&needed| seen.insert(needed)),
        );
    }
    seen
}

/// How a board's tasks refer to each other.
struct Links<'a> {
    tasks: &'a [Task],
    /// For each task, the outermost open task that it is or is under: the one that is handed out.
    units: Vec<Option<usize>>,
    /// The tasks with each name in lower case, unfinished ones first.
    named: HashMap<String, Vec<usize>>,
}

impl<'a> Links<'a> {
    fn of(board: &'a Board) -> Self {
        let tasks = &board.tasks[..];
        let mut units: Vec<Option<usize>> = Vec::with_capacity(tasks.len());
        let mut named: HashMap<_, Vec<_>> = HashMap::new();
        let any_dependency = tasks.iter().any(|task| !task.after.is_empty());
        for (index, task) in tasks.iter().enumerate() {
            let above = task.parent.and_then(|parent| units[parent]);
            units.push(above.or((task.state == TaskState::Open).then_some(index)));
            if any_dependency {
                task.names()
                    .for_each(|name| named.entry(name.to_lowercase()).or_default().push(index));
            }
        }
        named
            .values_mut()
            .for_each(|same| same.sort_by_key(|&index| !tasks[index].is_unfinished()));
        Self { tasks, units, named }
    }

    fn open(&self) -> impl Iterator<Item = (usize, &'a Task)> + use<'a> {
        self.tasks
            .iter()
            .enumerate()
            .filter(|(_, task)| task.state == TaskState::Open)
    }

    fn unit(&self, index: usize) -> usize {
        self.units[index].unwrap_or(index)
    }

    fn named(&self, id: &str) -> &[usize] {
        self.named.get(&id.to_lowercase()).map_or(&[], Vec::as_slice)
    }

    fn only_one_named(&self, id: &str) -> Result<usize, String> {
        let same = self.named(id);
        if let [only] = same {
            return Ok(*only);
        }
        let id = one_line(id, 60);
        if !same.is_empty() {
            let lines = listing(same.iter().map(|&index| self.tasks[index].line.to_string()), 10);
            return Err(format!(
                "`(after: {id})` could mean the tasks on lines {lines}. Give each its own id."
            ));
        }
        let known = self.named.keys().map(|name| one_line(name, 60));
        let alike = known
            .map(|name| (strsim::jaro(&name, &id.to_lowercase()), name))
            .filter(|(score, _)| *score > 0.8);
        let nearest = alike.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let hint = nearest
            .map(|(_, name)| format!(" Did you mean `{name}`?"))
            .unwrap_or_default();
        let prefix = if id.starts_with('#') {
            format!("[{id}]")
        } else {
            format!("{id}:")
        };
        Err(format!(
            "`(after: {id})` names no task.{hint} Start that task's title with `{prefix}`, or remove the note."
        ))
    }

    /// For each unit that has to wait, the unfinished work outside it that it or its children name.
    fn needs(&self) -> HashMap<usize, Vec<usize>> {
        let mut needs: HashMap<_, Vec<_>> = HashMap::new();
        for (index, task) in self.open() {
            let named = task.after.iter().filter_map(|id| self.named(id).first().copied());
            let pending = named
                .filter(|&needed| self.tasks[needed].is_unfinished())
                .map(|needed| self.unit(needed));
            for needed in pending.filter(|&needed| needed != self.unit(index)) {
                needs.entry(self.unit(index)).or_default().push(needed);
            }
        }
        needs
    }
}

impl ScheduleError {
    fn at(task: &Task, message: String) -> Self {
        Self {
            line: task.line,
            heading: task.heading.clone(),
            message,
        }
    }
}

impl fmt::Display for ScheduleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match one_line(&self.heading, 60).as_str() {
            "" => write!(f, "line {}: {}", self.line, self.message),
            heading => write!(f, "line {}, under \"{heading}\": {}", self.line, self.message),
        }
    }
}

impl std::error::Error for ScheduleError {}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::model::plan::{parse, tick};

    /// The first letters of the ready tasks, with those that start with a letter of `aside` set aside.
    fn ready_letters(plan: &str, order: Order, aside: &str) -> String {
        let board = parse(plan);
        let aside = board
            .tasks
            .iter()
            .filter(|task| aside.contains(&task.title[..1]))
            .map(|task| task.key.clone());
        ready(&board, order, &aside.collect())
            .iter()
            .map(|task| &task.title[..1])
            .collect()
    }

    #[test]
    fn headings_and_dependencies_give_the_order() {
        for (plan, aside, serial, staged) in [
            ("## 1\n- [ ] a\n- [ ] b\n## 2\n- [ ] c", "", "abc", "ab"),
            ("## 1\n- [ ] a\n- [ ] b\n## 2\n- [ ] c", "ab", "c", ""),
            ("## 1\n- [!] a\n## 2\n- [ ] c", "", "c", ""),
            (
                "## Blocked\n- [ ] a\n## 1\n- [ ] b (optional)\n## 2\n- [ ] c",
                "",
                "c",
                "c",
            ),
            (
                "## 1\n- [x] a: x\n- [ ] b\n## 2\n- [ ] c (after: A)\n- [ ] d",
                "",
                "bcd",
                "bc",
            ),
            ("- [ ] a (after: b)\n- [ ] b: x\n- [ ] c", "", "bc", "bc"),
            ("- [ ] a (after: b)\n- [ ] b: x\n- [ ] c", "b", "c", "c"),
            ("- [ ] a (after: b)\n- [!] b: x\n- [ ] c (after: gone)", "", "c", "c"),
            ("- [ ] a (after: #12)\n- [#12] b", "", "[", "["),
            ("- [ ] a\n  - [ ] b (after: c)\n- [ ] c: x", "", "c", "c"),
            ("- [ ] a\n  - [ ] b: x\n  - [ ] c (after: b)", "", "a", "a"),
            ("- [x] a\n  - [ ] b\n- [ ] c", "", "bc", "bc"),
            ("- [x] a\n  - [ ] b\n- [ ] c", "a", "c", "c"),
            (
                "## 1\n- [ ] a (after: d)\n- [ ] b\n## 2\n- [ ] c\n## 3\n- [ ] d: x",
                "",
                "bcd",
                "b",
            ),
            (
                "## 1\n- [ ] a (after: d)\n- [x] b\n## 2\n- [ ] c\n## 3\n- [ ] d: x",
                "",
                "cd",
                "d",
            ),
            ("## 1\n- [ ] a (after: d)\n- [!] b\n## 2\n- [ ] d: x", "", "d", ""),
        ] {
            let found = [Order::Serial, Order::Staged].map(|order| ready_letters(plan, order, aside));
            assert_eq!(found, [serial, staged], "{plan}");
        }
    }

    #[test]
    fn a_plan_that_cannot_be_finished_is_refused_by_id_and_line() {
        for (plan, message) in [
            (
                "- [ ] hen: x (after: egg)\n- [ ] egg: y (after: hen)\n- [ ] z (after: hen)",
                "hen (line 1), egg (line 2).",
            ),
            ("- [ ] a: x (after: a)", "a (line 1)"),
            (
                "- [ ] a: x\n  - [ ] c (after: b)\n- [ ] b: y (after: a)",
                "a (line 1), b (line 3)",
            ),
            (
                "- [ ] schema: x\n- [ ] y (after: shema)",
                "line 2: `(after: shema)` names no task. Did you mean `schema`",
            ),
            ("- [ ] Fix: a\n- [ ] Fix: b\n- [ ] c (after: Fix)", "lines 1, 2"),
        ] {
            let error = check(&parse(plan)).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
        for plan in [
            "- [ ] Fix: a\n- [ ] Fix: a",
            "- [ ] Eat (after lunch)",
            "- [x] a (after: gone)",
        ] {
            assert_eq!(check(&parse(plan)), Ok(()), "{plan}");
        }
    }

    #[test]
    fn a_very_long_chain_is_scheduled() {
        let plan: String = (1..20_000)
            .map(|n| format!("- [ ] t{n}: x (after: t{})\n", n + 1))
            .collect();
        let board = parse(&(plan + "## Later\n- [ ] t20000: last"));
        assert_eq!(check(&board), Ok(()));
        assert_eq!(ready(&board, Order::Staged, &HashSet::new())[0].title, "t20000: last");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_plan_that_passes_the_check_can_be_finished(
            rows in prop::collection::vec((0..4u8, prop::option::weighted(0.3, 0..8usize)), 8),
        ) {
            let row = |(n, (shape, after)): (usize, &(u8, Option<usize>))| {
                let after = after.map(|id| format!(" (after: t{id})")).unwrap_or_default();
                format!("{}- [ ] t{n}: x{after}\n", ["## Next\n", "  ", "", ""][*shape as usize])
            };
            let mut plan: String = rows.iter().enumerate().map(row).collect();
            if check(&parse(&plan)).is_ok() {
                while let Some(task) = ready(&parse(&plan), Order::Staged, &HashSet::new()).pop() {
                    plan = tick(&plan, task);
                }
                prop_assert!(!plan.contains("[ ]"), "{}", plan);
            }
        }
    }
}
