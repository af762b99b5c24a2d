//! The reports, on logs that are written here by hand and on those of real runs.

mod bash_hank;
mod clean;
mod formats;
mod journal;
mod real_runs;
mod repos;
mod tasks;

use jiff::{SignedDuration, Timestamp};

use crate::support::*;

const JOURNAL: &str = ".hank/audit_log.jsonl";
const COST_LOG: &str = ".hank/cost_log.jsonl";
const REPORTS: [&[&str]; 7] = [
    &["--status"],
    &["--report"],
    &["--cost-summary"],
    &["--circuit-status"],
    &["--audit"],
    &["--replay", "--list"],
    &["--error-catalog"],
];

/// A journal and a cost log in the making.
struct Logs {
    now: Timestamp,
    run: String,
    events: Vec<Value>,
    costs: Vec<Value>,
}

impl Logs {
    fn new() -> Self {
        let now = "2026-03-01T10:00:00Z".parse().unwrap();
        Self {
            now,
            run: String::new(),
            events: Vec::new(),
            costs: Vec::new(),
        }
    }

    fn hours_ago(&mut self, hours: i64) -> &mut Self {
        self.now = Timestamp::now() - SignedDuration::from_hours(hours);
        self
    }

    fn tick(&mut self) -> String {
        self.now += SignedDuration::from_secs(1);
        self.now.strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string()
    }

    fn event_in(&mut self, number: u32, kind: &str, details: Value) -> &mut Self {
        let timestamp = self.tick();
        self.events.push(json!({
            "timestamp": timestamp, "event_type": kind, "session_id": self.run, "loop_number": number, "details": details,
        }));
        self
    }

    fn event(&mut self, kind: &str, details: Value) -> &mut Self {
        self.event_in(0, kind, details)
    }

    fn begin(&mut self, run: &str) -> &mut Self {
        self.run = run.to_owned();
        self.event(
            "session_start",
            json!({"format": 1, "mode": "build", "source": "plan", "carry": {"context": "c"}}),
        )
    }

    /// `row` has what differs from a call on no task.
    fn call(&mut self, number: u32, cost: Option<f64>, row: Value) -> &mut Self {
        self.event_in(number, "call_start", json!({"worker": 1}));
        let mut whole = json!({
            "timestamp": self.tick(), "loop": number, "cost_usd": cost, "total_cost_usd": cost, "input_tokens": 100,
            "cache_read_input_tokens": 300, "session_id": "s", "model": "big", "run_id": self.run,
        });
        whole.as_object_mut().unwrap().extend(row.as_object().unwrap().clone());
        self.event_in(
            number,
            "call_complete",
            json!({"worker": 1, "cost_usd": cost, "purpose": whole["purpose"].as_str().unwrap_or("build")}),
        );
        self.costs.push(whole);
        self
    }

    /// A loop that finishes its task.
    fn work(&mut self, number: u32, task: &str, issue: &str, cost: f64) -> &mut Self {
        self.event_in(
            number,
            "loop_start",
            json!({"loop": number, "worker": 1, "task": task, "issue_number": issue}),
        )
        .call(number, Some(cost), json!({"task": task, "issue_number": issue}))
        .event_in(
            number,
            "loop_complete",
            json!({"worker": 1, "task": task, "cost_usd": cost, "progress": true}),
        )
        .event_in(number, "task_closed", json!({"task": task}))
    }

    fn end(&mut self, reason: &str, loops: u32, cost: f64) -> &mut Self {
        self.event(
            "session_end",
            json!({"exit_reason": reason, "message": "It ended.", "loops": loops, "cost_usd": cost}),
        )
    }

    fn write_in(&self, project: &Scratch, folder: &str) {
        for (name, rows) in [(JOURNAL, &self.events), (COST_LOG, &self.costs)] {
            project.write(
                &format!("{folder}/{name}"),
                rows.iter().map(|row| format!("{row}\n")).collect::<String>(),
            );
        }
    }

    fn project(&self) -> Scratch {
        let project = Scratch::with_plan("- [x] One\n- [ ] Two\n");
        self.write_in(&project, ".");
        project
    }
}

/// One field of each row.
#[track_caller]
fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}
