//! A run that exists only in its files, so that a viewer can be shown any state and held in it.

use std::fs::File;
use std::io::Write;

use hank::system::project::Project;
use jiff::{SignedDuration, Timestamp};

use super::{Scratch, Value, json};

pub const JOURNAL: &str = ".hank/audit_log.jsonl";
pub const COST_LOG: &str = ".hank/cost_log.jsonl";

/// Alive for as long as this is, since this process holds the project's lock.
pub struct StagedRun {
    pub project: Project,
    pub id: String,
    pub now: Timestamp,
    lock: File,
}

impl Scratch {
    /// Begins a run in this folder, at a fixed time. `start` adds to the details of its first event.
    pub fn stage(&self, folder: &str, start: Value) -> StagedRun {
        let project = Project::at(&self.path(folder)).unwrap();
        std::fs::create_dir_all(&project.private_dir).unwrap();
        let mut lock = File::create(project.private_dir.join("lock")).unwrap();
        lock.lock().unwrap();
        write!(lock, "{}", std::process::id()).unwrap();
        let id = hank::model::text::digest(project.root.as_os_str().as_encoded_bytes());
        let run = StagedRun {
            project,
            id,
            now: "2026-03-01T22:00:00Z".parse().unwrap(),
            lock,
        };
        let mut details = json!({
            "format": 1, "mode": "build", "source": "plan", "pid": std::process::id(), "workers": 1, "branch": "main",
            "max_calls_per_hour": 100, "max_loops": 100, "budget_usd": 20.0,
        });
        details
            .as_object_mut()
            .unwrap()
            .extend(start.as_object().unwrap().clone());
        run.event("session_start", details);
        run
    }
}

impl StagedRun {
    pub fn after(&mut self, seconds: i64) -> &mut Self {
        self.now = self.now.checked_add(SignedDuration::from_secs(seconds)).unwrap();
        self
    }

    pub fn event(&self, kind: &str, details: Value) {
        let number = details["loop"].as_u64().unwrap_or_default();
        let row = json!({
            "timestamp": self.now, "event_type": kind, "session_id": self.id, "loop_number": number, "details": details,
        });
        self.append(JOURNAL, row);
    }

    pub fn activity(&self, worker: u32, tool: Option<&str>, text: &str) {
        let row = json!({"timestamp": self.now, "worker": worker, "tool": tool, "text": text});
        self.append(".hank/logs/live.jsonl", row);
    }

    pub fn begin_loop(&self, worker: u32, number: u32, task: &str) {
        self.event("loop_start", json!({"loop": number, "worker": worker, "task": task}));
        self.event("call_start", json!({"worker": worker}));
    }

    /// A whole loop of worker 1 that takes a minute. With no task, it makes no progress.
    pub fn whole_loop(&mut self, number: u32, task: &str, cost_usd: f64) {
        self.begin_loop(1, number, task);
        self.after(60)
            .event("call_complete", json!({"worker": 1, "cost_usd": cost_usd}));
        let row = json!({
            "timestamp": self.now, "loop": number, "cost_usd": cost_usd, "total_cost_usd": cost_usd, "session_id": "s",
            "run_id": self.id, "task": task, "issue_number": task.strip_prefix('#').map_or("", |rest| &rest[..1]),
        });
        self.append(COST_LOG, row);
        self.event(
            "verification",
            json!({"worker": 1, "command": "cargo test", "passed": true, "duration_ms": 3200}),
        );
        let (progress, commits) = (!task.is_empty(), vec![json!({}); usize::from(!task.is_empty())]);
        let done = json!({"loop": number, "worker": 1, "cost_usd": cost_usd, "progress": progress, "commits": commits});
        self.event("loop_complete", done);
    }

    fn append(&self, name: &str, row: Value) {
        let path = self.project.root.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file = File::options().create(true).append(true).open(path).unwrap();
        file.write_all(format!("{row}\n").as_bytes()).unwrap();
    }
}

impl Drop for StagedRun {
    /// A child that another test is just starting may still hold a copy of the descriptor.
    fn drop(&mut self) {
        self.lock.unlock().unwrap();
    }
}
