//! Finds the runs in the journal, and lists them.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;

use super::layout::{Table, local_time, milliseconds_between, rough_time};
use super::logs::call::Call;
use super::logs::events::{self, GO_ON, Glance, STOP};
use super::logs::{Damage, costs};
use super::run::{Run, bash_hank_id};
use super::spend::{Groups, Spend, dearest};
use crate::model::ending::RunStatus;
use crate::model::event::Event;
use crate::model::record::Record;
use crate::model::text::{count, listing};
use crate::system::project::Project;
use crate::system::project::lock;

const MOST_LISTED: usize = 100;
pub const NO_RUNS: &str = "No run is recorded here yet. Start one with `hank`.";

/// Oldest first.
#[derive(Debug, Default, Serialize)]
#[serde(transparent)]
pub struct Runs {
    pub runs: Vec<Run>,
    #[serde(skip)]
    pub damage: Damage,
}

impl Runs {
    /// Given an issue, only the runs that spent something on it.
    pub fn on_issue(project: &Project, issue: Option<u64>) -> Result<Self> {
        let Some(issue) = issue.map(|number| number.to_string()) else {
            return Self::matching(project, |_| true, |_| false);
        };
        Self::matching(project, |_| false, |call| call.issue_number == issue)
    }

    /// The runs that have each of these words in their id, date, result, mode or branch, or else in one task's title.
    pub fn search(project: &Project, words: &str) -> Result<Self> {
        let words: Vec<_> = words.split_whitespace().map(str::to_lowercase).collect();
        if words.is_empty() {
            return Self::on_issue(project, None);
        }
        let has_all = |text: &str| {
            let text = text.to_lowercase();
            words.iter().all(|word| text.contains(word))
        };
        let about = |run: &Run| {
            let started = local_time(run.started_at);
            format!("{} {started} {} {} {}", run.id, run.result(), run.mode, run.branch)
        };
        Self::matching(project, |run| has_all(&about(run)), |call| has_all(&call.task))
    }

    /// The runs, with their costs, that match or that made a call which does.
    fn matching(
        project: &Project,
        by_run: impl Fn(&Run) -> bool,
        by_call: impl Fn(&Call) -> bool + Sync,
    ) -> Result<Self> {
        let mut this = Self::index(project, 0, |_, _| ())?;
        let mut all = Groups::default();
        let mut matched = HashSet::new();
        this.damage.cost_log = costs::all(project, |call| {
            let id = this.id_of(call);
            all.add(id, &Spend::of(call, false));
            if by_call(call) {
                matched.insert(id.to_owned());
            }
        })?;
        this.runs.retain(|run| matched.contains(&run.id) || by_run(run));
        for run in &mut this.runs {
            run.set_cost(all.spends.get(run.id.as_str()).map(|spend| spend.cost));
        }
        Ok(this)
    }

    /// The run with this id or unique prefix of one, or else the latest. `None` if there has been no run at all.
    pub fn find(project: &Project, id: Option<&str>) -> Result<Option<Run>> {
        let Some(id) = id else { return Self::latest(project) };
        let mut matches = Self::index(project, 0, |_, _| ())?.runs;
        matches.retain(|run| run.id.starts_with(id));
        match matches.iter().rposition(|run| run.id == id) {
            Some(exact) => Ok(Some(matches.swap_remove(exact))),
            None if matches.len() == 1 => Ok(matches.pop()),
            None if matches.is_empty() => bail!("there is no run `{id}`. `hank --replay --list` shows the runs."),
            None => {
                let ids = listing(matches.iter().rev().map(|run| &run.id), 5);
                bail!("`{id}` matches {} runs: {ids}. Give more of the id.", matches.len())
            }
        }
    }

    fn latest(project: &Project) -> Result<Option<Run>> {
        let mut start: Option<(u64, Timestamp)> = None;
        // On through the runs of the same second, since the ids of bash Hank's depend on them.
        events::backwards(project, |glance| {
            if start.is_some_and(|(_, time)| glance.timestamp != time) {
                return STOP;
            }
            if glance.kind == "session_start" {
                start = Some((glance.offset, glance.record()?.timestamp));
            }
            GO_ON
        })?;
        let Some((offset, _)) = start else { return Ok(None) };
        Ok(Self::index(project, offset, |_, _| ())?.runs.pop())
    }

    /// The runs from an offset on, by the journal alone. `also` sees each event, with its record if it was parsed, as
    /// that of a loop without progress is.
    pub fn index(project: &Project, from: u64, mut also: impl FnMut(&Glance, Option<&Record>) + Send) -> Result<Self> {
        let holder = lock::holder(project);
        let wanted = |glance: &Glance| match glance.kind {
            "session_start" | "session_end" | "exit_signal" | "circuit_breaker_state_change" => true,
            "repo_completed" | "repo_blocked" => true,
            _ => glance.ends_loop_without_progress(),
        };
        let mut runs = Vec::<Run>::new();
        let mut namesakes = HashMap::new();
        let damaged = events::records(project, from..u64::MAX, wanted, |glance, record| {
            also(glance, record.as_deref());
            match (record.map(|record| *record), runs.last_mut()) {
                (
                    Some(Record {
                        event: Event::RunStarted(start),
                        run_id,
                        ..
                    }),
                    previous,
                ) => {
                    if let Some(previous) = previous {
                        previous.give_way_to(glance);
                    }
                    let id = if run_id.is_empty() {
                        unique_id(glance.timestamp, &mut namesakes)
                    } else {
                        run_id
                    };
                    runs.push(Run::begin(id, glance, start));
                }
                (record, Some(run)) => run.apply(glance, record.as_ref().map(|record| &record.event)),
                (_, None) => {}
            }
        })?;
        let alive = |run: &&mut Run| !run.ended && Some(run.pid) == holder.or_else(|| lock::holder(project));
        if let Some(run) = runs.last_mut().filter(alive) {
            run.status = RunStatus::Running;
            run.calls_in_flight = 0;
            run.duration_ms = milliseconds_between(run.started_at, Timestamp::now());
        }
        Ok(Self {
            runs,
            damage: Damage::in_journal(damaged),
        })
    }

    /// The id of the call's run; empty for a row of bash Hank's that belongs to no run in the journal.
    pub fn id_of<'a>(&'a self, call: &'a Call) -> &'a str {
        if !call.run_id.is_empty() {
            return &call.run_id;
        }
        let begun = &self.runs[..self.runs.partition_point(|run| run.started_at <= call.timestamp)];
        begun
            .last()
            .filter(|run| run.bash_hank && call.timestamp <= run.costs_until)
            .map_or("", |run| &run.id)
    }

    /// Calls that were cut off with hank itself, and whose cost no later run has recovered yet.
    pub fn unrecorded_calls(&self) -> u32 {
        self.runs.last().map_or(0, |run| run.calls_in_flight)
    }

    pub fn text(&self) -> String {
        if self.runs.is_empty() {
            return NO_RUNS.to_owned();
        }
        let earlier = self.runs.len().saturating_sub(MOST_LISTED);
        let mut table = Table::new(["Run", "Started", ">Took", ">Loops", ">Tasks", ">Cost", "Result"]);
        let dearest = dearest(self.runs[earlier..].iter().map(|run| run.cost));
        for run in &self.runs[earlier..] {
            let tasks = if run.bash_hank {
                ""
            } else {
                &run.tasks_closed.to_string()
            };
            let started = local_time(run.started_at);
            let took = rough_time(run.duration_ms);
            table.row([
                &run.id,
                &started,
                &took,
                &run.loops,
                &tasks,
                &run.cost.in_column(dearest),
                &run.result(),
            ]);
        }
        let more = (earlier > 0).then(|| format!("{} not shown; --json lists all.\n", count(earlier, "earlier run")));
        format!(
            "{table}\n\n{}See one with `hank --report ID` or `hank --replay ID`.",
            more.unwrap_or_default()
        )
    }
}

fn unique_id(started_at: Timestamp, namesakes: &mut HashMap<i64, u32>) -> String {
    match *namesakes
        .entry(started_at.as_second())
        .and_modify(|seen| *seen += 1)
        .or_insert(1)
    {
        1 => bash_hank_id(started_at),
        nth => format!("{}-{nth}", bash_hank_id(started_at)),
    }
}
