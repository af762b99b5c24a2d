//! The runs in the journal: when each began, how it ended, where its events are, and what it cost.

use std::collections::{HashMap, HashSet};
use std::ops::{Range, RangeInclusive};

use anyhow::{Result, bail};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::layout::{Table, local_time, milliseconds_between, rough_time};
use super::line::result_text;
use super::logs::call::Call;
use super::logs::events::{self, GO_ON, Glance, STOP};
use super::logs::{Damage, costs};
use super::spend::{Cost, Groups, Spend, dearest};
use crate::model::ending::{ExitReason, RunStatus};
use crate::model::event::{Event, RunStarted};
use crate::model::record::Record;
use crate::model::state::bash_hank_ending;
use crate::model::text::{count, listing};
use crate::system::project::Project;
use crate::system::project::lock;

/// Bash Hank writes a call's cost row some seconds after the call's last event.
const COST_ROW_DELAY: SignedDuration = SignedDuration::from_mins(2);
const MOST_LISTED: usize = 100;
pub const NO_RUNS: &str = "No run is recorded here yet. Start one with `hank`.";

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Run {
    pub id: String,
    pub started_at: Timestamp,
    pub duration_ms: u64,
    pub status: RunStatus,
    pub exit_reason: Option<ExitReason>,
    pub mode: String,
    pub source: String,
    pub branch: String,
    pub workers: u32,
    pub dry_run: bool,
    pub bash_hank: bool,
    pub loops: u32,
    pub tasks_closed: u32,
    /// Complete only in the lists that read the cost log.
    #[serde(flatten)]
    pub cost: Cost,
    /// Where its events are in the journal.
    #[serde(skip)]
    pub bytes: Range<u64>,
    /// The cost rows without a run id that were written in this period are its own.
    #[serde(skip)]
    costs_until: Timestamp,
    #[serde(skip)]
    calls_in_flight: u32,
    #[serde(skip)]
    pid: u32,
    #[serde(skip)]
    ended: bool,
}

/// Oldest first.
#[derive(Debug, Default, Serialize)]
#[serde(transparent)]
pub struct Runs {
    pub runs: Vec<Run>,
    #[serde(skip)]
    pub damage: Damage,
}

/// Bash Hank gave its runs no id, so each is named after its start.
pub fn bash_hank_id(started_at: Timestamp) -> String {
    started_at.strftime("bash-%Y%m%d-%H%M%S").to_string()
}

/// When bash Hank wrote the cost rows of a run whose events span this time.
pub fn cost_period(started_at: Timestamp, last_event: Timestamp) -> RangeInclusive<Timestamp> {
    started_at..=last_event.checked_add(COST_ROW_DELAY).unwrap_or(last_event)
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
        let (mut runs, mut namesakes) = (Vec::<Run>::new(), HashMap::new());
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
            let (started, took) = (local_time(run.started_at), rough_time(run.duration_ms));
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

impl Run {
    /// "completed", "halted (budget)".
    pub fn result(&self) -> String {
        result_text(self.status, self.exit_reason)
    }

    pub fn cost_period(&self) -> RangeInclusive<Timestamp> {
        self.started_at..=self.costs_until
    }

    /// Whether an event among its bytes is its own, and not that of a later, unrecorded run of bash Hank's.
    pub fn owns(&self, run_id: &str) -> bool {
        self.bash_hank || run_id == self.id
    }

    /// A run without rows keeps the figure in its journal: a hub's rows are in its repositories.
    pub fn set_cost(&mut self, logged: Option<Cost>) {
        match logged {
            Some(cost) => self.cost = cost,
            None if self.bash_hank => self.cost.unknown_cost_calls = self.loops,
            None => {}
        }
        self.cost.unknown_cost_calls += self.calls_in_flight;
    }

    fn begin(id: String, glance: &Glance, start: RunStarted) -> Self {
        let bash_hank = start.format == 0;
        Self {
            id,
            started_at: glance.timestamp,
            status: if bash_hank {
                RunStatus::Stopped
            } else {
                RunStatus::Crashed
            },
            mode: start.mode,
            source: start.source,
            branch: start.branch,
            workers: start.workers,
            dry_run: start.dry_run,
            bash_hank,
            bytes: glance.offset..u64::MAX,
            costs_until: *cost_period(glance.timestamp, glance.timestamp).end(),
            pid: start.pid,
            ..Self::default()
        }
    }

    fn give_way_to(&mut self, next: &Glance) {
        self.bytes.end = next.offset;
        self.costs_until = self.costs_until.min(
            next.timestamp
                .checked_sub(SignedDuration::from_nanos(1))
                .unwrap_or_default(),
        );
    }

    fn apply(&mut self, glance: &Glance, event: Option<&Event>) {
        if !self.ended && !is_aftermath(glance.kind) {
            self.duration_ms = milliseconds_between(self.started_at, glance.timestamp);
            self.costs_until = *cost_period(self.started_at, glance.timestamp).end();
        }
        match glance.kind {
            // Bash Hank starts one loop more than it runs.
            "loop_start" if !self.bash_hank && !self.ended => self.loops += 1,
            "loop_complete" if self.bash_hank => self.loops += 1,
            "task_closed" => self.tasks_closed += 1,
            "call_start" => self.calls_in_flight += 1,
            "call_complete" => self.calls_in_flight = self.calls_in_flight.saturating_sub(1),
            _ => {}
        }
        let ending = match event {
            Some(Event::RunEnded(end)) => {
                self.loops = end.loops;
                self.cost = Cost::exactly(end.cost_usd);
                Some(end.ending.exit_reason)
            }
            Some(Event::RepoCompleted(repo)) => return self.add_repo(repo.loops, repo.cost_usd),
            Some(Event::RepoBlocked(repo)) => return self.add_repo(repo.loops, repo.cost_usd),
            Some(event) if self.bash_hank => bash_hank_ending(event).map(|ending| ending.exit_reason),
            _ => None,
        };
        if let Some(reason) = ending {
            self.status = reason.status();
            self.exit_reason = ending;
            self.ended = true;
        }
    }

    fn add_repo(&mut self, loops: u32, cost_usd: f64) {
        self.loops = self.loops.saturating_add(loops);
        self.cost.add(Cost::exactly(cost_usd));
    }
}

/// Events that a later command may write under a killed run's id, days after it. They do not lengthen it.
fn is_aftermath(kind: &str) -> bool {
    matches!(
        kind,
        "call_complete" | "notice" | "session_reset" | "breaker_update" | "task_undone" | "task_reopened"
    )
}
