//! `--replay ID`: one run's timeline. It is read as it is shown, so its length costs no memory.

use std::collections::{HashSet, VecDeque};
use std::io::Write;

use anyhow::{Context, Result, ensure};
use serde::ser::{SerializeSeq, Serializer};
use serde_json::{json, value::to_raw_value};

use super::entry::{Entry, EntryLines};
use super::layout::rough_time;
use super::line::{Line, Tone};
use super::logs::{Damage, call::Call, costs, events};
use super::run::Run;
use super::runs::Runs;
use super::spend::Cost;
use crate::model::event::Event;
use crate::model::text::{count, elapsed, one_line};
use crate::system::console::{BOLD, paint};
use crate::system::project::Project;

pub struct Replay<'a> {
    project: &'a Project,
    pub run: Run,
    /// The only loops to show.
    loops: Option<HashSet<u32>>,
}

impl<'a> Replay<'a> {
    /// The run with this id or unique prefix, or else the latest.
    pub fn open(project: &'a Project, id: Option<&str>) -> Result<Self> {
        let run = Runs::find(project, id)?.context("there is no run to replay yet. Start one with `hank`.")?;
        Ok(Self::of(project, run))
    }

    pub fn of(project: &'a Project, run: Run) -> Self {
        Self {
            project,
            run,
            loops: None,
        }
    }

    /// Keeps only the loops on this issue.
    pub fn narrow_to(&mut self, issue: u64) -> Result<()> {
        let wanted = issue.to_string();
        let mut loops = HashSet::new();
        self.each(|entry| {
            if entry.issue_number == wanted {
                loops.insert(entry.loop_number);
            }
        })?;
        ensure!(
            !loops.is_empty(),
            "run {} has no loop on issue #{issue}. Try `hank --replay --list --issue {issue}`.",
            self.run.id
        );
        self.loops = Some(loops);
        Ok(())
    }

    /// Visits the entries in order. Bash Hank's journal has no costs, so its cost rows come between its events.
    pub fn each(&self, mut visit: impl FnMut(Entry) + Send) -> Result<Damage> {
        let mut show = |entry: Entry| {
            if self
                .loops
                .as_ref()
                .is_none_or(|loops| loops.contains(&entry.loop_number))
            {
                visit(entry);
            }
        };
        let mut damage = Damage::default();
        let mut calls = VecDeque::new();
        if self.run.bash_hank {
            damage.cost_log = costs::during(self.project, self.run.cost_period(), usize::MAX, |call| {
                calls.extend(cost_entry(&self.run.id, call));
            })?;
        }
        damage.journal = self.each_event(|entry| {
            while let Some(call) = calls.pop_front_if(|call| call.timestamp < entry.timestamp) {
                show(call);
            }
            show(entry);
        })?;
        calls.into_iter().for_each(show);
        Ok(damage)
    }

    /// Visits the run's events in the journal. Returns how many lines were damaged.
    pub fn each_event(&self, mut visit: impl FnMut(Entry) + Send) -> Result<usize> {
        let mut current_loop = 0;
        let read = |glance: &events::Glance| {
            let (entry, record) = Entry::read(glance)?;
            let starts = match record.event {
                Event::LoopStarted(start) => Some(start.number),
                _ => None,
            };
            Some((entry, starts))
        };
        events::forwards(self.project, self.run.bytes.clone(), read, |_, (mut entry, starts)| {
            if !self.run.owns(&entry.session_id) {
                return;
            }
            if let Some(number) = starts {
                current_loop = number;
                entry.loop_number = number;
            }
            // Bash Hank's rows name neither their run nor their loop.
            if self.run.bash_hank {
                entry.session_id.clone_from(&self.run.id);
                entry.loop_number = current_loop;
            }
            visit(entry);
        })
    }

    /// A reader that goes away early is not an error, so failed writes are let pass, here and in [`Self::write_json`].
    pub fn write_text(&self, mut out: impl Write + Send) -> Result<Damage> {
        let run = &self.run;
        let headline = format!(
            "Run {}: {}, {} in {}",
            one_line(&run.id, 100),
            run.result(),
            count(run.loops, "loop"),
            rough_time(run.duration_ms)
        );
        let _ = writeln!(out, "{}\n", paint(BOLD, headline));
        let mut lines = EntryLines::new(label(run.loops.max(1), run.workers, run.workers).len());
        self.each(|entry| {
            let label = label(entry.loop_number, entry.worker.unwrap_or_default(), run.workers);
            let _ = writeln!(out, "{}", lines.next(&entry, &label));
        })
    }

    pub fn write_json(&self, mut out: impl Write + Send) -> Result<Damage> {
        let mut serializer = serde_json::Serializer::pretty(&mut out);
        let mut list = serializer.serialize_seq(None)?;
        let damage = self.each(|entry| drop(list.serialize_element(&entry)))?;
        let _ = list.end();
        let _ = writeln!(out);
        Ok(damage)
    }
}

fn label(loop_number: u32, worker: u32, workers: u32) -> String {
    match loop_number {
        0 => String::new(),
        _ if workers > 1 && worker > 0 => format!("loop {loop_number} w{worker}"),
        _ => format!("loop {loop_number}"),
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
        worker: None,
        issue_number: call.issue_number.to_string(),
        url: None,
        data: Some(details.clone()),
        details,
        line: Line {
            tone: Tone::Plain,
            text,
            detail: false,
        },
    })
}
