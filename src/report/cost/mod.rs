//! `--cost-summary`: spend in total, and by run, day, model, task and issue.

mod sums;
mod text;

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use self::sums::Sums;
use super::logs::Damage;
use super::spend::{Cost, Groups, Spend, cache_hit_rate, write_dollars};
use crate::model::cost::{Tokens, tidy};
use crate::system::project::Project;
use crate::system::project::repos;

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
    #[serde(serialize_with = "write_dollars")]
    pub second_opinion_cost_usd: f64,
    /// Runs and days are oldest first; the others dearest first.
    pub runs: Breakdown,
    pub days: Breakdown,
    pub models: Breakdown,
    pub tasks: Breakdown,
    pub issues: Breakdown,
    /// Empty except in a hub, whose figures include those of its repositories.
    pub repos: Breakdown,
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
        serializer.collect_seq(self.rows.iter().map(|(name, spend)| Row {
            name: [(self.key, &**name)].into(),
            spend,
        }))
    }
}

impl CostSummary {
    pub fn load(project: &Project, since: Option<Timestamp>) -> Result<Self> {
        let mut sums = Sums::since(since);
        let runs = sums.add_project(project, "")?;
        // A hub makes no call itself.
        if runs.runs.iter().any(|run| run.mode == "orchestrate") {
            for (name, repository) in repos::found(project) {
                sums.add_project(&repository, &name)?;
            }
            // An id starts with its run's time.
            sums.runs.spends.sort_keys();
        }
        let tasks_closed = sums.tasks_closed;
        let total = sums.total;
        let days = sums
            .days
            .into_iter()
            .map(|(day, spend)| (day.to_string().into(), spend));
        Ok(Self {
            total_cost_usd: total.cost.cost_usd,
            estimated: total.cost.estimated,
            unknown_cost_calls: total.cost.unknown_cost_calls,
            unrecorded_calls: sums.unrecorded_calls,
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
            idle_cost_usd: sums.idle_usd,
            idle_loops: sums.idle_loops,
            review_cost_usd: sums.review_usd,
            second_opinion_cost_usd: sums.second_opinion_usd,
            runs: Breakdown {
                key: "id",
                rows: sums.runs.spends.into_iter().collect(),
            },
            days: Breakdown {
                key: "day",
                rows: days.collect(),
            },
            models: Breakdown::dearest_first("model", sums.models),
            tasks: Breakdown::dearest_first("task", sums.tasks),
            issues: Breakdown::dearest_first("issue_number", sums.issues),
            repos: Breakdown::dearest_first("name", sums.repos),
            damage: sums.damage,
        })
    }

    pub fn total(&self) -> Cost {
        Cost {
            cost_usd: self.total_cost_usd,
            unknown_cost_calls: self.unknown_cost_calls,
            estimated: self.estimated,
        }
    }
}
