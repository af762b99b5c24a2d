//! The cost summary for a terminal.

use super::{Breakdown, CostSummary};
use crate::model::text::{count, dollars, elapsed, one_line};
use crate::report::layout::{Facts, Table, local_time, short_number, tokens_text};
use crate::report::spend::Spend;
use crate::system::console::{BOLD, DIM, paint};

const MOST_ROWS: usize = 10;
const BAR_WIDTH: f64 = 20.0;
const NAME_LIMIT: usize = 40;

impl CostSummary {
    pub fn text(&self) -> String {
        let mut parts = Vec::new();
        if self.calls == 0 {
            let since = self.since.map(|since| format!("since {}", local_time(since)));
            parts.push(format!(
                "No call is in the cost log {}.",
                since.as_deref().unwrap_or("yet")
            ));
        } else {
            let headline = paint(BOLD, format_args!("Total cost: {}", self.total().in_full()));
            parts.push(format!("{headline}\n{}", self.facts()));
        }
        parts.extend(table("Repository", &self.repos, Keep::First, str::to_owned));
        parts.extend(table("Day", &self.days, Keep::Last, str::to_owned));
        parts.extend(table("Run", &self.runs, Keep::Last, or("(not in the journal)")));
        parts.extend(table("Model", &self.models, Keep::First, or("(not recorded)")));
        parts.extend(table("Task", &self.tasks, Keep::First, str::to_owned));
        parts.extend(table("Issue", &self.issues, Keep::First, |name| {
            if name.contains('#') {
                name.to_owned()
            } else {
                format!("#{name}")
            }
        }));
        if self.estimated {
            parts.push(paint(
                DIM,
                "~ is an estimate: bash Hank's rows do not say if their figure is a running total.",
            ));
        }
        if self.unrecorded_calls > 0 {
            let calls = count(self.unrecorded_calls, "call");
            parts.push(format!(
                "Not included: {calls} of the run that was killed. The next `hank` recovers the cost."
            ));
        }
        parts.join("\n\n")
    }

    fn facts(&self) -> Facts {
        let mut facts = Facts::default();
        if let Some((first, last)) = self.first_call_at.zip(self.last_call_at) {
            facts.add("Period", format!("{} to {}", local_time(first), local_time(last)));
        }
        let loops = count(self.loops, "loop");
        let calls = count(self.calls, "call");
        facts.add(
            "Work",
            format!("{loops}, {calls}, {} of agent time", elapsed(self.duration_ms)),
        );
        facts.add("Tokens", tokens_text(self.tokens));
        if self.total_cost_usd > 0.0 {
            facts.add("Per loop", dollars(self.total_cost_usd / self.loops as f64));
        }
        if let Some(each) = self.cost_per_task_usd {
            facts.add(
                "Per finished task",
                format!("{} ({})", dollars(each), count(self.tasks_closed, "task")),
            );
        }
        if self.idle_loops > 0 {
            let idle = count(self.idle_loops, "loop");
            let cost = if self.idle_cost_usd > 0.0 {
                format!("{} on ", dollars(self.idle_cost_usd))
            } else {
                String::new()
            };
            facts.add("Without progress", format!("{cost}{idle}"));
        } else if self.tasks_closed > 0 {
            facts.add("Without progress", "nothing");
        }
        if self.second_opinion_cost_usd > 0.0 {
            facts.add("Second opinions", dollars(self.second_opinion_cost_usd));
        }
        if self.review_cost_usd > 0.0 {
            facts.add("Review", dollars(self.review_cost_usd));
        }
        facts
    }
}

/// Which end of a long breakdown is shown.
enum Keep {
    First,
    Last,
}

fn or(fallback: &str) -> impl Fn(&str) -> String {
    move |name| if name.is_empty() { fallback } else { name }.to_owned()
}

fn table(heading: &str, breakdown: &Breakdown, keep: Keep, label: impl Fn(&str) -> String) -> Option<String> {
    let left_out = breakdown.rows.len().saturating_sub(MOST_ROWS);
    let (shown, which) = match keep {
        Keep::First => (&breakdown.rows[..breakdown.rows.len() - left_out], "cheaper"),
        Keep::Last => (&breakdown.rows[left_out..], "earlier"),
    };
    let dearest = shown.iter().map(|(_, spend)| spend.cost.cost_usd).reduce(f64::max)?;
    let mut table = Table::new([heading, ">Cost", ">Loops", ">Tokens", ""]);
    for (name, spend) in shown {
        let name = one_line(&label(name), NAME_LIMIT);
        let tokens = spend.tokens.total();
        let tokens = if tokens > 0 {
            short_number(tokens)
        } else {
            String::new()
        };
        table.row([
            &name,
            &spend.cost.in_column(dearest),
            &spend.loops,
            &tokens,
            &bar(spend, dearest),
        ]);
    }
    let more = (left_out > 0).then(|| paint(DIM, format_args!("\nand {left_out} {which}; --json lists all")));
    Some(format!("{table}{}", more.unwrap_or_default()))
}

fn bar(spend: &Spend, dearest: f64) -> String {
    "█".repeat((spend.cost.cost_usd / dearest * BAR_WIDTH).ceil().clamp(0.0, BAR_WIDTH) as usize)
}
