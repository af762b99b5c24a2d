//! The processes that belong to a project's runs. They are only listed; the next run is what ends an orphan.

use std::collections::HashSet;

use serde::Serialize;

use super::served::Served;
use crate::follow::Watched;
use crate::model::text::one_line;
use crate::system::process::leftovers::{self, Marked};

const MOST_LISTED: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    /// Left by a run that is over.
    Orphan,
    Run,
    /// Started by the run itself: an agent, or the verify command.
    Agent,
    Child,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Process {
    role: Role,
    pid: u32,
    #[serde(rename = "loop")]
    loop_number: u32,
    command: String,
}

/// The runs that a project has had of late, each with its pid if it is alive.
type KnownRuns = Vec<(String, Option<u32>)>;

pub fn of(served: &Served) -> Vec<Process> {
    // Scanned first: a run that begins meanwhile is then known to be alive, and its agent is not taken for an orphan.
    let marked = leftovers::marked();
    classify(marked, &served.with_watched(Watched::runs))
}

fn classify(marked: Vec<Marked>, runs: &KnownRuns) -> Vec<Process> {
    let alive: HashSet<_> = runs.iter().filter_map(|(_, pid)| *pid).collect();
    let heads = runs.iter().filter_map(|(id, pid)| {
        Some(Process {
            role: Role::Run,
            pid: (*pid)?,
            loop_number: 0,
            command: format!("hank, run {id}"),
        })
    });
    let others = marked
        .into_iter()
        .filter(|process| !alive.contains(&process.pid))
        .filter_map(|process| {
            let role = match runs.iter().find(|(id, _)| *id == process.run_id)?.1 {
                None => Role::Orphan,
                Some(run) if run == process.parent => Role::Agent,
                Some(_) => Role::Child,
            };
            let Marked {
                pid,
                loop_number,
                command,
                ..
            } = process;
            Some(Process {
                role,
                pid,
                loop_number,
                command: one_line(&command, 200),
            })
        });
    let mut all: Vec<_> = heads.chain(others).collect();
    all.sort_by_key(|process| (process.role, process.pid));
    all.truncate(MOST_LISTED);
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_has_a_role_only_if_its_run_is_this_projects() {
        let marked =
            [(11, 10, "now"), (12, 11, "now"), (5, 1, "before"), (6, 1, "elsewhere")].map(|(pid, parent, run)| {
                Marked {
                    pid,
                    parent,
                    run_id: run.into(),
                    loop_number: 1,
                    command: String::new(),
                }
            });
        let listed = classify(marked.into(), &vec![("before".into(), None), ("now".into(), Some(10))]);
        let roles: Vec<_> = listed.iter().map(|process| (process.pid, process.role)).collect();
        assert_eq!(
            roles,
            [(5, Role::Orphan), (10, Role::Run), (11, Role::Agent), (12, Role::Child)]
        );
    }
}
