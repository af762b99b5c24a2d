//! Loads the list of tasks, finds one by what the user typed, and lays the list out for a terminal.

use std::path::Path;

use anyhow::{Result, bail};
use serde::Serialize;

use super::history::Histories;
use super::join::{Joined, Present};
use super::row::{Standing, TaskRow, short_id};
use crate::model::text::{count, one_line};
use crate::report::layout::Table;
use crate::report::logs::{Damage, events};
use crate::report::plan::PlanChoice;
use crate::report::spend::dearest;
use crate::system::git::Git;
use crate::system::project::{Project, lock};
use crate::system::records::journal;

const MOST_MATCHES: usize = 20;

/// Serializes as its tasks alone.
#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct TaskList {
    pub tasks: Vec<TaskRow>,
    /// Tasks of other plans, and those that the user took out of this one. They can still be named.
    #[serde(skip)]
    former: Vec<TaskRow>,
    #[serde(skip)]
    pub plan: PlanChoice,
    /// What to type to carry the latest run on.
    #[serde(skip)]
    pub command: String,
    /// The project lists repositories, each of which has its own tasks.
    #[serde(skip)]
    pub is_hub: bool,
    #[serde(skip)]
    pub damage: Damage,
}

impl TaskList {
    /// `named` is the file given with `--plan`.
    pub fn load(project: &Project, named: Option<&Path>) -> Result<Self> {
        let state = journal::latest_state(&project.journal())?;
        let plan = PlanChoice::new(project, &state.start, named)?;
        let board = if plan.is_remote() {
            Default::default()
        } else {
            plan.board(project)?
        };
        let mut histories = Histories::default();
        let wanted = |glance: &events::Glance| Histories::wants(glance.kind);
        let damaged = events::records(project, events::WHOLE, wanted, |_, record| {
            if let Some(record) = record {
                histories.apply(&record);
            }
        })?;
        let is_running = state.ending.is_none() && lock::holder(project) == Some(state.start.pid);
        let present = Present::new(project, is_running.then_some(&state));
        let joined = Joined::new(&state.without_claim(&board), &histories, &present);
        let others = joined.others(&histories, &present, &plan);
        let mut list = Self {
            tasks: joined.in_plan,
            former: Vec::new(),
            plan,
            command: state.command().to_owned(),
            is_hub: project.repos_file().exists(),
            damage: Damage::in_journal(damaged),
        };
        for other in others {
            if other.is_listed {
                list.tasks.push(other.row);
            } else {
                list.former.push(other.row);
            }
        }
        forget_deleted_branches(project, list.tasks.iter_mut().chain(&mut list.former));
        Ok(list)
    }

    /// The one task with this id, or else this title, or else these words in its title.
    pub fn find(&self, wanted: &str) -> Result<&TaskRow> {
        let words = one_line(wanted, usize::MAX).to_lowercase();
        let id = words.trim_start_matches('#');
        let has_id = |task: &TaskRow| task.id.to_lowercase() == id || task.key == wanted || short_id(&task.key) == id;
        let title = |task: &TaskRow| one_line(&task.title, usize::MAX).to_lowercase();
        let has_title = |task: &TaskRow| title(task) == words;
        let has_words = |task: &TaskRow| title(task).contains(&words);
        if words.is_empty() {
            bail!("name a task by its id, or by a part of its title. `hank --tasks` lists them.");
        }
        let tests: [&dyn Fn(&TaskRow) -> bool; 3] = [&has_id, &has_title, &has_words];
        for test in tests {
            for tasks in [&self.tasks, &self.former] {
                match tasks.iter().filter(|task| test(task)).collect::<Vec<_>>()[..] {
                    [] => {}
                    [task] => return Ok(task),
                    ref matches => bail!(too_many(wanted, matches)),
                }
            }
        }
        bail!(
            "no task matches `{}`. `hank --tasks` lists them.",
            one_line(wanted, 100)
        )
    }

    pub fn text(&self) -> String {
        if self.tasks.is_empty() {
            return self.why_empty().to_owned();
        }
        let dearest = dearest(self.tasks.iter().map(|task| task.cost));
        let mut table = Table::new(["Id", "State", "Proof", ">Commits", ">Cost", "Task"]);
        for task in &self.tasks {
            let proof = task.proof.map(|proof| proof.to_string()).unwrap_or_default();
            let commits = if task.commits.is_empty() {
                String::new()
            } else {
                task.commits.len().to_string()
            };
            let cost = if task.loops == 0 {
                String::new()
            } else {
                task.cost.in_column(dearest)
            };
            let lead = if task.parent.is_some() { "· " } else { "" };
            let title = format!("{lead}{}", one_line(&task.title, 100));
            table.row([&task.id, &task.state, &proof, &commits, &cost, &title]);
        }
        let mut parts = vec![table.to_string()];
        let notes: Vec<_> = self.tasks.iter().filter_map(note).collect();
        if !notes.is_empty() {
            parts.push(notes.join("\n"));
        }
        parts.push(format!(
            "{}. Next: `hank --diff ID`, `hank --undo ID` or `hank --retry ID --say \"…\"`.",
            self.counts_text()
        ));
        parts.join("\n\n")
    }

    pub fn why_empty(&self) -> &'static str {
        if self.is_hub {
            "Each repository has its own tasks: run `hank --tasks` there. `hank --repos` lists them."
        } else if self.plan.is_remote() {
            "No issue has been worked on here yet."
        } else {
            "The plan has no tasks that can be counted. `hank --report` lists the latest run's commits."
        }
    }

    fn counts_text(&self) -> String {
        use Standing::*;
        let counted = [Landed, Done, Working, SetAside, Undone, Blocked, Open, Optional].map(|state| {
            let number = self.tasks.iter().filter(|task| task.state == state).count();
            (number > 0).then(|| format!("{number} {state}"))
        });
        counted.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// Deleting a task's branch discards that work and its failure.
pub fn forget_deleted_branches<'a>(project: &Project, tasks: impl Iterator<Item = &'a mut TaskRow>) {
    let with_branch: Vec<_> = tasks.filter(|task| task.branch.is_some()).collect();
    if with_branch.is_empty() {
        return;
    }
    let Ok(branches) = Git::new(&project.root).branch_names() else {
        return;
    };
    for task in with_branch {
        if task
            .branch
            .take_if(|branch| !branches.contains(branch.as_str()))
            .is_some()
            && task.issue().is_none()
        {
            task.reason = None;
            task.last_failure = None;
            if task.state == Standing::SetAside {
                task.state = Standing::Open;
            }
        }
    }
}

/// What the table has no room for.
fn note(task: &TaskRow) -> Option<String> {
    let mut lines = Vec::new();
    if let Some(reason) = &task.reason {
        lines.push(reason.clone());
        lines.extend(task.last_failure.clone());
    }
    if let Some(branch) = &task.branch {
        lines.push(format!("Its work is on {branch}"));
    }
    for doubt in &task.doubts {
        lines.push(format!("A second opinion cleared this: {}", doubt.detail));
    }
    lines.extend(task.pull_request.clone());
    if lines.is_empty() {
        return None;
    }
    let lines: Vec<_> = lines.iter().map(|line| one_line(line, 600)).collect();
    Some(format!("{}\n  {}", one_line(&task.title, 100), lines.join("\n  ")))
}

fn too_many(wanted: &str, matches: &[&TaskRow]) -> String {
    let mut lines = vec![format!(
        "`{}` matches {}. Give an id, or more of the title:",
        one_line(wanted, 100),
        count(matches.len(), "task")
    )];
    for task in matches.iter().take(MOST_MATCHES) {
        lines.push(format!("  {}  {}", task.id, one_line(&task.title, 100)));
    }
    if matches.len() > MOST_MATCHES {
        lines.push(format!("  and {} more", matches.len() - MOST_MATCHES));
    }
    lines.join("\n")
}
