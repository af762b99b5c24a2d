//! Adds up the logs of one project or several, in one pass over each.

use std::collections::{BTreeMap, VecDeque};

use anyhow::Result;
use jiff::{Timestamp, civil::Date, tz::TimeZone};

use crate::model::cost::Purpose;
use crate::model::event::Event;
use crate::report::logs::{Damage, call::Call, costs};
use crate::report::runs::Runs;
use crate::report::spend::{Cost, Groups, Spend};
use crate::system::project::Project;

/// How far out of order a retry's row may be and still be known for one.
const REMEMBERED_LOOPS: usize = 4096;

#[derive(Default)]
pub struct Sums {
    pub total: Spend,
    /// What hank's own rows add up to.
    pub exact_usd: f64,
    pub review_usd: f64,
    pub second_opinion_usd: f64,
    pub idle_usd: f64,
    pub idle_loops: u64,
    pub tasks_closed: u64,
    pub unrecorded_calls: u32,
    pub period: Option<(Timestamp, Timestamp)>,
    pub runs: Groups,
    pub days: BTreeMap<Date, Spend>,
    pub models: Groups,
    pub tasks: Groups,
    pub issues: Groups,
    pub repos: Groups,
    pub damage: Damage,
    since: Option<Timestamp>,
    current_run: String,
    /// The current run's latest loops, in order. Workers' rows interleave.
    loops: VecDeque<u32>,
}

impl Sums {
    pub fn since(since: Option<Timestamp>) -> Self {
        Self {
            since,
            ..Self::default()
        }
    }

    /// `repo` is its name in a hub's list, or empty.
    pub fn add_project(&mut self, project: &Project, repo: &str) -> Result<Runs> {
        let since = self.since.unwrap_or(Timestamp::MIN);
        let zone = TimeZone::system();
        let runs = Runs::index(project, 0, |glance, record| match record.map(|record| &record.event) {
            _ if glance.timestamp < since => {}
            Some(Event::LoopCompleted(idle)) => {
                self.idle_loops += 1;
                self.idle_usd += idle.cost_usd;
            }
            _ => self.tasks_closed += u64::from(glance.kind == "task_closed"),
        })?;
        self.unrecorded_calls += runs.unrecorded_calls();
        self.damage.journal += runs.damage.journal;
        let damaged = costs::all(project, |call| {
            if call.timestamp >= since {
                self.add(call, repo, runs.id_of(call), zone.to_datetime(call.timestamp).date());
            }
        })?;
        self.damage.cost_log += damaged;
        Ok(runs)
    }

    fn add(&mut self, call: &Call, repo: &str, run_id: &str, day: Date) {
        let spend = Spend::of(call, self.is_new_loop(call));
        let (first, last) = self.period.unwrap_or((call.timestamp, call.timestamp));
        self.period = Some((first.min(call.timestamp), last.max(call.timestamp)));
        self.total.add(&spend);
        if !call.estimated {
            self.exact_usd += spend.cost.cost_usd;
        }
        match call.purpose {
            Purpose::Review => self.review_usd += spend.cost.cost_usd,
            Purpose::SecondOpinion => self.second_opinion_usd += spend.cost.cost_usd,
            _ => {}
        }
        self.runs.add(run_id, &spend);
        self.days.entry(day).or_default().add(&spend);
        self.add_models(call, &spend);
        for (groups, name, joint) in [
            (&mut self.tasks, &call.task, ": "),
            (&mut self.issues, &call.issue_number, "#"),
        ] {
            match (repo, name.as_ref()) {
                (_, "") => {}
                ("", name) => groups.add(name, &spend),
                (repo, name) => groups.add(&format!("{repo}{joint}{name}"), &spend),
            }
        }
        if !repo.is_empty() {
            self.repos.add(repo, &spend);
        }
    }

    /// The other models of a call get their dollars. The main one keeps the rest, and the tokens and time.
    fn add_models(&mut self, call: &Call, spend: &Spend) {
        let mut main = *spend;
        for (model, &dollars) in call
            .models
            .iter()
            .filter(|(model, _)| **model != call.model && call.cost_usd.is_some())
        {
            let share = dollars.min(main.cost.cost_usd);
            main.cost.cost_usd -= share;
            let loops = spend.loops;
            let calls = spend.calls;
            self.models.add(
                model,
                &Spend {
                    cost: Cost::exactly(share),
                    loops,
                    calls,
                    ..Spend::default()
                },
            );
        }
        // A call that failed before any reply names no model.
        if !call.model.is_empty() || call.cost_usd != Some(0.0) {
            self.models.add(&call.model, &main);
        }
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
        let Err(place) = self.loops.binary_search(&call.loop_number) else {
            return false;
        };
        self.loops.insert(place, call.loop_number);
        if self.loops.len() > REMEMBERED_LOOPS {
            self.loops.pop_front();
        }
        true
    }
}
