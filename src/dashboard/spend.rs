//! The cost log as series of bounded length: the latest loops one by one, and all of them in equal groups.

use std::collections::{HashMap, VecDeque};

use serde::Serialize;

use crate::follow::recent::push_capped;
use crate::model::cost::tidy;
use crate::model::text::one_line;
use crate::report::logs::call::Call;
use crate::report::spend::{Groups, Spend};

const RECENT_LOOPS: usize = 100;
/// Even, since groups are merged in pairs.
const MOST_GROUPS: usize = 160;
const MOST_ISSUES: usize = 20;

#[derive(Default)]
pub struct Ledger {
    pub total: Spend,
    recent: VecDeque<Loop>,
    /// Each holds `1 << merges` loops, but for the last.
    groups: Vec<Spend>,
    merges: u32,
    issues: Groups,
    issue_titles: HashMap<String, String>,
}

struct Loop {
    run_id: String,
    number: u32,
    task: String,
    spend: Spend,
}

/// A loop, or a group of them.
#[derive(Debug, Serialize)]
pub struct Point {
    /// Of its last loop among all the project's, from 1.
    position: u64,
    task: String,
    cumulative_usd: f64,
    #[serde(flatten)]
    spend: Spend,
}

#[derive(Serialize)]
pub struct Issue<'a> {
    issue_number: &'a str,
    task: String,
    #[serde(flatten)]
    spend: Spend,
}

impl Ledger {
    pub fn add(&mut self, call: &Call) {
        // A retry joins its loop, which other workers' rows may have followed. Bash Hank wrote one row a loop.
        let same = |known: &&mut Loop| known.number == call.loop_number && known.run_id == call.run_id;
        let known = self.recent.iter_mut().rfind(same).filter(|_| !call.run_id.is_empty());
        let spend = Spend::of(call, known.is_none());
        match known {
            Some(known) => known.spend.add(&spend),
            None => {
                let (run_id, task) = (call.run_id.to_string(), call.task.to_string());
                push_capped(
                    &mut self.recent,
                    Loop {
                        run_id,
                        number: call.loop_number,
                        task,
                        spend,
                    },
                    RECENT_LOOPS,
                );
            }
        }
        self.total.add(&spend);
        self.add_to_groups(&spend);
        if !call.issue_number.is_empty() {
            self.issues.add(&call.issue_number, &spend);
            if !call.task.is_empty() && !self.issue_titles.contains_key(&*call.issue_number) {
                self.issue_titles
                    .insert(call.issue_number.to_string(), call.task.to_string());
            }
        }
    }

    fn add_to_groups(&mut self, spend: &Spend) {
        let has_room = |last: &&mut Spend| last.loops + spend.loops <= 1 << self.merges;
        if let Some(last) = self.groups.last_mut().filter(has_room) {
            return last.add(spend);
        }
        if self.groups.len() == MOST_GROUPS {
            let merged = |pair: &[Spend]| {
                let mut both = pair[0];
                both.add(&pair[1]);
                both
            };
            (self.groups, self.merges) = (self.groups.chunks_exact(2).map(merged).collect(), self.merges + 1);
        }
        self.groups.push(*spend);
    }

    pub fn recent(&self) -> Vec<Point> {
        self.points(self.recent.iter().map(|each| (each.task.as_str(), each.spend)))
    }

    /// Empty while [`Self::recent`] holds every loop.
    pub fn all(&self) -> Vec<Point> {
        let needed = self.total.loops > self.recent.len() as u64;
        self.points(self.groups.iter().filter(|_| needed).map(|&spend| ("", spend)))
    }

    /// `parts` end with the latest loop, so their running figures are counted back from the total.
    fn points<'a>(&self, parts: impl DoubleEndedIterator<Item = (&'a str, Spend)>) -> Vec<Point> {
        let (mut position, mut cumulative) = (self.total.loops, self.total.cost.cost_usd);
        let point = |(task, spend): (&str, Spend)| {
            // Coarser than the sums' rounding errors, so that a point stays the same from one update to the next.
            let cumulative_usd = tidy((cumulative * 1e6).round() / 1e6);
            let point = Point {
                position,
                task: one_line(task, 80),
                cumulative_usd,
                spend,
            };
            (position, cumulative) = (position - spend.loops, cumulative - spend.cost.cost_usd);
            point
        };
        let mut points: Vec<_> = parts.rev().map(point).collect();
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

    fn ledger(loops: impl IntoIterator<Item = u32>) -> Ledger {
        let mut ledger = Ledger::default();
        for loop_number in loops {
            ledger.add(&Call {
                loop_number,
                cost_usd: Some(0.25),
                run_id: "run".into(),
                ..Call::default()
            });
        }
        ledger
    }

    #[test]
    fn a_retry_joins_its_loop_across_other_workers_rows() {
        let points = ledger([1, 2, 1]).recent();
        let figures: Vec<_> = points
            .iter()
            .map(|p| (p.position, p.spend.cost.cost_usd, p.cumulative_usd))
            .collect();
        assert_eq!(figures, [(1, 0.5, 0.5), (2, 0.25, 0.75)]);
    }

    #[test]
    fn a_long_history_is_a_few_points_that_add_up() {
        let ledger = ledger(1..=20_000);
        let (all, recent) = (ledger.all(), ledger.recent());
        assert!((MOST_GROUPS / 2..=MOST_GROUPS).contains(&all.len()) && recent.len() == RECENT_LOOPS);
        assert_eq!(all.iter().map(|point| point.spend.cost.cost_usd).sum::<f64>(), 5000.0);
        assert_eq!((all[0].position, all[0].cumulative_usd), (128, 32.0));
        assert_eq!((recent[0].position, recent[99].cumulative_usd), (19_901, 5000.0));
    }
}
