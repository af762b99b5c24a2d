//! The cost log as series of bounded length: the latest loops one by one, and all of them in equal groups.

use std::collections::{HashMap, VecDeque};

use jiff::Timestamp;
use serde::Serialize;

use crate::follow::recent::push_capped;
use crate::model::cost::tidy;
use crate::model::text::{clip, one_line};
use crate::report::logs::call::Call;
use crate::report::spend::{Groups, Spend};

const RECENT_LOOPS: usize = 100;
/// Even, since groups are merged in pairs.
const MOST_GROUPS: usize = 160;
const MOST_ISSUES: usize = 20;

#[derive(Default)]
pub struct SpendHistory {
    pub total: Spend,
    /// The position of the first loop whose cost is an estimate.
    first_estimate: Option<u64>,
    recent: VecDeque<Loops>,
    /// Each holds `1 << merges` loops, but for the last.
    groups: Vec<Loops>,
    merges: u32,
    issues: Groups,
    issue_titles: HashMap<String, String>,
}

/// A loop, or a group of them.
#[derive(Clone, Debug, Serialize)]
struct Loops {
    /// When its first call and its last ended.
    first_at: Timestamp,
    last_at: Timestamp,
    /// Empty for a group that spans several runs, and for bash Hank's loops.
    run_id: String,
    /// Its number in its run, and its task. 0 and empty for a group.
    #[serde(rename = "loop")]
    number: u32,
    task: String,
    #[serde(flatten)]
    spend: Spend,
}

#[derive(Debug, Serialize)]
pub struct Point<'a> {
    /// Of its last loop among all the project's, from 1.
    position: u64,
    cumulative_usd: f64,
    /// Whether bash Hank's figures are part of `cumulative_usd`.
    cumulative_estimated: bool,
    #[serde(flatten)]
    loops: &'a Loops,
}

impl Loops {
    fn of(call: &Call, spend: Spend) -> Self {
        Self {
            first_at: call.timestamp,
            last_at: call.timestamp,
            run_id: call.run_id.to_string(),
            number: 0,
            task: String::new(),
            spend,
        }
    }

    fn extend(&mut self, run_id: &str, last_at: Timestamp, spend: &Spend) {
        if self.run_id != run_id {
            self.run_id.clear();
        }
        self.last_at = last_at;
        self.spend.add(spend);
    }
}

#[derive(Serialize)]
pub struct Issue<'a> {
    issue_number: &'a str,
    task: String,
    #[serde(flatten)]
    spend: Spend,
}

impl SpendHistory {
    pub fn add(&mut self, call: &Call) {
        // A retry joins its loop, which other workers' rows may have followed. Bash Hank wrote one row a loop.
        let same = |known: &&mut Loops| known.number == call.loop_number && known.run_id == call.run_id;
        let known = self.recent.iter_mut().rfind(same).filter(|_| !call.run_id.is_empty());
        let spend = Spend::of(call, known.is_none());
        match known {
            Some(known) => known.extend(&call.run_id, call.timestamp, &spend),
            None => {
                let new = Loops {
                    number: call.loop_number,
                    task: clip(&call.task, 80),
                    ..Loops::of(call, spend)
                };
                push_capped(&mut self.recent, new, RECENT_LOOPS);
            }
        }
        self.total.add(&spend);
        if call.estimated {
            self.first_estimate.get_or_insert(self.total.loops);
        }
        self.add_to_groups(call, spend);
        if !call.issue_number.is_empty() {
            self.issues.add(&call.issue_number, &spend);
            if !call.task.is_empty() && !self.issue_titles.contains_key(&*call.issue_number) {
                self.issue_titles
                    .insert(call.issue_number.to_string(), call.task.to_string());
            }
        }
    }

    fn add_to_groups(&mut self, call: &Call, spend: Spend) {
        let has_room = |last: &&mut Loops| last.spend.loops + spend.loops <= 1 << self.merges;
        if let Some(last) = self.groups.last_mut().filter(has_room) {
            return last.extend(&call.run_id, call.timestamp, &spend);
        }
        if self.groups.len() == MOST_GROUPS {
            let merged = |pair: &[Loops]| {
                let mut both = pair[0].clone();
                both.extend(&pair[1].run_id, pair[1].last_at, &pair[1].spend);
                both
            };
            self.groups = self.groups.chunks_exact(2).map(merged).collect();
            self.merges += 1;
        }
        self.groups.push(Loops::of(call, spend));
    }

    pub fn recent(&self) -> Vec<Point<'_>> {
        self.points(self.recent.iter())
    }

    /// Empty while [`Self::recent`] holds every loop.
    pub fn all(&self) -> Vec<Point<'_>> {
        if self.total.loops > self.recent.len() as u64 {
            self.points(self.groups.iter())
        } else {
            Vec::new()
        }
    }

    /// `parts` end with the latest loop, so their running figures are counted back from the total.
    fn points<'a>(&self, parts: impl DoubleEndedIterator<Item = &'a Loops>) -> Vec<Point<'a>> {
        let mut position = self.total.loops;
        let mut cumulative = self.total.cost.cost_usd;
        let mut points = Vec::new();
        for loops in parts.rev() {
            points.push(Point {
                position,
                // Coarser than the sums' rounding errors, so that a point stays the same from one update to the next.
                cumulative_usd: tidy((cumulative * 1e6).round() / 1e6),
                cumulative_estimated: self.first_estimate.is_some_and(|first| first <= position),
                loops,
            });
            position -= loops.spend.loops;
            cumulative -= loops.spend.cost.cost_usd;
        }
        points.reverse();
        points
    }

    /// The dearest first.
    pub fn issues(&self) -> Vec<Issue<'_>> {
        let mut all: Vec<_> = self.issues.spends.iter().collect();
        all.sort_by(|a, b| b.1.cost.cost_usd.total_cmp(&a.1.cost.cost_usd));
        let title = |number: &str| {
            self.issue_titles
                .get(number)
                .map(|task| one_line(task, 120))
                .unwrap_or_default()
        };
        let dearest = all.into_iter().take(MOST_ISSUES);
        dearest
            .map(|(number, &spend)| Issue {
                issue_number: number,
                task: title(number),
                spend,
            })
            .collect()
    }

    /// What a run's latest loops cost, oldest first.
    pub fn loop_costs(&self, run_id: &str) -> Vec<f64> {
        self.recent
            .iter()
            .filter(|each| each.run_id == run_id)
            .map(|each| each.spend.cost.cost_usd)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn history(loops: impl IntoIterator<Item = u32>) -> SpendHistory {
        let mut history = SpendHistory::default();
        for loop_number in loops {
            history.add(&Call {
                loop_number,
                cost_usd: Some(0.25),
                run_id: "run".into(),
                ..Call::default()
            });
        }
        history
    }

    #[test]
    fn a_retry_joins_its_loop_across_other_workers_rows() {
        let history = history([1, 2, 1]);
        let points = history.recent();
        let figures: Vec<_> = points
            .iter()
            .map(|p| (p.position, p.loops.spend.cost.cost_usd, p.cumulative_usd))
            .collect();
        assert_eq!(figures, [(1, 0.5, 0.5), (2, 0.25, 0.75)]);
    }

    #[test]
    fn a_long_history_is_a_few_points_that_add_up() {
        let history = history(1..=20_000);
        let all = history.all();
        let recent = history.recent();
        assert!((MOST_GROUPS / 2..=MOST_GROUPS).contains(&all.len()) && recent.len() == RECENT_LOOPS);
        assert_eq!(
            all.iter().map(|point| point.loops.spend.cost.cost_usd).sum::<f64>(),
            5000.0
        );
        assert_eq!((all[0].position, all[0].cumulative_usd), (128, 32.0));
        assert_eq!((recent[0].position, recent[99].cumulative_usd), (19_901, 5000.0));
    }
}
