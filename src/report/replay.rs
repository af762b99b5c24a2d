//! `--replay ID`: one run's timeline.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::{json, value::to_raw_value};

use super::entry::{Entry, entries_text};
use super::layout::rough_time;
use super::line::{Line, Tone};
use super::logs::{Damage, call::Call, costs, events};
use super::runs::{Run, Runs};
use super::spend::Cost;
use crate::model::event::Event;
use crate::model::text::{count, elapsed, one_line};
use crate::system::console::{BOLD, paint};
use crate::system::project::Project;

/// Serializes as its entries alone.
#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct Replay {
    #[serde(skip)]
    pub run: Run,
    pub entries: Vec<Entry>,
    #[serde(skip)]
    pub damage: Damage,
    /// Each loop that was on an issue, with the issue's number.
    #[serde(skip)]
    issues: Vec<(u32, String)>,
}

impl Replay {
    /// The run with this id or unique prefix, or else the latest. Given an issue, only the loops on it.
    pub fn load(project: &Project, id: Option<&str>, issue: Option<u64>) -> Result<Self> {
        let run = Runs::find(project, id)?.context("there is no run to replay yet. Start one with `hank`.")?;
        let mut this = Self::of_journal(project, run)?;
        if this.run.bash_hank {
            this.add_cost_rows(project)?;
        }
        if let Some(issue) = issue.map(|number| number.to_string()) {
            let loops: HashSet<_> = this
                .issues
                .iter()
                .filter(|(_, on)| *on == issue)
                .map(|(number, _)| number)
                .collect();
            let id = &this.run.id;
            ensure!(
                !loops.is_empty(),
                "run {id} has no loop on issue #{issue}. Try `hank --replay --list --issue {issue}`."
            );
            this.entries.retain(|entry| loops.contains(&entry.loop_number));
        }
        Ok(this)
    }

    pub(super) fn of_journal(project: &Project, run: Run) -> Result<Self> {
        let (mut entries, mut issues, mut current_loop) = (Vec::new(), Vec::new(), 0);
        let damaged = events::forwards(project, run.bytes.clone(), Entry::read, |_, (mut entry, record)| {
            if !run.owns(&record.run_id) {
                return;
            }
            if let Event::LoopStarted(start) = &record.event {
                (current_loop, entry.loop_number) = (start.number, start.number);
            }
            // Bash Hank's rows name neither their run nor their loop.
            if run.bash_hank {
                (entry.session_id, entry.loop_number) = (run.id.clone(), current_loop);
            }
            let issue = match record.event {
                Event::LoopStarted(start) => start.issue_number,
                Event::LoopCompleted(done) => done.issue_number,
                _ => String::new(),
            };
            issues.extend((!issue.is_empty()).then_some((entry.loop_number, issue)));
            entries.push(entry);
        })?;
        Ok(Self {
            run,
            entries,
            damage: Damage::in_journal(damaged),
            issues,
        })
    }

    /// Bash Hank's journal has no costs.
    fn add_cost_rows(&mut self, project: &Project) -> Result<()> {
        self.damage.cost_log = costs::during(project, self.run.cost_period(), usize::MAX, |call| {
            self.issues.push((call.loop_number, call.issue_number.to_string()));
            self.entries.extend(cost_entry(&self.run.id, call));
        })?;
        self.entries.sort_by_key(|entry| entry.timestamp);
        Ok(())
    }

    pub fn text(&self) -> String {
        let run = &self.run;
        let (id, loops) = (one_line(&run.id, 100), count(run.loops, "loop"));
        let headline = format!("Run {id}: {}, {loops} in {}", run.result(), rough_time(run.duration_ms));
        let label = |entry: &Entry| {
            if entry.loop_number == 0 {
                String::new()
            } else {
                format!("loop {}", entry.loop_number)
            }
        };
        format!("{}\n\n{}", paint(BOLD, headline), entries_text(&self.entries, label))
    }
}

/// A cost row in the shape that bash Hank's replay gives it.
fn cost_entry(run_id: &str, call: &Call) -> Option<Entry> {
    let details = to_raw_value(&json!({
        "loop": call.loop_number,
        "cost_usd": call.cost_usd,
        "duration_ms": call.duration_ms,
        "issue_number": call.issue_number,
        "input_tokens": call.tokens.input_tokens,
        "output_tokens": call.tokens.output_tokens,
    }))
    .ok()?;
    let text = format!(
        "Call · {} · {} · {}",
        elapsed(call.duration_ms),
        count(call.tokens.total(), "token"),
        Cost::of(call).in_full()
    );
    Some(Entry {
        timestamp: call.timestamp,
        event_type: "loop_completed".to_owned(),
        session_id: run_id.to_owned(),
        loop_number: call.loop_number,
        data: Some(details.clone()),
        details,
        line: Line {
            tone: Tone::Plain,
            text,
            detail: false,
        },
    })
}
