//! Works out, from one look at the machine's processes to the next, which of them descend from a run's commands.
//!
//! A process is ours if its parent is, or if one of ours founded its session. Nobody can join a session from outside.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::mark::Mark;

/// A live process.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kin {
    pub pid: u32,
    pub parent: u32,
    pub session: u32,
    /// Tells it from a later process with the same pid.
    pub started: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Member {
    started: u64,
    mark: Mark,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lineage {
    members: BTreeMap<u32, Member>,
    /// A session goes by its founder's pid, which is not used again while anybody is in it.
    sessions: BTreeMap<u32, Mark>,
}

impl Lineage {
    /// Takes in a process that is known to be ours. It may have ended.
    pub fn adopt(&mut self, pid: u32, mark: Mark, alive: &[Kin]) {
        if let Some(process) = alive.iter().find(|process| process.pid == pid) {
            self.add(process, mark);
        }
    }

    /// The same for a child that was started in a session of its own, where others may outlive it.
    pub fn adopt_founder(&mut self, pid: u32, mark: Mark, alive: &[Kin]) {
        self.sessions.insert(pid, mark.clone());
        self.adopt(pid, mark, alive);
    }

    pub fn update(&mut self, alive: &[Kin]) {
        let find = |pid: u32| alive.iter().find(|process| process.pid == pid);
        self.members
            .retain(|&pid, member| find(pid).is_some_and(|process| process.started == member.started));
        self.sessions.retain(|&session, _| {
            let is_another = find(session).is_some() && !self.members.contains_key(&session);
            !is_another && alive.iter().any(|process| process.session == session)
        });
        while self.add_descendants(alive) {}
    }

    /// Says whether there were any.
    fn add_descendants(&mut self, alive: &[Kin]) -> bool {
        let before = (self.members.len(), self.sessions.len());
        for process in alive {
            let by_parentage = [process.pid, process.parent]
                .iter()
                .find_map(|pid| self.members.get(pid));
            let mark = by_parentage
                .map(|member| &member.mark)
                .or(self.sessions.get(&process.session));
            if let Some(mark) = mark.cloned() {
                self.add(process, mark);
            }
        }
        before != (self.members.len(), self.sessions.len())
    }

    fn add(&mut self, process: &Kin, mark: Mark) {
        if process.session == process.pid {
            self.sessions.insert(process.session, mark.clone());
        }
        let started = process.started;
        self.members.insert(process.pid, Member { started, mark });
    }

    pub fn sessions(&self) -> impl Iterator<Item = u32> {
        self.sessions.keys().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty() && self.sessions.is_empty()
    }

    /// The processes of one run, or of one of its loops, at the last update.
    pub fn of(&self, run_id: &str, loop_number: Option<u32>) -> Vec<u32> {
        let ours = self
            .members
            .iter()
            .filter(|(_, member)| member.mark.is_of(run_id, loop_number));
        ours.map(|(&pid, _)| pid).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row is a pid, its parent, its session and its start.
    fn alive(rows: &[[u32; 4]]) -> Vec<Kin> {
        let kin = |&[pid, parent, session, started]: &[u32; 4]| Kin {
            pid,
            parent,
            session,
            started: started.into(),
        };
        rows.iter().map(kin).collect()
    }

    fn mark() -> Mark {
        Mark {
            run_id: "run".into(),
            loop_number: 1,
        }
    }

    /// Process 10 is ours at the first look. Gives who is at the last.
    fn after(looks: &[&[[u32; 4]]]) -> Vec<u32> {
        let mut lineage = Lineage::default();
        lineage.adopt_founder(10, mark(), &alive(looks[0]));
        for look in looks {
            lineage.update(&alive(look));
        }
        assert!(lineage.of("run", Some(2)).is_empty() && lineage.of("other", None).is_empty());
        lineage.of("run", Some(1))
    }

    #[test]
    fn an_orphan_stays_ours_and_so_does_one_that_was_born_unseen_in_our_session() {
        let first = [[12, 11, 12, 1], [11, 10, 11, 1], [10, 5, 10, 1], [5, 1, 5, 0]];
        let later = [
            [12, 1, 12, 1],
            [13, 1, 11, 2],
            [14, 1, 14, 2],
            [6, 5, 5, 2],
            [5, 1, 5, 0],
        ];
        assert_eq!(after(&[&first, &later]), [12, 13]);
    }

    #[test]
    fn a_command_that_ended_before_the_first_look_leaves_its_session() {
        assert_eq!(after(&[&[[11, 1, 10, 1]]]), [11]);
    }

    #[test]
    fn a_pid_or_a_session_that_is_used_again_is_not_ours() {
        let first = [[10, 5, 10, 1]];
        assert!(after(&[&first, &[[10, 1, 10, 9], [11, 10, 10, 9]]]).is_empty());
        assert!(after(&[&first, &[], &[[11, 1, 10, 9]]]).is_empty());
    }

    #[test]
    fn a_marked_process_in_a_strangers_session_brings_its_children_but_not_that_session() {
        let look = alive(&[[1, 0, 1, 0], [20, 1, 1, 3], [21, 20, 1, 3], [30, 1, 1, 0]]);
        let mut lineage = Lineage::default();
        lineage.adopt(20, mark(), &look);
        lineage.update(&look);
        assert_eq!(lineage.of("run", None), [20, 21]);
    }
}
