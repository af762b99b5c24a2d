//! The recent past, folded from the journal: events as lines, the latest run's loops, and the breaker's changes.

use std::collections::VecDeque;

use jiff::Timestamp;
use serde::Serialize;

use crate::model::cost::Purpose;
use crate::model::event::{Event, LoopCompleted, LoopStarted};
use crate::model::record::Record;
use crate::model::text::one_line;
use crate::report::line::{Tone, describe, job_name, link};
use crate::report::repeats::FailedRuns;

const EVENTS_KEPT: usize = 100;
const LOOPS_KEPT: usize = 60;
const CHANGES_KEPT: usize = 20;
const RUNS_KEPT: usize = 100;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecentHistory {
    pub events: VecDeque<Entry>,
    pub timeline: VecDeque<Span>,
    pub circuit: VecDeque<Entry>,
    pub run_ids: VecDeque<String>,
    /// The latest run's last error, and how often it has come since another error or a closed task.
    pub repeated_error: Option<RepeatedError>,
    /// Loops in a row without progress, since a task last landed or was set aside.
    pub idle_loops: u32,
    failed_runs: FailedRuns,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    pub timestamp: Timestamp,
    pub tone: Tone,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

/// One loop.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Span {
    pub agent: String,
    pub worker: u32,
    #[serde(rename = "loop")]
    pub loop_number: u32,
    pub task: String,
    pub start: Timestamp,
    pub end: Option<Timestamp>,
    pub outcome: LoopResult,
    pub cost_usd: f64,
    #[serde(skip)]
    is_refused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LoopResult {
    Running,
    Progress,
    NoProgress,
    Failed,
    /// By a second opinion.
    Refused,
    Unfinished,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RepeatedError {
    signature: String,
    pub message: String,
    pub times: u32,
}

impl Entry {
    pub fn of(record: &Record) -> Self {
        let line = describe(record);
        Self {
            timestamp: record.timestamp,
            tone: line.tone,
            text: line.text,
            url: link(&record.event),
        }
    }
}

impl Span {
    fn begin(start: &LoopStarted, now: Timestamp) -> Self {
        Self {
            agent: start.agent.clone(),
            worker: start.worker,
            loop_number: start.number,
            task: job_title(&start.task, start.purpose),
            start: now,
            end: None,
            outcome: LoopResult::Running,
            cost_usd: 0.0,
            is_refused: false,
        }
    }
}

impl RecentHistory {
    pub fn apply(&mut self, record: &Record) {
        if !record.run_id.is_empty() && self.run_ids.back() != Some(&record.run_id) {
            push_capped(&mut self.run_ids, record.run_id.clone(), RUNS_KEPT);
        }
        self.follow_loops(record);
        self.follow_stalls(record);
        if let Event::CircuitChanged(_) = record.event {
            push_capped(&mut self.circuit, Entry::of(record), CHANGES_KEPT);
        }
        let is_repeat = self.failed_runs.is_repeat(&record.event);
        // A run prints a banner and a summary in place of these two.
        let is_start_or_end = matches!(record.event, Event::RunStarted(_) | Event::RunEnded(_));
        if is_start_or_end || !is_repeat && !describe(record).detail {
            push_capped(&mut self.events, Entry::of(record), EVENTS_KEPT);
        }
    }

    fn follow_loops(&mut self, record: &Record) {
        let now = record.timestamp;
        match &record.event {
            Event::RunStarted(_) => self.timeline.clear(),
            Event::RunEnded(_) => self.end_loops(now, LoopResult::Unfinished, 0.0, |_| true),
            Event::LoopStarted(start) => {
                self.end_loops(now, LoopResult::Unfinished, 0.0, |worker| worker == start.worker);
                push_capped(&mut self.timeline, Span::begin(start, now), LOOPS_KEPT);
            }
            Event::LoopCompleted(done) => {
                // The fallback may have taken the loop over.
                if let Some(span) = self.timeline.iter_mut().rfind(|span| span.worker == done.worker) {
                    span.agent.clone_from(&done.agent);
                }
                self.end_loops(now, outcome(done), done.cost_usd, |worker| worker == done.worker);
            }
            Event::SecondOpinionGiven(opinion) => {
                if let Some(span) = self.span(record.loop_number) {
                    span.is_refused = opinion.findings != Some(Vec::new());
                }
            }
            // A worker's loop has ended by the time that its work fails to land.
            Event::ErrorDetected(error) => {
                if let Some(span) = self.span(error.number).filter(|span| span.end.is_some()) {
                    span.outcome = LoopResult::Failed;
                }
            }
            _ => {}
        }
    }

    fn follow_stalls(&mut self, record: &Record) {
        match &record.event {
            Event::RunStarted(_) | Event::TaskClosed(_) | Event::TaskLanded(_) => {
                self.repeated_error = None;
                self.idle_loops = 0;
            }
            Event::LoopCompleted(done) if outcome(done) == LoopResult::NoProgress => self.idle_loops += 1,
            Event::LoopCompleted(_) | Event::TaskBlocked(_) => self.idle_loops = 0,
            Event::ErrorDetected(error) => {
                let earlier = self
                    .repeated_error
                    .take()
                    .filter(|last| last.signature == error.signature);
                self.repeated_error = Some(RepeatedError {
                    signature: error.signature.clone(),
                    message: describe(record).text,
                    times: earlier.map_or(1, |last| last.times + 1),
                });
            }
            _ => {}
        }
    }

    fn span(&mut self, loop_number: u32) -> Option<&mut Span> {
        self.timeline.iter_mut().rfind(|span| span.loop_number == loop_number)
    }

    fn end_loops(&mut self, now: Timestamp, outcome: LoopResult, cost_usd: f64, of_worker: impl Fn(u32) -> bool) {
        for span in self
            .timeline
            .iter_mut()
            .filter(|span| span.end.is_none() && of_worker(span.worker))
        {
            span.end = Some(now);
            span.outcome = if span.is_refused { LoopResult::Refused } else { outcome };
            span.cost_usd = cost_usd;
        }
    }
}

fn outcome(done: &LoopCompleted) -> LoopResult {
    // Bash Hank recorded only how many files changed.
    let progress = done
        .progress
        .unwrap_or(done.files_changed > 0 || done.purpose != Purpose::Build);
    if done.verified == Some(false) || !progress && done.has_errors {
        LoopResult::Failed
    } else if progress {
        LoopResult::Progress
    } else {
        LoopResult::NoProgress
    }
}

/// Empty when the agent chooses its own work.
pub fn job_title(task: &str, purpose: Purpose) -> String {
    one_line(job_name(task, purpose), super::plan::TEXT_LIMIT)
}

/// Appends, and forgets the oldest item once there are more than `most`.
pub fn push_capped<T>(items: &mut VecDeque<T>, item: T, most: usize) {
    items.push_back(item);
    items.drain(..items.len().saturating_sub(most));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recent(events: &[(&str, &str)]) -> RecentHistory {
        let mut recent = RecentHistory::default();
        for (kind, details) in events {
            let event = Event::parse(kind, details);
            recent.apply(&Record {
                timestamp: Timestamp::UNIX_EPOCH,
                run_id: String::new(),
                loop_number: 0,
                event,
            });
        }
        recent
    }

    #[test]
    fn each_workers_loop_ends_with_its_own_outcome() {
        let recent = recent(&[
            ("loop_start", r#"{"loop":1,"worker":1}"#),
            ("loop_start", r#"{"loop":2,"worker":2}"#),
            ("loop_complete", r#"{"worker":2,"progress":true,"verified":false}"#),
            ("loop_start", r#"{"loop":3,"worker":2}"#),
            ("loop_complete", r#"{"worker":1,"progress":true}"#),
            ("session_end", "{}"),
        ]);
        let outcomes: Vec<_> = recent.timeline.iter().map(|span| span.outcome).collect();
        assert_eq!(
            outcomes,
            [LoopResult::Progress, LoopResult::Failed, LoopResult::Unfinished]
        );
    }

    #[test]
    fn a_loop_whose_work_cannot_land_has_failed() {
        let task = r#"{"loop":1,"progress":true}"#;
        let recent = recent(&[("loop_start", task), ("loop_complete", task), ("error_detected", task)]);
        assert_eq!(recent.timeline[0].outcome, LoopResult::Failed);
    }

    #[test]
    fn a_loop_that_a_second_opinion_refuses_is_no_progress_to_show() {
        let recent = recent(&[
            ("loop_start", "{}"),
            ("second_opinion", r#"{"findings":["a cheat"]}"#),
            ("loop_complete", r#"{"progress":true,"verified":true}"#),
        ]);
        assert_eq!(recent.timeline[0].outcome, LoopResult::Refused);
    }

    #[test]
    fn idle_loops_are_forgotten_with_the_task_that_is_set_aside() {
        let idle = ("loop_complete", r#"{"progress":false}"#);
        assert_eq!(recent(&[idle, idle]).idle_loops, 2);
        assert_eq!(recent(&[idle, idle, ("task_blocked", "{}"), idle]).idle_loops, 1);
    }

    #[test]
    fn a_long_run_leaves_a_short_trail() {
        let recent = recent(&[("loop_start", "{}"), ("circuit_breaker_state_change", "{}")].repeat(500));
        let lengths = [recent.events.len(), recent.timeline.len(), recent.circuit.len()];
        assert_eq!(lengths, [EVENTS_KEPT, LOOPS_KEPT, CHANGES_KEPT]);
    }
}
