//! The status for a terminal: one project in full, or several in a table.

use jiff::Timestamp;

use super::Status;
use crate::model::ending::RunStatus;
use crate::model::state::Circuit;
use crate::model::text::{count, listing, one_line};
use crate::report::layout::{Facts, Table, local_time, milliseconds_between, rough_time, tokens_text};
use crate::report::line::{Tone, circuit_name, counts_text, joined, result_text, usage_text, waiting};
use crate::report::spend::dearest;
use crate::system::console::paint;

impl Status {
    pub fn text(&self, now: Timestamp) -> String {
        let name = one_line(&self.project_name, 80);
        let result = paint(
            Tone::of(self.status).style().bold(),
            result_text(self.status, self.exit_reason),
        );
        let mut facts = Facts::default();
        facts.add("Why", self.why());
        self.add_activity(&mut facts, now);
        let uncounted = if self.source == "github" || self.mode == "orchestrate" {
            ""
        } else {
            "none that can be counted"
        };
        facts.add("Tasks", self.tasks.map_or(uncounted.to_owned(), counts_text));
        facts.add("Read as", &self.plan_format);
        self.add_task_facts(&mut facts);
        facts.add("Checkout", self.checkout_text());
        if let Some(started_at) = self.started_at {
            self.add_figures(&mut facts, started_at);
        }
        if self.circuit != Circuit::Closed {
            facts.add("Breaker", joined(circuit_name(self.circuit), &self.breaker.reason));
        }
        facts.add(
            "Next",
            match self.status {
                RunStatus::Idle if self.next.is_empty() => {
                    "Run `hank` to start, or `hank --doctor` to check the set-up first."
                }
                RunStatus::Paused => "Run `hank --unpause`.",
                RunStatus::Running | RunStatus::Waiting => {
                    "Watch it with `hank --monitor`, or end it with `hank --stop .`"
                }
                _ => &self.next,
            },
        );
        format!("{name}: {result}\n{facts}")
    }

    fn add_activity(&self, facts: &mut Facts, now: Timestamp) {
        for worker in &self.workers {
            let label = if self.workers.len() > 1 {
                format!("Worker {}", worker.worker)
            } else {
                "Now".to_owned()
            };
            let time = rough_time(milliseconds_between(worker.since, now));
            let agent = match worker.agent.as_str() {
                "" => String::new(),
                name => format!("{}, ", one_line(name, 40)),
            };
            let step = if worker.verifying { ", verifying" } else { "" };
            facts.add(
                label,
                joined(
                    format!("loop {} ({agent}{time}{step})", worker.loop_number),
                    &one_line(&worker.task, 120),
                ),
            );
        }
        if let Some(since) = self.verifying_since {
            facts.add(
                "Verifying",
                format!("for {}", rough_time(milliseconds_between(since, now))),
            );
        }
        facts.add("To land", listing(self.queued.iter().map(|queued| &queued.task), 10));
        facts.add("Now in", listing(&self.active_repos, 10));
        facts.add(
            "Wait",
            self.wait.as_ref().map(|wait| waiting(wait, now)).unwrap_or_default(),
        );
    }

    fn add_figures(&self, facts: &mut Facts, started_at: Timestamp) {
        let pid = self.pid.map(|pid| format!(", pid {pid}")).unwrap_or_default();
        facts.add(
            "Run",
            format!("{}, started {}{pid}", self.run_id, local_time(started_at)),
        );
        let mut work = format!("{} in {}", count(self.loop_count, "loop"), rough_time(self.duration_ms));
        if let Some(limit) = self.max_time_ms {
            work += &format!(" of {}", rough_time(limit));
        }
        if self.tasks_closed > 0 || self.commits > 0 {
            work += &format!(
                ", {} landed, {}",
                count(self.tasks_closed, "task"),
                count(self.commits, "commit")
            );
        }
        facts.add("Work", work);
        let so_far = if self.workers.is_empty() {
            ""
        } else {
            " in the calls that have ended"
        };
        let notes = self.cost_notes().into_iter();
        facts.add(
            "Cost",
            notes.fold(self.cost().in_full() + so_far, |text, note| format!("{text} · {note}")),
        );
        facts.add("Tokens", tokens_text(self.tokens));
        facts.add("Usage", usage_text(&self.usage));
        if self.calls_made_this_hour > 0 {
            let limit = if self.max_calls_per_hour > 0 {
                format!(" of {}", self.max_calls_per_hour)
            } else {
                String::new()
            };
            facts.add(
                "Calls",
                format!("{}{limit} in the last hour", self.calls_made_this_hour),
            );
        }
        if let Some(check) = &self.last_verification {
            let outcome = if check.passed {
                "passed".to_owned()
            } else {
                format!("failed (see {})", check.log)
            };
            facts.add("Verify", format!("`{}` {outcome}", one_line(&check.command, 120)));
        }
    }
}

pub fn table(statuses: &[Status]) -> String {
    if statuses.is_empty() {
        return "No run of yours is going on.".to_owned();
    }
    let mut table = Table::new(["Project", "Status", ">Pid", ">Time", ">Loops", ">Cost", "Tasks"]);
    let dearest = dearest(statuses.iter().map(Status::cost));
    for status in statuses {
        let cost = status.cost().in_column(dearest);
        let result = result_text(status.status, status.exit_reason);
        let time = rough_time(status.duration_ms);
        let pid = status.pid.map(|pid| pid.to_string()).unwrap_or_default();
        let tasks = status.tasks.map(counts_text).unwrap_or_default();
        table.row([
            &status.project.display(),
            &result,
            &pid,
            &time,
            &status.loop_count,
            &cost,
            &tasks,
        ]);
    }
    table.to_string()
}
