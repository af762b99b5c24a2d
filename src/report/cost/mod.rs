//! `--cost-summary`: spend in total, and by run, day, model, task and issue.

mod text;

use std::collections::{BTreeMap, VecDeque};

use anyhow::Result;
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use serde::{Serialize, Serializer};

use super::logs::{Damage, call::Call, costs};
use super::runs::Runs;
use super::spend::{Cost, Groups, Spend, cache_hit_rate, write_dollars};
use crate::model::cost::{Purpose, Tokens, tidy};
use crate::model::event::Event;
use crate::system::project::Project;

/// How far out of order a retry's row may be and still be known for one.
const REMEMBERED_LOOPS: usize = 4096;

#[derive(Debug, Serialize)]
pub struct CostSummary {
    #[serde(serialize_with = "write_dollars")]
    pub total_cost_usd: f64,
    /// Whether any of it comes from bash Hank's rows.
    pub estimated: bool,
    /// Rows whose cost could not be recovered. The totals leave them out.
    pub unknown_cost_calls: u32,
    /// Calls of a killed run that have no row yet.
    pub unrecorded_calls: u32,
    pub loops: u64,
    pub calls: u64,
    pub duration_ms: u64,
    pub since: Option<Timestamp>,
    pub first_call_at: Option<Timestamp>,
    pub last_call_at: Option<Timestamp>,
    pub tokens: Tokens,
    pub cache_hit_rate: Option<f64>,
    pub tasks_closed: u64,
    /// Bash Hank recorded no finished tasks, so its spend is left out of this.
    pub cost_per_task_usd: Option<f64>,
    #[serde(serialize_with = "write_dollars")]
    pub idle_cost_usd: f64,
    pub idle_loops: u64,
    #[serde(serialize_with = "write_dollars")]
    pub review_cost_usd: f64,
    /// Runs and days are oldest first; the others dearest first.
    pub runs: Breakdown,
    pub days: Breakdown,
    pub models: Breakdown,
    pub tasks: Breakdown,
    pub issues: Breakdown,
    #[serde(rename = "damaged_lines")]
    pub damage: Damage,
}

/// Serializes as a list of objects, each with its name under `key`.
#[derive(Debug)]
pub struct Breakdown {
    key: &'static str,
    pub rows: Vec<(Box<str>, Spend)>,
}

impl Breakdown {
    fn dearest_first(key: &'static str, groups: Groups) -> Self {
        let mut rows: Vec<_> = groups.spends.into_iter().collect();
        rows.sort_by(|(_, a), (_, b)| b.cost.cost_usd.total_cmp(&a.cost.cost_usd));
        Self { key, rows }
    }
}

impl Serialize for Breakdown {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Row<'a> {
            #[serde(flatten)]
            name: BTreeMap<&'a str, &'a str>,
            #[serde(flatten)]
            spend: &'a Spend,
        }
        serializer.collect_seq(self.rows.iter().map(|(name, spend)| Row { name: [(self.key, &**name)].into(), spend }))
    }
}

impl CostSummary {
    pub fn load(project: &Project, since: Option<Timestamp>) -> Result<Self> {
        let counts = |time: Timestamp| since.is_none_or(|since| time >= since);
        let (mut tasks_closed, mut idle_loops, mut idle_cost_usd) = (0, 0, 0.0);
        let runs = Runs::index(project, 0, |glance, record| match record.map(|record| &record.event) {
            _ if !counts(glance.timestamp) => {}
            Some(Event::LoopCompleted(idle)) => {
                (idle_loops, idle_cost_usd) = (idle_loops + 1, idle_cost_usd + idle.cost_usd)
            }
            _ => tasks_closed += u64::from(glance.kind == "task_closed"),
        })?;
        let (mut sums, zone) = (Sums::default(), TimeZone::system());
        let damaged = costs::all(project, |call| {
            if counts(call.timestamp) {
                sums.add(call, runs.id_of(call), zone.to_datetime(call.timestamp).date());
            }
        })?;
        let total = sums.total;
        let days = sums.days.into_iter().map(|(day, spend)| (day.to_string().into(), spend));
        Ok(Self {
            total_cost_usd: total.cost.cost_usd,
            estimated: total.cost.estimated,
            unknown_cost_calls: total.cost.unknown_cost_calls,
            unrecorded_calls: runs.unrecorded_calls(),
            loops: total.loops,
            calls: total.calls,
            duration_ms: total.duration_ms,
            since,
            first_call_at: sums.period.map(|(first, _)| first),
            last_call_at: sums.period.map(|(_, last)| last),
            tokens: total.tokens,
            cache_hit_rate: cache_hit_rate(total.tokens),
            tasks_closed,
            cost_per_task_usd: (tasks_closed > 0 && sums.exact_usd > 0.0)
                .then(|| tidy(sums.exact_usd / tasks_closed as f64)),
            idle_cost_usd,
            idle_loops,
            review_cost_usd: sums.review_usd,
            runs: Breakdown { key: "id", rows: sums.runs.spends.into_iter().collect() },
            days: Breakdown { key: "day", rows: days.collect() },
            models: Breakdown::dearest_first("model", sums.models),
            tasks: Breakdown::dearest_first("task", sums.tasks),
            issues: Breakdown::dearest_first("issue_number", sums.issues),
            damage: Damage { cost_log: damaged, ..runs.damage },
        })
    }

    pub fn total(&self) -> Cost {
        Cost { cost_usd: self.total_cost_usd, unknown_cost_calls: self.unknown_cost_calls, estimated: self.estimated }
    }
}

#[derive(Default)]
struct Sums {
    total: Spend,
    exact_usd: f64,
    review_usd: f64,
    period: Option<(Timestamp, Timestamp)>,
    runs: Groups,
    days: BTreeMap<Date, Spend>,
    models: Groups,
    tasks: Groups,
    issues: Groups,
    current_run: String,
    /// The current run's latest loops, in order. Workers' rows interleave.
    loops: VecDeque<u32>,
}

impl Sums {
    fn add(&mut self, call: &Call, run_id: &str, day: Date) {
        let spend = Spend::of(call, self.is_new_loop(call));
        let (first, last) = self.period.unwrap_or((call.timestamp, call.timestamp));
        self.period = Some((first.min(call.timestamp), last.max(call.timestamp)));
        self.total.add(&spend);
        if !call.estimated {
            self.exact_usd += spend.cost.cost_usd;
        }
        if call.purpose == Purpose::Review {
            self.review_usd += spend.cost.cost_usd;
        }
        self.runs.add(run_id, &spend);
        self.days.entry(day).or_default().add(&spend);
        self.add_models(call, &spend);
        for (groups, name) in [(&mut self.tasks, &call.task), (&mut self.issues, &call.issue_number)] {
            if !name.is_empty() {
                groups.add(name, &spend);
            }
        }
    }

    /// The other models of a call get their dollars. The main one keeps the rest, and the tokens and time.
    fn add_models(&mut self, call: &Call, spend: &Spend) {
        let mut main = *spend;
        for (model, &dollars) in
            call.models.iter().filter(|(model, _)| **model != call.model && call.cost_usd.is_some())
        {
            let share = dollars.min(main.cost.cost_usd);
            main.cost.cost_usd -= share;
            let (loops, calls) = (spend.loops, spend.calls);
            self.models.add(model, &Spend { cost: Cost::exactly(share), loops, calls, ..Spend::default() });
        }
        self.models.add(&call.model, &main);
    }

    fn is_new_loop(&mut self, call: &Call) -> bool {
        // Bash Hank wrote one row a loop.
        if call.run_id.is_empty() {
            return true;
        }
        if self.current_run != call.run_id {
            call.run_id.as_ref().clone_into(&mut self.current_run);
            self.loops.clear();
        }
        let Err(place) = self.loops.binary_search(&call.loop_number) else { return false };
        self.loops.insert(place, call.loop_number);
        if self.loops.len() > REMEMBERED_LOOPS {
            self.loops.pop_front();
        }
        true
    }
}
